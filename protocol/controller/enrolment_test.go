package controller_test

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"os"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/swarmpact/swarmpact/contract"
	"github.com/swarmpact/swarmpact/protocol/controller"
)

var (
	vm = controller.EnrollOptions{NodeType: contract.NodeTypeVM}

	enrolmentPartitions = []string{"enrolment", "inventory/prod", "cluster/prod", "actions/prod"}
)

func enroll(tb testing.TB, c *controller.Controller, nodeID string) contract.Secret {
	tb.Helper()
	secret, err := c.Enroll(tb.Context(), node(nodeID), vm)
	require.NoError(tb, err)
	return secret
}

// admits reports for each token whether it authenticates n1.
func admits(t *testing.T, c *controller.Controller, tokens ...contract.Secret) (admitted []bool) {
	t.Helper()
	for _, secret := range tokens {
		id, err := c.Authenticate(t.Context(), "n1", secret)
		if err != nil {
			require.ErrorIs(t, err, controller.ErrUnauthenticated)
		}
		admitted = append(admitted, id == node("n1"))
	}
	return admitted
}

// withTwoControllers runs a test on synctest's clock, with two controllers that share a store.
func withTwoControllers(t *testing.T, test func(t *testing.T, store *spy, here, there *controller.Controller)) {
	synctest.Test(t, func(t *testing.T) {
		store := newSpy()
		test(t, store, newController(t, controller.Config{Store: store}), newController(t, controller.Config{Store: store}))
		time.Sleep(time.Minute) // for a last check in the background
	})
}

func TestHandlerUsesTheEnrolledTokensByDefault(t *testing.T) {
	store := newSpy()
	c := newController(t, controller.Config{Store: store, Now: epoch.Time})
	handler, err := controller.NewHandler(c, controller.HandlerConfig{})
	require.NoError(t, err)
	secret := enroll(t, c, "n1")
	post := func(path, body string) string {
		body = strings.Replace(body, token, secret.Reveal(), 1)
		reply := serveBody(handler, path, strings.NewReader(body), len(body))
		return fmt.Sprint(reply.Code, " ", reply.Body)
	}
	for path, body := range bodies() {
		require.Regexp(t, "^200 ", post(path, body), path)
	}
	require.EqualValues(t, 7, nodes(t, c)[0].Data.Metrics.ContainerCount)

	require.NoError(t, errorOf(c.Enqueue(t.Context(), node("n1"), "reboot", controller.EnqueueOptions{ID: "a"})))
	claim := func(claimID string) string {
		return post(contract.ActionResultEndpoint, strings.Replace(bodies()[contract.ActionResultEndpoint], "}", `,"claimId":"`+claimID+`"}`, 1))
	}
	require.Equal(t, `200 {"accepted":true}`, claim("first"))
	require.Contains(t, claim("second"), `200 {"accepted":false`)

	for _, partition := range enrolmentPartitions {
		records, err := store.List(t.Context(), partition)
		require.NoError(t, err)
		for _, r := range records {
			require.NotContains(t, string(r.Value), secret.Reveal())
		}
	}
	require.NoError(t, c.RevokeTokens(t.Context(), node("n1")))
	require.Contains(t, claim("first"), fmt.Sprint(http.StatusUnauthorized))
}

func TestEnrollNeverLocksANodeOut(t *testing.T) {
	withTwoControllers(t, func(t *testing.T, _ *spy, c, _ *controller.Controller) {
		ctx, first := t.Context(), enroll(t, c, "n1")
		own := controller.EnrollOptions{NodeType: contract.NodeTypeBaremetal, BaremetalID: "rack 7", Token: first}
		require.ErrorIs(t, errorOf(c.Enroll(ctx, node("n1"), vm)), controller.ErrAlreadyEnrolled)
		require.ErrorIs(t, errorOf(c.Enroll(ctx, controller.Identity{ClusterID: "other", NodeID: "n1"}, own)), controller.ErrAlreadyEnrolled)
		again, err := c.Enroll(ctx, node("n1"), own)
		require.NoError(t, err)
		require.Equal(t, []bool{true, true}, admits(t, c, first, again))
		require.Equal(t, "rack 7", nodes(t, c)[0].Data.BaremetalID)

		require.NoError(t, c.RevokeTokens(ctx, node("n1")))
		require.ErrorIs(t, errorOf(c.Enroll(ctx, node("n1"), own)), controller.ErrAlreadyEnrolled, "a start-up script does not undo a revocation")

		var log bytes.Buffer
		slog.New(slog.NewJSONHandler(&log, nil)).Info("", "options", own)
		require.Contains(t, log.String(), `"Token":"[redacted]"`)
	})
}

