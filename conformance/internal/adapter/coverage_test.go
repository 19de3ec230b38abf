package adapter_test

import (
	"encoding/json"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/swarmpact/swarmpact/conformance/internal/kind"
	"github.com/swarmpact/swarmpact/conformance/internal/vector"
	"github.com/swarmpact/swarmpact/internal/wire"
	"github.com/swarmpact/swarmpact/validate"
)

// The Go types say which rules apply to each member. The vectors were written without them.

var anyIndex = regexp.MustCompile(`\[\d+\]`)

// covered returns "kind path rule" for every problem that a validate vector expects.
func covered(t *testing.T, vectors []vector.Vector) map[string]bool {
	have := map[string]bool{}
	for _, v := range vectors {
		var request struct{ Op, Kind string }
		var expect struct{ Problems validate.Problems }
		require.NoError(t, json.Unmarshal(v.Expect, &expect))
		if v.Suite == "large" { // named by kind, and slow to build
			request.Op, request.Kind = "validate", strings.Split(v.Name, ":")[0]
		} else {
			require.NoError(t, json.Unmarshal(v.Request, &request))
		}
		for _, p := range expect.Problems {
			have[request.Op+" "+request.Kind+" "+anyIndex.ReplaceAllString(p.Path, "[]")+" "+string(p.Rule)] = true
		}
	}
	return have
}

// applicable calls need with each rule that can fail at or below a value.
func applicable(s *wire.Shape, path string, open bool, need func(path, rule string)) {
	need(path, "type")
	switch {
	case s.Enum != nil || s.Constant:
		need(path, "enum")
	case s.Kind == wire.String:
		need(path, "format")
	case s.Kind == wire.Integer || s.Kind == wire.Number:
		need(path, "range")
	case s.Kind == wire.Map:
		applicable(s.Elem, path+".team", open, need)
	case s.Kind == wire.Array:
		need(path, "limit")
		if s.Min > 0 {
			need(path, "range")
		}
		applicable(s.Elem, path+"[]", open, need)
	case s.Kind == wire.Object && !open:
		need(path+".extra", "unknown-member")
	}
	if s.Bare {
		need(path, "format")
	}
	for _, m := range s.Members {
		at := path + "." + m.Name
		need(at, "duplicate-member")
		if !m.Optional {
			need(at, "required")
		}
		if m.When != nil {
			need(at, "unknown-member")
		}
		applicable(m.Shape, at, open, need)
	}
}

func gaps(t *testing.T, vectors []vector.Vector) []string {
	var missing []string
	have := covered(t, vectors)
	for _, k := range kind.All() {
		applicable(wire.ShapeOf(k.Type), "$", k.Open, func(path, rule string) {
			if key := k.Name + " " + path + " " + rule; !have["validate "+key] {
				missing = append(missing, key)
			}
		})
	}
	return missing
}

func TestEveryMemberHasAVectorForEachRule(t *testing.T) {
	require.Empty(t, gaps(t, allVectors(t)))
}

func TestAMissingVectorIsNoticed(t *testing.T) {
	vectors := slices.DeleteFunc(allVectors(t), func(v vector.Vector) bool {
		return v.ID() == "validate-service-descriptor/replicated:healthcheck.test:missing"
	})
	require.Equal(t, []string{"service-descriptor $.healthcheck.test required"}, gaps(t, vectors))
}
