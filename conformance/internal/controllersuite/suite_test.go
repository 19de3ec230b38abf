package controllersuite_test

import (
	"io"
	"net/http"
	"net/http/httptest"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/swarmpact/swarmpact/conformance/internal/controllersuite"
	"github.com/swarmpact/swarmpact/conformance/internal/endpoint"
	"github.com/swarmpact/swarmpact/conformance/internal/runner"
	"github.com/swarmpact/swarmpact/contract"
)

func serve(t *testing.T, handler http.Handler) controllersuite.Controller {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return controllersuite.Controller{URL: server.URL, NodeID: nodeID, Token: contract.NewSecret(token)}
}

// serveModel serves m, through wrap unless that is nil.
func serveModel(t *testing.T, m *model, wrap func(*model) http.HandlerFunc) controllersuite.Controller {
	handler := m.ServeHTTP
	if wrap != nil {
		handler = wrap(m)
	}
	controller := serve(t, http.HandlerFunc(handler))
	controller.Enqueue = m.enqueue
	return controller
}

// inMemory calls m without a network, so that it can run on a fake clock.
func inMemory(m *model) controllersuite.Controller {
	return controllersuite.Controller{
		URL: "http://localhost", NodeID: nodeID, Token: contract.NewSecret(token), Enqueue: m.enqueue,
		Transport: roundTripper(func(r *http.Request) (*http.Response, error) {
			time.Sleep(time.Millisecond)
			w := httptest.NewRecorder()
			r.URL.Path = "/" + strings.TrimPrefix(r.URL.Path, "/")
			m.ServeHTTP(w, r)
			return w.Result(), nil
		}),
	}
}

// run runs the checks that match filter, and makes sure that the output has no part of the token.
func run(t *testing.T, controller controllersuite.Controller, filter string) (runner.Result, string) {
	t.Helper()
	var out strings.Builder
	result, err := controllersuite.Run(t.Context(), controller, runner.Config{Filter: regexp.MustCompile(filter), Output: &out})
	require.NoError(t, err)
	require.NotRegexp(t, "(?i)s3cr3t|012345678", out.String())
	return result, out.String()
}

