package conformance_test

import (
	"context"
	"crypto/tls"
	"encoding/json"
	"errors"
	"io"
	"log/slog"
	"net/http"
	"reflect"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/go-playground/validator/v10"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.yaml.in/yaml/v3"

	"github.com/swarmpact/swarmpact"
	"github.com/swarmpact/swarmpact/conformance"
	"github.com/swarmpact/swarmpact/conformance/internal/kind"
	"github.com/swarmpact/swarmpact/conformance/internal/vector"
	"github.com/swarmpact/swarmpact/contract"
	"github.com/swarmpact/swarmpact/protocol/agent"
	"github.com/swarmpact/swarmpact/validate"
)

// eachDocument visits the vectors that validate one document.
func eachDocument(t *testing.T, visit func(id string, k kind.Kind, document []byte, problems validate.Problems)) {
	t.Helper()
	vectors, err := vector.Load(swarmpact.Testdata())
	require.NoError(t, err)
	for _, v := range vectors {
		var request struct{ Op, Kind, Document string }
		var expect struct{ Problems validate.Problems }
		if json.Unmarshal(v.Line(), &request) != nil || request.Op != "validate" || request.Document == "" {
			continue
		}
		require.NoError(t, json.Unmarshal(v.Expect, &expect))
		if k, err := kind.Find(request.Kind); err == nil && expect.Problems != nil {
			visit(v.ID(), k, []byte(request.Document), expect.Problems)
		}
	}
}

func TestAStockValidatorAgreesWithTheVectors(t *testing.T) {
	stock, registered := validator.New(), validator.New()
	validate.Register(registered)
	for _, k := range kind.All() {
		zero := reflect.Zero(k.Type).Interface()
		assert.Equal(t, registered.Struct(zero) == nil, stock.Struct(zero) == nil, "an empty %s", k.Name)
	}

	// These ranges depend on other members, or have gaps.
	beyondTags := regexp.MustCompile(`^\$\.(generation|healthcheck\.(test|intervalMs|timeoutMs)|.*\.file\.mode)$`)
	var accepted, refused int
	eachDocument(t, func(id string, k kind.Kind, document []byte, problems validate.Problems) {
		if len(problems) == 0 {
			value, err := k.Parse(document)
			require.NoError(t, err, id)
			assert.NoError(t, stock.Struct(value), id)
			assert.NoError(t, registered.Struct(value), id)
			accepted++
			return
		}
		value, p := reflect.New(k.Type).Interface(), problems[0]
		if p.Rule != validate.RuleEnum && p.Rule != validate.RuleRange || beyondTags.MatchString(p.Path) || json.Unmarshal(document, value) != nil {
			return
		}
		if registered.Struct(value) != nil { // an empty optional enum is an absent one in Go
			_, ok := errors.AsType[validator.ValidationErrors](stock.Struct(value))
			assert.True(t, ok, id)
			refused++
		}
	})
	require.Greater(t, accepted, 500)
	require.Greater(t, refused, 300)
}

func TestYAMLLosesNothing(t *testing.T) {
	var whole, refused int
	eachDocument(t, func(id string, k kind.Kind, document []byte, problems validate.Problems) {
		if len(problems) > 0 || len(document) > 10_000 {
			return
		}
		value, err := k.Parse(document)
		require.NoError(t, err, id)
		want, err := json.Marshal(value)
		require.NoError(t, err, id)
		requireReads := func(text []byte) {
			read := reflect.New(k.Type).Interface()
			if yaml.Unmarshal(text, new(yaml.Node)) != nil { // yaml.v3 cannot parse all that it writes
				return
			}
			require.NoError(t, yaml.Unmarshal(text, read), id)
			got, err := json.Marshal(read)
			require.NoError(t, err, id)
			assert.Equal(t, string(want), string(got), id)
		}

		var tree any // under the JSON names, whatever the yaml tags say
		require.NoError(t, json.Unmarshal(want, &tree))
		text, err := yaml.Marshal(tree)
		require.NoError(t, err, id)
		requireReads(text)

		if text, err = yaml.Marshal(value); err != nil {
			require.ErrorContains(t, err, "Reveal", id)
			refused++
			return
		}
		requireReads(text)
		whole++
	})
	require.Greater(t, whole, 300)
	require.Positive(t, refused)
}

func TestSettingsAreLoggedMasked(t *testing.T) {
	token := contract.NewSecret("hunter2")
	for _, settings := range []any{
		conformance.Controller{NodeID: "visible", Token: token, Transport: http.DefaultTransport, Enqueue: func(context.Context) error { return nil }},
		conformance.AgentSettings{NodeID: "visible", Token: token, Output: io.Discard},
		agent.Config{Client: agent.ClientConfig{NodeID: "visible", Token: token, TLSConfig: &tls.Config{}}, Now: time.Now},
	} {
		var line strings.Builder
		slog.New(slog.NewJSONHandler(&line, nil)).Info("", "settings", settings)
		require.Contains(t, line.String(), `"NodeID":"visible","Token":"[redacted]"`)
	}
}