func TestEnrolmentRefusesBadArguments(t *testing.T) {
	store := newSpy()
	ctx, c := t.Context(), newController(t, controller.Config{Store: store})
	for i, err := range []error{
		errorOf(c.Enroll(ctx, node("n1"), controller.EnrollOptions{})),
		errorOf(c.Enroll(ctx, node("n1"), controller.EnrollOptions{NodeType: "VM"})),
		errorOf(c.Enroll(ctx, node("n1"), controller.EnrollOptions{NodeType: "vm", BaremetalID: "\xff"})),
		errorOf(c.Enroll(ctx, node("n1"), controller.EnrollOptions{NodeType: "vm", Token: contract.NewSecret(token + "\n")})),
		errorOf(c.Enroll(ctx, node(token+"!"), vm)),
		errorOf(c.RotateToken(ctx, node(""))),
		errorOf(c.Nodes(ctx, "")),
		errorOf(c.SubmitClaimedResult(ctx, node("n1"), "a", "no/id", "running", "")),
		c.SubmitHeartbeat(ctx, node("n1"), contract.NodeMetrics{}, contract.NodeRuntimeInfo{}),
	} {
		require.ErrorIs(t, err, controller.ErrInvalid, i)
		require.NotContains(t, err.Error(), token)
	}
	require.Zero(t, store.calls())
}

func TestMistypedIDsAreErrors(t *testing.T) {
	ctx, c := t.Context(), newController(t, controller.Config{Store: controller.NewMemoryStore()})
	enroll(t, c, "n1")
	elsewhere := controller.Identity{ClusterID: "other", NodeID: "n1"}
	for _, id := range []controller.Identity{node("nl"), elsewhere} {
		for i, err := range []error{errorOf(c.RotateToken(ctx, id)), c.RevokeOldTokens(ctx, id), c.RevokeTokens(ctx, id), c.Remove(ctx, id)} {
			require.ErrorIs(t, err, controller.ErrNotEnrolled, i)
		}
	}
	require.ErrorIs(t, errorOf(c.Enqueue(ctx, node("nl"), "reboot", controller.EnqueueOptions{})), controller.ErrNotEnrolled)
	require.NoError(t, errorOf(c.Enqueue(ctx, node("n1"), "reboot", controller.EnqueueOptions{})))
	require.ErrorIs(t, errorOf(c.Enqueue(ctx, elsewhere, "reboot", controller.EnqueueOptions{})), controller.ErrNotEnrolled, "the cluster id is mistyped")

	// A cluster with tokens of its own takes any other id, and this one once it has reported there.
	require.NoError(t, errorOf(c.Enqueue(ctx, controller.Identity{ClusterID: "other", NodeID: "n2"}, "reboot", controller.EnqueueOptions{})))
	accept(t, c, elsewhere, worker("w1").Stamped("s", 1, contract.MillisOf(time.Now())))
	require.NoError(t, errorOf(c.Enqueue(ctx, elsewhere, "reboot", controller.EnqueueOptions{})))
}

