package vector_test

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/swarmpact/swarmpact/conformance/internal/vector"
)

func TestJudge(t *testing.T) {
	const typeAtA, enumAtB = `{"path":"$.a","rule":"type"}`, `{"path":"$.b","rule":"enum","message":"m"}`
	for _, c := range []struct {
		expect, reply string
		passes        bool
	}{
		{`{"problems":[]}`, `{"problems":[]}`, true},
		{`{"problems":[]}`, `{"problems":null}`, false},
		{`{"problems":[]}`, `{}`, false},
		{`{"problems":[]}`, `{"problems":[` + typeAtA + `]}`, false},
		{`{"problems":[` + typeAtA + `]}`, `{"problems":[` + enumAtB + `,` + typeAtA + `]}`, true},
		{`{"problems":[` + typeAtA + `]}`, `{"problems":[{"path":"$.a","rule":"enum"},{"path":"$.b","rule":"type"},7]}`, false},
		{`{"problems":[` + typeAtA + `]}`, `{"error":"x"}`, false},
		{`{"error":"any"}`, `{"error":"other"}`, true},
		{`{"error":"any"}`, `{"error":null}`, false},
		{`{"error":"any"}`, `{"error":"x","digest":"d"}`, false},
		{`{"fresh":false}`, `{}`, false},
		{`{"fresh":false}`, `[]`, false},
		{`{"fresh":false}`, `{"fresh":0}`, false},
		{`{"stopped":false,"reasons":["a"]}`, `{"reasons":["b","c"],"stopped":false}`, true},
		{`{"results":[{"n":1},{"error":"a"}]}`, `{"results":[{"n":1.0},{"error":"b"}]}`, true},
		{`{"results":[{"n":1}]}`, `{"results":[{"n":1},{"n":1}]}`, false},
		{`{"results":[{"accepted":false,"message":"sequence-gap"}]}`, `{"results":[{"accepted":false,"message":"no"}]}`, false},
		{`{"proof":{"tasks":[1,2]}}`, `{"proof":{"tasks":[2,1]}}`, false},
	} {
		diff := vector.Vector{Expect: json.RawMessage(c.expect)}.Judge([]byte(c.reply))
		require.Equal(t, c.passes, len(diff) == 0, "%s against %s: %v", c.reply, c.expect, diff)
	}
}

func TestADiffShowsWhereLongValuesPart(t *testing.T) {
	same := strings.Repeat("x", 1000)
	diff := vector.New("", "", nil, map[string]string{"input": same + "right" + same}).Judge([]byte(`{"input":"` + same + "wrong" + same + `"}`))
	require.Len(t, diff, 1)
	require.Regexp(t, `^reply.input\n  want …x+rightx+…\n  got  …x+wrongx+…$`, diff[0])
}