func TestEachWrongControllerFailsTheCheckForItsFault(t *testing.T) {
	type wrong struct{ fault, id, says string }
	cases := []wrong{
		{"rejects with 409", "v2/accepted", "want status 200, got 409"},
		{"calls every rejection retryable", "v2/accepted", "$.retryable"},
		{"rejects at observedAt", "v2/accepted", "must be the controller's"},
		{"lets the generation fall", "v2/accepted", "the generation fell"},
		{"rejects a replay", "v2/replay", "want the stored answer, got sequence-conflict"},
		{"renews a replay's receipt", "v2/replay", "has changed"},
		{"takes a conflict for a replay", "v2/sequence-conflict", "want sequence-conflict, got accepted"},
		{"accepts a stale sequence", "v2/sequence-stale", "want sequence-stale"},
		{"accepts a gap", "v2/sequence-gap", "want sequence-gap, got accepted"},
		{"accepts a gap", "v1/sequence-gap", "want sequence-gap, got accepted"},
		{"retires no session", "v2/session-retired", "want session-retired"},
		{"remembers 31 sessions", "v2/retired-sessions", "want session-retired, got accepted"},
		{"starts a session anywhere", "v2/session-sequence-invalid", "want session-sequence-invalid, got accepted"},
		{"has no oldest time", "v2/observation-too-old", "want observation-too-old"},
		{"allows a minute's age", "v2/observation-too-old", "got observation-too-old"},
		{"has no latest time", "v2/observation-from-future", "want observation-from-future, got accepted"},
		{"allows 5 s of skew", "v2/observation-from-future", "want accepted, got observation-from-future"},
		{"accepts an equal time", "v2/observation-time-not-advancing", "got accepted"},
		{"orders only within a session", "v2/observation-time-not-advancing", "got accepted"},
		{"checks the time first", "v2/rule-order", "want sequence-conflict, got observation-too-old"},
		{"lets a rejection use up a sequence", "v2/rejection-changes-nothing", "want accepted, got sequence-conflict"},
		{"commits without a lock", "v2/concurrent", "want 1 of the 3 accepted"},
		{"leaves the snapshot out of the digest", "v2/members", "$.observationDigest"},
		{"gives no code in V1", "v1/sequence-stale", "its code as the message"},
		{"keeps V1 sessions separately", "v1/shared-state", "want sequence-conflict, got accepted"},
		{"limits CPU to 100", "samples/odd-readings", "want status 200, got 400"},
		{"takes another node's runtime info", "heartbeat/another-node", "want status 400, got 200"},
		{"takes any status", "actions/pending", "want status 400, got 200"},
		{"takes a result of any length", "actions/limits", "want status 400, got 200"},
		{"accepts unknown actions", "actions/unknown-action", "want accepted: false"},
		{"lists running actions", "actions/listed", "must be this node's, and pending"},
		{"lists an action once", "actions/listed", "in pendingActions"},
		{"lists the newest first", "actions/listed", "in pendingActions"},
		{"refuses a repeat", "actions/transitions", "want accepted: true"},
		{"needs running first", "actions/transitions", "want accepted: true"},
		{"lets a result be changed", "actions/transitions", "want accepted: false"},
		{"accepts a late claim", "actions/transitions", "want accepted: false"},
		{"refuses a repeat", "actions/claim-id", "want accepted: true"},
		{"checks the claimId only on running", "actions/claim-id", "want accepted: false"},
		{"keeps only the claimId of running", "actions/claim-id", "want accepted: false"},
		{"needs the claimId back", "actions/claim-id", "want accepted: true"},
		{"acts before it authenticates", "auth/changes-nothing:observation-v2", "want accepted, got sequence-conflict"},
		{"acts before it authenticates", "auth/changes-nothing:observation-v1", "want accepted, got sequence-conflict"},
		{"acts before it authenticates", "auth/changes-nothing:action-result", "want accepted: true"},
		{"repeats the token in a header", "samples/accepted", "repeats the token"},
		{"repeats the token after a conflict", "v2/concurrent", "repeats the token"},
	}
	every := endpoint.All()
	closed, open := every[:2], every[2:]
	paths := map[wrong]string{}
	onEach := func(endpoints []endpoint.Endpoint, fault, id, says string) {
		for _, e := range endpoints {
			c := wrong{fault, id + ":" + e.Name, says}
			cases, paths[c] = append(cases, c), e.Path
		}
	}
	onEach(every, "takes PUT", "http/method", "want status 405, got 200")
	onEach(every, "names the method in a 405", "http/method", "must be fixed")
	onEach(every, "sends no content type", "http/invalid", "want Content-Type application/json")
	onEach(every, "refuses a byte order mark", "http/invalid", "with a byte order mark and white space: want status 200, got 400")
	onEach(every, "keeps the last of two members", "http/invalid", "with a duplicate member: want status 400")
	onEach(every, "repairs bad text", "http/invalid", "with invalid UTF-8: want status 400")
	onEach(open, "has no depth limit", "http/invalid", "65 deep: want status 400")
	onEach(every, "explains a 400", "http/invalid", "must be fixed")
	onEach(every, "quotes an invalid body", "http/members", "repeats the token")
	onEach(every[:3], "takes a negative number", "http/members", " as -1: want status 400")
	onEach(every[:3], "takes true for a number", "http/members", " as true: want status 400")
	onEach(every[:3], "takes a fraction for an integer", "http/members", " as 1.5: want status 400")
	onEach(every[:3], "has 64-bit integers", "http/members", " as 9007199254740992: want status 400")
	onEach(every, "lets an id end in a line break", "http/members", `\n": want status 400`)
	onEach(closed, "ignores unknown members", "http/members", "addedLater as null: want status 400")
	onEach(open, "refuses unknown members", "http/members", "addedLater as null: want status 200")
	onEach(open[:2], "takes null for absent", "http/members", " as null: want status 400")
	onEach(open[:2], "needs every optional member", "http/members", "want status 200")
	onEach(open[1:2], "has no body limit", "http/too-large", "want status 413, got 400")
	onEach(every, "authenticates first", "auth/invalid-first", "want status 400, got 401")
	onEach(every, "lets any token in", "auth/wrong-token", "want status 401, got 200")
	onEach(every, "does not check the node id", "auth/wrong-token", "want status 401, got 200")
	onEach(every, "ignores a token's case", "auth/wrong-token", "want status 401, got 200")
	onEach(every, "takes a token's prefix", "auth/wrong-token", "want status 401, got 200")
	onEach(every, "repeats a wrong token", "auth/wrong-token", "repeats the token")
	onEach(every, "tells which nodes exist", "auth/wrong-token", "must be fixed")
	for _, c := range cases {
		t.Run(c.fault, func(t *testing.T) {
			t.Parallel()
			var (
				result runner.Result
				out    string
			)
			synctest.Test(t, func(t *testing.T) {
				result, out = run(t, inMemory(&model{fault: c.fault, only: paths[c]}), "^"+c.id+"$")
			})
			require.Equal(t, []string{c.id}, result.Failed, out)
			require.False(t, result.OK)
			require.Contains(t, out, c.says)
			require.Regexp(t, `\n  request: [A-Z]+ /spark/.*\n  reply:   \d{3} `, out)
		})
	}
}

