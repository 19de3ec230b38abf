package wrongports

import (
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/swarmpact/swarmpact/conformance/internal/runner"
	"github.com/swarmpact/swarmpact/conformance/internal/vector"
)

// mistake is a wrong port, and the vectors among which one must catch it. Naming them keeps the test quick.
type mistake struct {
	name, among string
	port        port
}

func mistakes() []mistake {
	const (
		jsonRules = "^validate-json/"
		scalars   = "^validate-(strings|numbers|action-result-request|node-action|observation-v2-response|service-runtime-info|metrics-sample)/"
		rows      = "^validate-(rows/(manager-snapshot|observation-v1|observation-v2-response|target-set|node-action):|binding/)"
	)
	all := []mistake{
		{"HTML escaping", "^digest/", hashing(htmlEscaped)},
		{"U+2028 escaped", "^digest/", hashing(replacing("\u2028", `\u2028`))},
		{"emoji escaped", "^digest/", hashing(replacing("🐳", `\ud83d\udc33`))},
		{"slash escaped", "^digest/", hashing(replacing("/", `\/`))},
		{"names normalized", "^digest/", hashing(replacing("e\u0301", "é"))},
		{"false left out", "^digest/", hashing(replacing(`"leader":false,`, ""))},
		{"exponent for a round number", "^digest/", hashing(replacing(`:1000000000000000,`, ":1e+15,"))},
		{"one domain for both versions", "^digest/", hashing(replacing("observation-v1", "observation-v2"))},

		{"last duplicate wins", jsonRules, reading(lastDuplicateWins)},
		{"bad UTF-8 repaired", jsonRules, reading(func(text string) string { return strings.ToValidUTF8(text, "\ufffd") })},
		{"half surrogates repaired", jsonRules, reading(replacing(`"\\ud800"`, `"\ufffd"`))},
		{"trailing data ignored", jsonRules, reading(firstValueOnly)},
		{"byte order mark refused", jsonRules, reading(replacing("^\ufeff", "x"))},
		{"NaN read", jsonRules, reading(replacing(":NaN", ":0"))},

		{"case folding", jsonRules, judging(naive{foldNames: true})},
		{"enums fold case", scalars, judging(naive{foldEnums: true})},
		{"UTF-16 lengths", scalars, judging(naive{length: utf16Length})},
		{"byte lengths", scalars, judging(naive{length: byteLength})},
		{"$ before a final newline", scalars, judging(naive{dollarBeforeLF: true})},
		{"null is absent", scalars, judging(naive{nullIsAbsent: true})},
		{"empty is absent", "^validate-node-runtime-info/", judging(naive{emptyIsAbsent: true})},
		{"1.0 is no integer", scalars, judging(naive{integersBySyntax: true})},
		{"fractions cut", scalars, judging(naive{truncate: true})},
		{"every kind open", scalars, judging(naive{allOpen: true})},
		{"every kind closed", scalars, judging(naive{allClosed: true})},
		{"variants mixed", scalars, judging(naive{anyVariant: true})},

		{"fresh starts early", "^fresh/", freshWithin(-1, 0)},
		{"fresh starts late", "^fresh/", freshWithin(1, 0)},
		{"fresh ends early", "^fresh/", freshWithin(0, -1)},
		{"fresh ends late", "^fresh/", freshWithin(0, 1)},
	}
	for _, row := range []string{
		"nodes range", "nodes consistency", `nodes\[\d\].swarmNodeId order`, "nodeCount count", "managerCount count", "managerStatus consistency",
		"leader consistency", "snapshotDigest digest", "managerSnapshot consistency", "localSwarmNodeId consistency", "retryable consistency",
		"nodeId binding", "reporterSessionId binding", "observationSequence binding", "observationDigest binding", "generation range",
		`targets\[\d\].swarmNodeId order`, "cloudlyNodeId consistency", "swarmClusterId consistency", "freshUntil consistency",
		"targetSetDigest digest", "drainFirst consistency",
	} {
		all = append(all, mistake{"no row for " + row, rows, forgetting(`\.` + row + "$")})
	}
	for among, bounds := range map[string][]string{
		scalars: {
			"id-min", "id-max", "token-min", "token-max", "name-min", "name-max", "platform-min", "platform-max", "parts-min", "parts-max",
			"digest-min", "digest-max", "count-min", "count-max", "sequence-min", "sequence-max", "amount-min",
		},
		"^validate-json/depth":           {"depth"},
		"^large/action-result-response":  {"text-max"},
		"^large/.*requiredDebianPackage": {"elements"},
		"^large/members:root":            {"members"},
		"^large/bytes":                   {"bytes"},
	} {
		for _, bound := range bounds {
			for _, by := range []int64{-1, 1} {
				all = append(all, mistake{fmt.Sprintf("%s off by %d", bound, by), among, judging(naive{bound: bound, by: by})})
			}
		}
	}
	return append(all, mistake{"text-min off by 1", scalars, judging(naive{bound: "text-min", by: 1})})
}

// failure returns the first vector that the port fails, among those whose id matches.
func failure(t *testing.T, vectors []vector.Vector, among string, p port) string {
	pattern := regexp.MustCompile(among)
	vectors = slices.DeleteFunc(slices.Clone(vectors), func(v vector.Vector) bool { return !pattern.MatchString(v.ID()) })
	require.NotEmpty(t, vectors, among)
	for _, v := range vectors {
		var r request
		require.NoError(t, json.Unmarshal(v.Line(), &r))
		if len(v.Judge(p(r))) > 0 {
			return v.ID()
		}
	}
	return ""
}

func load(t *testing.T) []vector.Vector {
	vectors, err := runner.Vectors()
	require.NoError(t, err)
	return vectors
}

func TestEachWrongPortFails(t *testing.T) {
	vectors := load(t)
	for _, m := range mistakes() {
		t.Run(m.name, func(t *testing.T) {
			t.Parallel()
			caught := failure(t, vectors, m.among, m.port)
			require.NotEmpty(t, caught, "no vector catches this")
			t.Log(caught)
		})
	}
}

// Without its mistake each kind of port passes, so it is the mistake that the vectors catch.
func TestTheSamePortsPassWithoutTheirMistakes(t *testing.T) {
	vectors, same := load(t), func(text string) string { return text }
	for _, m := range []mistake{
		{"judging", "^validate-|^large/(action-result-response|.*requiredDebianPackage|members:root|bytes)", judging(naive{})},
		{"hashing", "^digest/", hashing(same)},
		{"reading", "^validate-json/", reading(same)},
		{"forgetting", "^validate-(rows|binding)/", forgetting("nothing")},
		{"fresh", "^fresh/", freshWithin(0, 0)},
	} {
		require.Empty(t, failure(t, vectors, m.among, m.port), m.name)
	}
}