func TestTokensOverlapAndEndOnEveryController(t *testing.T) {
	withTwoControllers(t, func(t *testing.T, _ *spy, here, there *controller.Controller) {
		ctx, tokens := t.Context(), []contract.Secret{enroll(t, here, "n1")}
		rotate := func() {
			secret, err := here.RotateToken(ctx, node("n1"))
			require.NoError(t, err)
			tokens = append(tokens, secret)
		}
		settles := func(want ...bool) {
			t.Helper()
			require.Equal(t, want, admits(t, here, tokens...))
			time.Sleep(5 * time.Second)
			require.Equal(t, want, admits(t, there, tokens...))
		}
		require.Equal(t, []bool{true}, admits(t, there, tokens...))
		rotate()
		rotate()
		require.Equal(t, []bool{true, true, true}, admits(t, there, tokens...), "a new token works at once")
		settles(true, true, true)
		require.NoError(t, here.RevokeOldTokens(ctx, node("n1")))
		settles(false, false, true)
		require.NoError(t, errorOf(here.Forget(ctx, node("n1"))))
		settles(false, false, true)
		require.NoError(t, here.RevokeTokens(ctx, node("n1")))
		require.NoError(t, here.RevokeOldTokens(ctx, node("n1")))
		settles(false, false, false)
		rotate()
		settles(false, false, false, true)
		for range 15 {
			rotate()
		}
		require.ErrorIs(t, errorOf(here.RotateToken(ctx, node("n1"))), controller.ErrInvalid)
	})
}

func TestCachedTokensEndWithTheStore(t *testing.T) {
	down := errors.New("down")
	for want, lose := range map[error]func(*spy){
		down:                          func(s *spy) { s.before = func(context.Context, string) error { return down } },
		controller.ErrUnauthenticated: func(s *spy) { s.Store = controller.NewMemoryStore() },
	} {
		withTwoControllers(t, func(t *testing.T, store *spy, c, _ *controller.Controller) {
			secret := enroll(t, c, "n1")
			require.Equal(t, []bool{true}, admits(t, c, secret))
			lose(store)
			for range 50 {
				time.Sleep(100 * time.Millisecond)
				_, _ = c.Authenticate(t.Context(), "n1", secret)
			}
			require.ErrorIs(t, errorOf(c.Authenticate(t.Context(), "n1", secret)), want)
		})
	}
}

func TestAReadInFlightDoesNotUndoARevocation(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		store := &lateStore{Store: controller.NewMemoryStore()}
		c := newController(t, controller.Config{Store: store})
		secret := enroll(t, c, "n1")
		store.afterGet = func() { require.NoError(t, c.RevokeTokens(t.Context(), node("n1"))) }
		require.Equal(t, []bool{true, false}, admits(t, c, secret, secret))
	})
}

// lateStore calls afterGet once, between a read and its answer.
type lateStore struct {
	controller.Store
	afterGet func()
}

func (s *lateStore) Get(ctx context.Context, partition string, keys []string) ([]controller.Record, error) {
	if after := s.afterGet; after != nil {
		s.afterGet = nil
		defer after()
	}
	return s.Store.Get(ctx, partition, keys)
}

func TestRemoveIsForGood(t *testing.T) {
	withTwoControllers(t, func(t *testing.T, store *spy, here, there *controller.Controller) {
		ctx, secret := t.Context(), enroll(t, here, "n1")
		require.NoError(t, errorOf(here.Enqueue(ctx, node("n1"), "reboot", controller.EnqueueOptions{})))
		var agent sync.WaitGroup
		agent.Go(func() { // it reports to the other controller for as long as that lets it
			for i := 0; errorOf(there.Authenticate(ctx, "n1", secret)) == nil; i++ {
				time.Sleep(300 * time.Millisecond)
				assert.NoError(t, errorOf(there.SubmitObservationV2(ctx, node("n1"), worker("w1").Stamped(fmt.Sprint(i), 1, contract.MillisOf(time.Now())))))
				assert.NoError(t, heartbeat(ctx, there, "n1"))
			}
		})
		time.Sleep(time.Second)
		require.NoError(t, here.Remove(ctx, node("n1")))
		agent.Wait()
		require.NoError(t, heartbeat(ctx, there, "n1"))
		for _, partition := range enrolmentPartitions {
			require.NotContains(t, fmt.Sprint(storedKeys(t, store, partition)), "n1", partition)
		}
		require.ErrorIs(t, errorOf(here.Enqueue(ctx, node("n1"), "reboot", controller.EnqueueOptions{})), controller.ErrNotEnrolled)
		require.Equal(t, []bool{false, true}, admits(t, there, secret, enroll(t, here, "n1")))
	})
}

