package conformance_test

import (
	"errors"
	"fmt"
	"runtime"
	"runtime/debug"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/swarmpact/swarmpact/conformance"
	"github.com/swarmpact/swarmpact/contract"
	"github.com/swarmpact/swarmpact/validate"
)

func members(count int) string {
	list := make([]string, count)
	for i := range list {
		list[i] = `"m` + strconv.Itoa(i) + `":0`
	}
	return strings.Join(list, ",")
}

type worst struct {
	name, kind string
	build      func() string
}

// worstInputs are documents of about 16 MiB that each stress another part of the decoder. Those that only
// repeat one item have the given size instead.
func worstInputs(size int) []worst {
	fill := func(before, item, after string) func() string {
		return func() string {
			count := (size - len(before) - len(after) + 1) / (len(item) + 1)
			return before + strings.Repeat(item+",", count-1) + item + after
		}
	}
	const open, closed, ignored = "metrics-sample-response", "observation-v2-request", `{"accepted":true,"x":[`
	const nodes = `{"observation":{"managerSnapshot":{"nodes":[`
	long := func(before, part, after string) func() string {
		return func() string { return before + strings.Repeat(part, (contract.MaxDocumentBytes-100)/len(part)) + after }
	}
	return []worst{
		{"numbers", open, fill(ignored, "0", "]}")},
		{"empty-objects", open, fill(ignored, "{}", "]}")},
		{"nested-arrays", open, fill(ignored, strings.Repeat("[", 62)+strings.Repeat("]", 62), "]}")},
		{"nested-objects", open, fill(ignored, strings.Repeat(`{"":`, 62)+"0"+strings.Repeat("}", 62), "]}")},
		{"wide-objects", open, fill(ignored, "{"+members(20000)+"}", "]}")},
		{"wide-and-deep", open, func() string {
			return `{"accepted":true,"x":` + strings.Repeat("{"+members(19999)+`,"":`, 63) + "0" + strings.Repeat("}", 64)
		}},
		{"empty-nodes", closed, fill(nodes, "{}", "]}}}")},
		{"unknown-members", closed, fill(nodes, "{"+members(90)+"}", "]}}}")},
		{"escaped-names", closed, fill(nodes, `{"nodeName":"`+strings.Repeat(`\n`, 410)+`"}`, "]}}}")},
		{"long-number", closed, long(`{"observation":{"observedAt":1`, "1", "}}")},
		{"hard-numbers", open, fill(`{"pendingActions":[`, fmt.Sprintf(`{"id":"a","nodeId":"n","actionName":"reboot","status":"failed",`+
			`"requestedAt":%[1]s,"startedAt":%[1]s,"finishedAt":%[1]s}`,
			"2.4703282292062327"+strings.Repeat("1", 230)+"e-324"), "]}")},
		{"tiny-numbers", open, fill(`{"pendingActions":[`, `{"requestedAt":5e-324,"startedAt":5e-324,"finishedAt":5e-324}`, "]}")},
		{"long-name", closed, long(`{"`, "-", `":0}`)},
		{"long-name-above-a-repeat", open, long(`{"`, `\n`, `":`+strings.Repeat("[", 10)+`{"a":0,"a":0}`)},
		{"long-name-above-bad-syntax", closed, long(`{"`, "~", `":x}`)},
		{"long-names-repeated", open, func() string {
			name := strings.Repeat(`\u0061aaaaaaaaaaaaaaaaaaaaaaaaaa`, contract.MaxDocumentBytes/64-1)
			return `{"` + name + `":0,"` + name + `":0}`
		}},
		{"long-exponent", closed, long(`{"observation":{"observedAt":1e`, "1", "}}")},
		{"valid-texts-then-a-fault", open, fill(`{"pendingActions":[`, `{"id":"a","nodeId":"n","actionName":"reboot","status":"failed",`+
			`"requestedAt":0,"resultText":"\n`+strings.Repeat("x", 1100)+`"}`, "]}")},
		{"valid-nodes", "manager-snapshot", func() string {
			node := `{"swarmNodeId":"a","platform":"a/b","role":"worker","availability":"drain","state":"down","nodeName":"\\` + strings.Repeat("🐳", 175) + `"}`
			return `{"swarmClusterId":"a","snapshot":{"snapshotVersion":1,"nodeCount":1,"managerCount":1,"snapshotDigest":"sha256:` +
				strings.Repeat("0", 64) + `","nodes":[` + strings.Repeat(node+",", 19999) + node + "]}}"
		}},
		{"long-text", open, long(`{"accepted":true,"message":"`, `\"`, `"}`)},
		{"long-constraints", "service-descriptor", fill(`{"placement":{"constraints":[`, `"aa==`+strings.Repeat("a", 65500)+`"`, "]}}")},
		{"long-paths", "service-descriptor", fill(`{"resources":{"volumeMounts":[`, `{"hostFsPath":"/`+strings.Repeat("a{", 32000)+`"}`, "]}}")},
		{"only-lines", open, long("", "\n", "x")},
	}
}

func TestWorstInputsAllocateLittle(t *testing.T) {
	if build, ok := debug.ReadBuildInfo(); ok && slices.Contains(build.Settings, debug.BuildSetting{Key: "-race", Value: "true"}) {
		t.Skip("under the race detector, slices.Grow allocates twice")
	}
	for _, w := range worstInputs(1 << 20) {
		k, err := conformance.FindKind(w.kind)
		require.NoError(t, err)
		data := []byte(w.build())
		require.LessOrEqual(t, len(data), contract.MaxDocumentBytes, w.name)

		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		_, err = k.Parse(data)
		runtime.ReadMemStats(&after)
		problems, _ := errors.AsType[validate.Problems](err)
		require.Equal(t, w.name == "only-lines" || strings.HasSuffix(w.name, "syntax"), problems != nil && problems[0].Rule == validate.RuleSyntax, "%s is read to its end", w.name)
		copies := 3
		if strings.HasPrefix(w.name, "long-") {
			copies = 1 // of a name with escapes
		}
		const fixed = 8 << 20 // an array of 20,000 elements
		require.Less(t, after.TotalAlloc-before.TotalAlloc, uint64(copies*len(data)+fixed), w.name)
	}
}

func BenchmarkWorstInput(b *testing.B) {
	for _, w := range worstInputs(contract.MaxDocumentBytes) {
		b.Run(w.name, func(b *testing.B) {
			k, err := conformance.FindKind(w.kind)
			require.NoError(b, err)
			data := []byte(w.build())
			b.ReportAllocs()
			for b.Loop() {
				_, _ = k.Parse(data)
			}
		})
	}
}