// Without a fault the model passes, so it is the faults that the checks catch.
func TestCorrectControllersPass(t *testing.T) {
	// busy loses every 40th reply, and answers every 50th request with 503.
	busy := func(inner *model) http.HandlerFunc {
		var count atomic.Int64
		return func(w http.ResponseWriter, r *http.Request) {
			switch n := count.Add(1); {
			case n%40 == 0:
				inner.ServeHTTP(httptest.NewRecorder(), r)
				panic(http.ErrAbortHandler)
			case n%50 == 0:
				w.WriteHeader(http.StatusServiceUnavailable)
			default:
				inner.ServeHTTP(w, r)
			}
		}
	}
	// unsteady is several controllers with one store, whose clocks differ by up to 4 s.
	unsteady := func(m *model) http.HandlerFunc {
		return func(w http.ResponseWriter, r *http.Request) {
			m.mu.Lock()
			m.skew = (m.skew + 3*time.Second) % (5 * time.Second)
			m.mu.Unlock()
			m.ServeHTTP(w, r)
		}
	}
	for name, controller := range map[string]controllersuite.Controller{
		"an hour ahead": serveModel(t, &model{skew: time.Hour}, nil),
		"7 s behind":    serveModel(t, &model{skew: -7 * time.Second}, nil),
		"busy":          serveModel(t, &model{}, busy),
		"unsteady":      serveModel(t, &model{}, unsteady),
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			result, out := run(t, controller, "")
			require.True(t, result.OK, out)
			require.Empty(t, result.Unsupported)
		})
	}
}

func TestAControllerMayHangUpOnALargeBody(t *testing.T) {
	result, out := run(t, serveModel(t, &model{fault: "hangs up on a large body"}, nil), "too-large:action")
	require.Equal(t, []string{"http/too-large:action-result"}, result.Passed, out)
}

func TestWhatIsOptionalIsUnsupported(t *testing.T) {
	result, out := run(t, serveModel(t, &model{fault: "does only what it must"}, nil), "")
	require.True(t, result.OK, out)
	optional := regexp.MustCompile("v1|heartbeat|claim-id|challenge")
	require.NotRegexp(t, optional, strings.Join(result.Passed, " "))
	require.NotEmpty(t, result.Unsupported)
	for _, id := range result.Unsupported {
		require.Regexp(t, optional, id)
	}
	require.Equal(t, 2, strings.Count(out, "answers 404"))
}

func TestARedirectIsNotFollowed(t *testing.T) {
	var followed atomic.Bool
	elsewhere := serve(t, http.HandlerFunc(func(http.ResponseWriter, *http.Request) { followed.Store(true) }))
	result, out := run(t, serve(t, http.RedirectHandler(elsewhere.URL, http.StatusTemporaryRedirect)), "")
	require.False(t, followed.Load())
	require.Len(t, result.Failed, 3)
	require.Contains(t, out, "Redirects are not followed")
}

func TestANodeThatIsNotEnrolledEndsTheRunEarly(t *testing.T) {
	controller := serve(t, &model{})
	controller.NodeID = "stranger"
	result, out := run(t, controller, "")
	require.Len(t, result.Failed, 3)
	require.Contains(t, out, "Is the node enrolled")
}

func TestAControllerThatHangsFails(t *testing.T) {
	var requests atomic.Int64
	m := &model{}
	controller := serve(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if requests.Add(1) == 1 {
			m.ServeHTTP(w, r)
			return
		}
		_, _ = io.Copy(io.Discard, r.Body)
		<-r.Context().Done()
	}))
	var out strings.Builder
	result, err := controllersuite.Run(t.Context(), controller, runner.Config{Filter: regexp.MustCompile("v2/accepted"), Timeout: 2 * time.Second, Output: &out})
	require.NoError(t, err)
	require.Equal(t, []string{"v2/accepted"}, result.Failed)
	require.Contains(t, out.String(), "did not answer")
}

type roundTripper func(*http.Request) (*http.Response, error)

func (f roundTripper) RoundTrip(r *http.Request) (*http.Response, error) { return f(r) }

func TestWrongSettingsGiveNoVerdict(t *testing.T) {
	for want, change := range map[string]func(*controllersuite.Controller){
		"the URL must":                func(c *controllersuite.Controller) { c.URL = "" },
		"must have the form":          func(c *controllersuite.Controller) { c.URL = "https://user:s3cr3t@controller.example" },
		"plain HTTP":                  func(c *controllersuite.Controller) { c.AllowPlainHTTP = false },
		"the node id must":            func(c *controllersuite.Controller) { c.NodeID = token },
		"the token must":              func(c *controllersuite.Controller) { c.Token = contract.NewSecret(token + "\nmore") },
		"cannot reach the controller": func(*controllersuite.Controller) {},
	} {
		controller := controllersuite.Controller{
			URL: "http://controller.example", AllowPlainHTTP: true, NodeID: nodeID, Token: contract.NewSecret(token),
			Transport: roundTripper(func(*http.Request) (*http.Response, error) { return nil, io.ErrClosedPipe }),
		}
		change(&controller)
		_, err := controllersuite.Run(t.Context(), controller, runner.Config{})
		require.ErrorContains(t, err, want)
		require.NotContains(t, err.Error(), "s3cr3t")
	}
}
