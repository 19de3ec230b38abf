package engine_test

import (
	"fmt"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/moby/moby/client"
	"github.com/stretchr/testify/require"

	"github.com/swarmpact/swarmpact"
	"github.com/swarmpact/swarmpact/swarmspec/engine"
)

// The tests without a lab replay answers, for what a real engine cannot be made to do at will.

const sum = "sha256:aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa"

// routes maps a pattern such as "GET /info" to its handler. Any other request fails the test.
type routes map[string]http.HandlerFunc

func (handlers routes) mux(t *testing.T, engineVersion, clientVersion string) *http.ServeMux {
	mux := http.NewServeMux()
	mux.HandleFunc("/_ping", func(w http.ResponseWriter, _ *http.Request) { w.Header().Set("Api-Version", engineVersion) })
	mux.HandleFunc("/", func(_ http.ResponseWriter, r *http.Request) { t.Errorf("unexpected request: %s %s", r.Method, r.URL) })
	for pattern, handler := range handlers {
		mux.HandleFunc(strings.Replace(pattern, " ", " /v"+clientVersion, 1), handler)
	}
	return mux
}

// inMemory serves requests without a socket, so that a test can run on synctest's clock.
type inMemory struct{ http.Handler }

func (m inMemory) RoundTrip(r *http.Request) (*http.Response, error) {
	recorder := httptest.NewRecorder()
	m.ServeHTTP(recorder, r.Clone(r.Context()))
	if err := r.Context().Err(); err != nil {
		return nil, err
	}
	return recorder.Result(), nil
}

func clientOf(_ *testing.T, handler http.Handler, options ...client.Opt) []client.Opt {
	return append([]client.Opt{
		client.WithHost("tcp://engine.invalid:1"), client.WithHTTPClient(&http.Client{Transport: inMemory{handler}}),
	}, options...)
}

func replay(t *testing.T, apiVersion string, cfg engine.Config, handlers routes) *engine.Engine {
	return newEngine(t, clientOf(t, handlers.mux(t, apiVersion, apiVersion)), cfg)
}

func engineAt(t *testing.T, host string, cfg engine.Config) *engine.Engine {
	return newEngine(t, []client.Opt{client.WithHost(host)}, cfg)
}

func capture(t *testing.T, name string) string {
	data, err := fs.ReadFile(swarmpact.Testdata(), "captures/"+name+".json")
	require.NoError(t, err)
	return string(data)
}

func answer(status int, body string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		w.WriteHeader(status)
		fmt.Fprint(w, body)
	}
}

func ok(body string) http.HandlerFunc { return answer(http.StatusOK, body) }

func hang(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() }

// inTurn uses each handler once, and the last from then on.
func inTurn(handlers ...http.HandlerFunc) http.HandlerFunc {
	var calls atomic.Int64
	return func(w http.ResponseWriter, r *http.Request) { handlers[min(int(calls.Add(1)), len(handlers))-1](w, r) }
}

// current answers with what the variable holds at the time.
func current(body *string) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) { ok(*body)(w, r) }
}