func TestANodeThatIsBeingRemovedGetsNoTokenAndNoAction(t *testing.T) {
	withTwoControllers(t, func(t *testing.T, _ *spy, here, there *controller.Controller) {
		ctx := t.Context()
		enroll(t, here, "n1")
		impatient, cancel := context.WithTimeout(ctx, time.Second)
		defer cancel()
		require.ErrorIs(t, here.Remove(impatient, node("n1")), context.DeadlineExceeded)
		require.Len(t, nodes(t, there), 1, "the inventory shows that it is not gone yet")
		require.ErrorIs(t, errorOf(there.RotateToken(ctx, node("n1"))), controller.ErrNotEnrolled)
		require.ErrorIs(t, errorOf(there.Enqueue(ctx, node("n1"), "reboot", controller.EnqueueOptions{})), controller.ErrNotEnrolled)
		require.ErrorContains(t, errorOf(there.Enroll(ctx, node("n1"), vm)), "Remove")
		require.NoError(t, there.Remove(ctx, node("n1")))
		require.Empty(t, nodes(t, there))
	})
}

// A Remove is sent twice, and the id is enrolled again as soon as the first has ended. That happens before each
// store call of the second in turn.
func TestASecondRemoveSparesTheNextEnrolment(t *testing.T) {
	for step, done := 1, false; !done; step++ {
		withTwoControllers(t, func(t *testing.T, store *spy, here, _ *controller.Controller) {
			enroll(t, here, "n1")
			var secret contract.Secret
			slow, began, left := newSpy(), time.Now(), step
			slow.Store, slow.before = store, func(context.Context, string) error {
				if time.Since(began) == 0 {
					return nil
				}
				if left--; left == 0 {
					assert.NoError(t, here.Remove(t.Context(), node("n1")))
					secret = enroll(t, here, "n1")
				}
				return nil
			}
			require.NoError(t, newController(t, controller.Config{Store: slow}).Remove(t.Context(), node("n1")))
			if done = secret.IsZero(); !done {
				require.Equal(t, []bool{true}, admits(t, here, secret), step)
				require.Len(t, nodes(t, here), 1, step)
			}
		})
	}
}

// Each store call of Enroll and Remove fails in turn, as when the process is killed there.
func TestInterruptedEnrollAndRemoveCanBeRepeated(t *testing.T) {
	killed := errors.New("killed")
	for step, done := 1, false; !done; step++ {
		withTwoControllers(t, func(t *testing.T, store *spy, dying, next *controller.Controller) {
			interrupted := func(call func() error) bool {
				limit := store.calls() + int64(step)
				store.before = func(context.Context, string) error { return map[bool]error{true: killed}[store.calls() >= limit] }
				defer func() { store.before = nil }()
				return errors.Is(call(), killed)
			}
			if interrupted(func() error { return errorOf(dying.Enroll(t.Context(), node("n1"), vm)) }) {
				require.Empty(t, nodes(t, next))
				enroll(t, next, "n1")
			}
			accept(t, next, node("n1"), worker("w1").Stamped("s", 1, contract.MillisOf(time.Now())))
			require.Len(t, nodes(t, next), 1)
			if done = !interrupted(func() error { return dying.Remove(t.Context(), node("n1")) }); !done {
				require.NoError(t, next.Remove(t.Context(), node("n1")))
			}
			for _, partition := range enrolmentPartitions {
				require.NotContains(t, fmt.Sprint(storedKeys(t, store, partition)), "n1", partition)
			}
		})
	}
}

func TestADamagedEnrolmentShutsOutOnlyItsNode(t *testing.T) {
	withTwoControllers(t, func(t *testing.T, store *spy, c, _ *controller.Controller) {
		ctx, first, second := t.Context(), enroll(t, c, "n1"), enroll(t, c, "n2")
		damage := controller.Transaction{Puts: []controller.Record{{Key: "node/n2", Version: 1, Value: []byte("\x03junk")}}}
		require.NoError(t, store.Commit(ctx, "inventory/prod", damage))
		require.Len(t, nodes(t, c), 2, "a heartbeat is not worth an error")
		require.NoError(t, store.Commit(ctx, "enrolment", damage))
		require.Equal(t, []bool{true}, admits(t, c, first))
		require.ErrorIs(t, errorOf(c.Authenticate(ctx, "n2", second)), controller.ErrStoredFormat)
		require.ErrorContains(t, errorOf(c.Nodes(ctx, "prod")), "node/n2")
		require.NoError(t, c.Remove(ctx, node("n2")))
		require.Len(t, nodes(t, c), 1)
	})
}

