package redisbackend_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/swarmpact/swarmpact/internal/testutil/redistest"
)

func TestGoldenScenarios(t *testing.T) {
	t.Parallel()
	paths, err := filepath.Glob("../../testdata/registry/*.txt")
	require.NoError(t, err)
	require.NotEmpty(t, paths)
	for name, start := range map[string]func(*testing.T) machine{
		"twins":   func(*testing.T) machine { return new(twinMachine) },
		"redis":   func(t *testing.T) machine { return newRedisMachine(t, redistest.Start(t).Client()) },
		"cluster": func(t *testing.T) machine { return newRedisMachine(t, redistest.StartCluster(t).Client()) },
	} {
		t.Run(name, func(t *testing.T) {
			m := start(t)
			for _, path := range paths {
				t.Run(filepath.Base(path), func(t *testing.T) { playScenario(t, m, path) })
			}
		})
	}
}

// step is a command of a scenario, with the lines that say what it must give.
type step struct {
	line    int
	words   []string
	outcome outcome
	fields  map[string]string
}

func readScenario(t *testing.T, path string) (steps []*step) {
	data, err := os.ReadFile(path)
	require.NoError(t, err)
	var last *step
	for i, line := range strings.Split(string(data), "\n") {
		switch verb, rest, _ := strings.Cut(line, " "); verb {
		case "", "#":
		case "reply":
			last.outcome.Reply = append(last.outcome.Reply, rest)
		case "error":
			last.outcome.Error = rest
		case "field":
			name, value, _ := strings.Cut(rest, " ")
			last.fields[name] = value
		default:
			last = &step{line: i + 1, words: strings.Split(strings.ReplaceAll(line, " ''", " "), " "), fields: map[string]string{}}
			steps = append(steps, last)
		}
	}
	return steps
}

func playScenario(t *testing.T, m machine, path string) {
	prefix := filepath.Base(path)
	for _, s := range readScenario(t, path) {
		switch w := s.words; w[0] {
		case "call":
			require.Equal(t, s.outcome, m.run(callOf(prefix, w[2], w[1], w[3:]...)), "line %d", s.line)
		case "want":
			require.Equal(t, s.fields, m.dump(keysOf(prefix, w[1], w[2])...)[0], "line %d", s.line)
		case "put":
			m.put(keysOf(prefix, w[1], w[2])[0], w[3], w[4])
		default:
			t.Fatalf("line %d: unknown command %q", s.line, w[0])
		}
	}
}
