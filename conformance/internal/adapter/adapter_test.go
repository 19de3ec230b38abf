package adapter_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/swarmpact/swarmpact/conformance/internal/adapter"
)

func TestServeAnswersEachLineAndReadsOn(t *testing.T) {
	cases := [][2]string{
		{"\ufeff" + `{"op":"fresh","document":"{}","now":0}`, `{"fresh":false}`},
		{`rubbish`, `{"error":"the request is not a JSON object`},
		{`{}`, `{"error":"the request has no op"}`},
		{`{"op":"teleport"}`, `{"unsupported":true}`},
		{`{"op":"validate","kind":"node-action"}`, `{"error":"the request needs either document or documentBase64"}`},
		{`{"op":"validate","kind":"nope","document":"{}"}`, `{"error":"unknown kind`},
		{`{"op":"validate","kind":"node-action","document":"{}","request":"{}"}`, `{"error":"only the kind observation-v2-response`},
		{`{"op":"fresh","document":"{}","now":0.5}`, `{"error":"the request needs now`},
		{`{"op":"validate","kind":"action-result-response","document":"{\"accepted\":true,\"x\":\"\ud800\"}"}`, `{"error":"the request is not a JSON object`},
		{`{"op":"validate","kind":"action-result-response","document":"{\"accepted\":true}"}`, `{"problems":[]}`},
	}
	var in, out strings.Builder
	for _, c := range cases {
		in.WriteString(c[0] + "\r\n\r\n")
	}
	require.NoError(t, adapter.Serve(strings.NewReader(in.String()), &out))

	replies := strings.Split(strings.TrimSuffix(out.String(), "\n"), "\n")
	require.Len(t, replies, len(cases))
	for i, c := range cases {
		require.True(t, strings.HasPrefix(replies[i], c[1]), "%s got %s", c[0], replies[i])
	}
}
