package validate_test

import (
	"bytes"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/stretchr/testify/require"

	"github.com/swarmpact/swarmpact/internal/testutil/wiretest"
)

// requireConsistentParse compares Parse with a second reader: jsontext, with its own check for repeated
// names, must agree on what is JSON. What is accepted must survive a round trip.
func requireConsistentParse(t *testing.T, k Kind, data []byte) {
	value, err := k.Parse(data)
	_, again := k.Parse(data)
	require.Equal(t, err, again)

	problems := found(err)
	require.LessOrEqual(t, len(problems), 101)
	if !slices.Equal(problems, []string{"$ limit"}) {
		notJSON := len(problems) == 1 && (problems[0] == "$ syntax" || strings.HasSuffix(problems[0], " duplicate-member"))
		require.Equal(t, !notJSON, jsontext.Value(bytes.TrimPrefix(data, []byte("\ufeff"))).IsValid(), "%q: %v", data, problems)
	}
	if err == nil {
		sent, err := k.Marshal(value)
		require.NoError(t, err)
		back, err := k.Parse(sent)
		require.NoError(t, err)
		require.Equal(t, value, back)
	}
}

func TestASecondReaderAgreesOnMutatedVectors(t *testing.T) {
	documents, random := wiretest.Documents(t), rand.New(rand.NewPCG(1, 1))
	for _, k := range wireKinds() {
		for _, data := range documents[k.Name] {
			requireConsistentParse(t, k, wiretest.Mutate(random, data))
		}
	}
}

func FuzzParse(f *testing.F) {
	kinds, documents := wireKinds(), wiretest.Documents(f)
	for i, k := range kinds {
		for j, data := range documents[k.Name] {
			if j%10 == 0 {
				f.Add(uint8(i), data)
			}
		}
	}
	f.Fuzz(func(t *testing.T, index uint8, data []byte) {
		requireConsistentParse(t, kinds[int(index)%len(kinds)], data)
	})
}
