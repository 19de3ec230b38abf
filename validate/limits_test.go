package validate_test

import (
	"fmt"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/swarmpact/swarmpact/conformance"
	"github.com/swarmpact/swarmpact/contract"
	"github.com/swarmpact/swarmpact/internal/testutil/wiretest"
	"github.com/swarmpact/swarmpact/validate"
)

func TestProblemsEndAfter100(t *testing.T) {
	for _, faults := range []int{100, 101, 5000} {
		set := wiretest.TargetSet()
		set.Targets[0].NodeName = ""
		set.Targets = slices.Repeat(set.Targets, faults)
		for _, list := range [][]string{found(validate.Check(set)), parse[contract.TargetSet](string(marshal(t, set)))} {
			require.Len(t, list, min(faults, 101))
			require.Equal(t, "$.targets[99].nodeName format", list[99])
			require.Equal(t, faults > 100, slices.Contains(list, "$ limit"))
		}
	}
}

func TestGoValuesHaveTheLimitsToo(t *testing.T) {
	set := wiretest.TargetSet()
	set.Targets = make([]contract.Target, 20001)
	require.Equal(t, []string{"$.targets limit"}, found(validate.Check(set)))
	require.Equal(t, []string{"$.targets limit"}, parse[contract.TargetSet](string(marshal(t, set))))

	action := contract.NodeAction{ID: "a", NodeID: "n", ActionName: "reboot", Status: "pending", ResultText: strings.Repeat("x", 65536)}
	reply := contract.MetricsSampleResponse{PendingActions: slices.Repeat([]contract.NodeAction{action}, 255)}
	require.NoError(t, validate.Check(reply))
	reply.PendingActions = append(reply.PendingActions, action)
	require.Equal(t, []string{"$ limit"}, found(validate.Check(reply)))
}

func TestTheEarliestRepeatIsReported(t *testing.T) {
	require.Equal(t, []string{"$.x.m7 duplicate-member"},
		parse[contract.ActionResultResponse](`{"accepted":true,"x":{`+members(1000)+`,"m7":0,`+members(1000)+`}}`))
}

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

// fill repeats item, with commas, until the document is about 16 MiB.
func fill(before, item, after string) func() string {
	return func() string {
		count := (contract.MaxDocumentBytes - len(before) - len(after) + 1) / (len(item) + 1)
		return before + strings.Repeat(item+",", count-1) + item + after
	}
}

// worstInputs are documents of about 16 MiB that each lean on another part of the decoder.
func worstInputs() []worst {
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
		{"long-text", open, long(`{"accepted":true,"message":"`, `\"`, `"}`)},
		{"long-constraints", "service-descriptor", fill(`{"placement":{"constraints":[`, `"aa==`+strings.Repeat("a", 65500)+`"`, "]}}")},
		{"long-paths", "service-descriptor", fill(`{"resources":{"volumeMounts":[`, `{"hostFsPath":"/`+strings.Repeat("a{", 32000)+`"}`, "]}}")},
		{"only-lines", open, long("", "\n", "x")},
	}
}

func TestWorstInputsStayUnder256MB(t *testing.T) {
	for _, w := range worstInputs() {
		k, err := conformance.FindKind(w.kind)
		require.NoError(t, err)
		data := []byte(w.build())
		require.LessOrEqual(t, len(data), contract.MaxDocumentBytes, w.name)

		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		_, err = k.Parse(data)
		runtime.ReadMemStats(&after)
		require.Equal(t, w.name == "only-lines", slices.Contains(found(err), "$ syntax"), "%s is read to its end", w.name)
		require.Less(t, after.TotalAlloc-before.TotalAlloc, uint64(256e6), w.name)
	}
}

func BenchmarkWorstInput(b *testing.B) {
	for _, w := range worstInputs() {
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
