package format

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

var compactRecords = []string{
	`{"sessionId":"s","clientId":"c","hostname":"h","env":"e","namespaces":["/a]","/b"],"draining":true,"expiresAt":10}`,
	`{"sessionId":"s","clientId":"c","hostname":"h","env":"e","namespaces":["/"],"metadata":{"a":[],"draining":1},"draining":false,"expiresAt":1}`,
}

func checkReadersAgree(t *testing.T, text string) {
	if quick, ok := parseCompact(text); ok {
		general, fault := parseGeneral(text)
		require.Nil(t, fault, text)
		require.Equal(t, general, quick, text)
	}
}

func TestCompactReaderAgreesWithTheGeneralOne(t *testing.T) {
	deep := strings.Repeat("[", MaxDepth) + strings.Repeat("]", MaxDepth) + `,"draining":true,"expiresAt":1}`
	for _, text := range compactRecords {
		_, ok := parseCompact(text)
		require.True(t, ok)
		for from := range len(text) + 1 {
			for to := from; to <= len(text); to++ {
				for _, edit := range []string{"", `"`, `\`, ",", " ", "0", "+", "}", "\xff", `,"env":"x"`, `","x":"`, deep} {
					checkReadersAgree(t, text[:from]+edit+text[to:])
				}
			}
		}
	}
}

func FuzzReadersAgree(f *testing.F) {
	for _, text := range compactRecords {
		f.Add(text)
	}
	f.Fuzz(checkReadersAgree)
}