func TestFrozenEnrolment(t *testing.T) {
	const file = "testdata/format-3-enrolment.json" // as released, it must never change
	d := newFixture(t, controller.Config{})
	options := controller.EnrollOptions{NodeType: "baremetal", BaremetalID: "rack 7", Token: contract.NewSecret(token)}
	require.NoError(t, errorOf(d.Enroll(t.Context(), node("n1"), options)))
	require.NoError(t, errorOf(d.Enroll(t.Context(), node("n2"), controller.EnrollOptions{NodeType: "vm", Token: contract.NewSecret("other")})))
	d.Advance(time.Second)
	require.NoError(t, heartbeat(t.Context(), d.Controller, "n1"))
	require.NoError(t, errorOf(d.SubmitClaimedResult(t.Context(), node("n1"), d.enqueue("a").ID, "mine", "running", "")))
	if written := dumpOf(t, d.store); *update {
		text, err := json.MarshalIndent(written, "", " ")
		require.NoError(t, err)
		require.NoError(t, os.WriteFile(file, append(text, '\n'), 0o644))
	} else {
		require.Equal(t, readFrozen(t, file), written)
	}

	opened := readFrozen(t, file).open(t)
	require.Equal(t, []bool{true}, admits(t, opened.Controller, options.Token))
	require.Equal(t, nodes(t, d.Controller), nodes(t, opened.Controller))
	response, err := opened.SubmitClaimedResult(t.Context(), node("n1"), "a", "another", "running", "")
	require.NoError(t, err)
	require.False(t, response.Accepted)
}

// authenticationLoad enrols the nodes, and has each authenticate once a second. It returns the store's calls in
// each second of that, alone and then beside as many requests with unknown ids, and how many nodes had to wait.
func authenticationLoad(tb testing.TB, size int, each time.Duration) (steady, flooded float64, waited int64) {
	store := newSpy()
	ctx, c, tokens := tb.Context(), newController(tb, controller.Config{Store: store}), make([]contract.Secret, size)
	for i := range tokens {
		tokens[i] = enroll(tb, c, fmt.Sprint(i))
	}
	for i := range tokens {
		require.NoError(tb, errorOf(c.Authenticate(ctx, fmt.Sprint(i), tokens[i])))
	}
	var waits atomic.Int64
	cancelled, cancel := context.WithCancel(ctx) // with it, a call that needs the store fails
	cancel()
	run := func(flood bool) float64 {
		var group sync.WaitGroup
		began, calls := time.Now(), store.calls()
		for tick := range int(each.Seconds()) * size {
			time.Sleep(time.Until(began.Add(time.Duration(tick) * time.Second / time.Duration(size))))
			if _, err := c.Authenticate(cancelled, fmt.Sprint(tick%size), tokens[tick%size]); err != nil {
				waits.Add(1)
			}
			if flood {
				group.Go(func() {
					assert.ErrorIs(tb, errorOf(c.Authenticate(ctx, fmt.Sprint("unknown-", tick), tokens[0])), controller.ErrUnauthenticated)
				})
			}
		}
		group.Wait()
		return float64(store.calls()-calls) / time.Since(began).Seconds()
	}
	return run(false), run(true), waits.Load()
}

func TestAuthenticationSparesTheStore(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		steady, flooded, waited := authenticationLoad(t, 100, 10*time.Second)
		require.LessOrEqual(t, steady, 0.5)
		require.InDelta(t, 10, flooded, 0.2)
		require.Zero(t, waited)
	})
}

// BenchmarkAuthentication counts what 10,000 nodes cost the store, and 10,000 unknown ids a second beside them.
// Run it with -benchtime=1x.
func BenchmarkAuthentication(b *testing.B) {
	for b.Loop() {
		steady, flooded, waited := authenticationLoad(b, 10_000, 10*time.Second)
		b.ReportMetric(steady, "reads/s")
		b.ReportMetric(flooded, "reads/s-in-a-flood")
		b.ReportMetric(float64(waited), "requests-that-needed-a-read")
	}
}
