package vector_test

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"flag"
	"fmt"
	"maps"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/swarmpact/swarmpact/conformance/internal/runner"
	"github.com/swarmpact/swarmpact/conformance/internal/vector"
)

var record = flag.Bool("record", false, "add new vectors to the record of released ones")

const (
	// releasedFile has a line for each released vector: its first fingerprint and its id. Lines are only added.
	releasedFile = "testdata/released.txt"

	// correctionsFile has a line for each correction of a released vector that encoded a wrong result: the
	// fingerprint before, the fingerprint after, the id and the reason. It is written by hand, oldest first.
	correctionsFile = "testdata/corrections.txt"
)

// correctionFields splits a line into words. An id may end in a quoted value with spaces.
func correctionFields(line string) []string {
	return regexp.MustCompile(`\S+/'[^']*'|\S+`).FindAllString(line, -1)
}

// expectedFingerprints returns the fingerprint that each released vector must have, after its corrections.
func expectedFingerprints(released, corrections string) (map[string]string, error) {
	expected := map[string]string{}
	for line := range strings.Lines(released) {
		fingerprint, id, _ := strings.Cut(strings.TrimSpace(line), " ")
		expected[id] = fingerprint
	}
	for line := range strings.Lines(corrections) {
		fields := correctionFields(line)
		switch {
		case len(fields) == 0 || strings.HasPrefix(fields[0], "#"):
		case len(fields) < 4:
			return nil, fmt.Errorf("the correction %q needs two fingerprints, an id and a reason", strings.TrimSpace(line))
		case expected[fields[2]] != fields[0]:
			return nil, fmt.Errorf("%s was not released with the fingerprint %s", fields[2], fields[0])
		case fields[0] == fields[1]:
			return nil, fmt.Errorf("the correction of %s changes nothing", fields[2])
		default:
			expected[fields[2]] = fields[1]
		}
	}
	return expected, nil
}

func TestACorrectionNeedsAReasonAndTheReleasedFingerprint(t *testing.T) {
	const released = "a1 suite/one\nb1 suite/two\n"
	expected, err := expectedFingerprints(released, "# a comment\n\na1 a2 suite/one It was wrong.\r\na2 a3 suite/one So was that.")
	require.NoError(t, err)
	require.Equal(t, map[string]string{"suite/one": "a3", "suite/two": "b1"}, expected)

	for correction, want := range map[string]string{
		"a1 a2 suite/one \n":       "a reason",
		"b1 a2 suite/one Reason.":  "not released with",
		"a1 a2 suite/none Reason.": "not released with",
		"a1 a1 suite/one Reason.":  "changes nothing",
	} {
		_, err := expectedFingerprints(released, correction)
		require.ErrorContains(t, err, want, correction)
	}
}

func TestTheManualListsEveryCorrection(t *testing.T) {
	corrections, err := os.ReadFile(correctionsFile)
	require.NoError(t, err)
	page, err := os.ReadFile("../../../docs/conformance.md")
	require.NoError(t, err)
	for line := range strings.Lines(string(corrections)) {
		if fields := correctionFields(line); len(fields) > 2 && !strings.HasPrefix(fields[0], "#") {
			require.True(t, bytes.Contains(page, []byte("`"+fields[2]+"`")), "docs/conformance.md does not list the correction of %s", fields[2])
		}
	}
}

func fingerprint(t *testing.T, v vector.Vector) string {
	text := bytes.NewBuffer(v.Line())
	require.NoError(t, json.Compact(text, v.Expect))
	return fmt.Sprintf("%.6x", sha256.Sum256(text.Bytes()))
}

func TestReleasedVectorsNeverChange(t *testing.T) {
	vectors, err := runner.Vectors()
	require.NoError(t, err)
	current := map[string]string{}
	for _, v := range vectors {
		current[v.ID()] = fingerprint(t, v)
	}

	released, err := os.ReadFile(releasedFile)
	require.NoError(t, err)
	corrections, err := os.ReadFile(correctionsFile)
	require.NoError(t, err)
	expected, err := expectedFingerprints(string(released), string(corrections))
	require.NoError(t, err)
	for id, was := range expected {
		switch now, exists := current[id]; {
		case !exists:
			t.Errorf("%s was released, and is gone", id)
		case now != was:
			t.Errorf("%s was released, and has changed. Add a new vector instead; or, if it encoded a wrong result, "+
				"list it in docs/conformance.md and add this line to %s:\n%s %s %[1]s REASON", id, correctionsFile, was, now)
		}
		delete(current, id)
	}

	added := slices.Sorted(maps.Keys(current))
	if !*record || t.Failed() {
		require.Zero(t, len(added), "vectors are not recorded yet, such as %v: run this test with -record", added[:min(3, len(added))])
		return
	}
	for _, id := range added {
		released = fmt.Appendf(released, "%s %s\n", current[id], id)
	}
	require.NoError(t, os.WriteFile(releasedFile, released, 0o644))
}
