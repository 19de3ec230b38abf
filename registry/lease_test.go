package registry_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/swarmpact/swarmpact/registry"
)

// traceOf lists the recorded calls, and clears them.
func traceOf(calls *[]registry.Call) string {
	var words []string
	for _, call := range *calls {
		words = append(words, fmt.Sprintf("%s@%d", call.Script, bucketOf(call)))
	}
	*calls = nil
	return strings.Join(words, " ")
}

func TestMirrorCatchesUpAtTheNextHeartbeat(t *testing.T) {
	s := newSite(t, memoryStorage(), "p")
	s.cut(2)
	session := s.register(worker("w1", "blue", 1, "/a"))
	require.ErrorContains(t, session.Heartbeat(t.Context()), "mirror on bucket 2")

	s.advance(time.Minute)
	calls := s.record()
	require.NoError(t, session.Heartbeat(t.Context()))
	require.Equal(t, "checkin@0 heartbeat@0 mirror@1 mirror@2", traceOf(calls))
	require.Equal(t, s.hash(0, "workers"), s.hash(2, "workers"))
}

func TestMirrorsGetNothingThatBucketZeroDidNotAcknowledge(t *testing.T) {
	s := newSite(t, memoryStorage(), "p")
	session := s.register(worker("w1", "blue", 1, "/a"))
	before := s.hash(1, "workers")
	s.advance(time.Minute)
	for _, reply := range []registry.Result{{Err: errLost}, {}, {Reply: []string{"ok", "junk", "junk"}}} {
		s.intercept = func(call registry.Call) *registry.Result {
			if call.Script == registry.ScriptCheckIn || bucketOf(call) > 0 {
				return nil
			}
			return &reply
		}
		require.ErrorContains(t, session.Heartbeat(t.Context()), "heartbeat on bucket 0")
		_, err := s.Register(t.Context(), worker("w2", "blue", 1, "/a"))
		require.ErrorContains(t, err, "register on bucket 0")
	}
	require.Equal(t, before, s.hash(1, "workers"))
	require.NoError(t, session.Err())
}

func TestChangedEntryMakesASessionRegisterAgain(t *testing.T) {
	s := newSite(t, memoryStorage(), "p")
	session := s.register(worker("w1", "blue", 1, "/a"))
	s.register(worker("w2", "blue", 2, "/a"))
	calls := s.record()
	require.NoError(t, session.Heartbeat(t.Context()))
	require.Equal(t, "checkin@0 heartbeat@0 register@0 mirror@1 mirror@2", traceOf(calls))
	require.NoError(t, session.Heartbeat(t.Context()))
	require.Equal(t, "checkin@0 heartbeat@0 mirror@1 mirror@2", traceOf(calls))
}

func TestPausedSessionComesBackAfterBeingSwept(t *testing.T) {
	s := newSite(t, memoryStorage(), "p")
	session := s.register(worker("w1", "blue", 1, "/a"))
	s.advance(4 * lease)
	require.NoError(t, s.Sweep(t.Context()))
	require.Empty(t, s.hash(0, "bindings"))
	require.NoError(t, session.Heartbeat(t.Context()))
	s.routes("/a", "w1")
}

func TestKnownDeadlineEndsASessionThatIsCutOff(t *testing.T) {
	s := newSite(t, memoryStorage(), "p")
	require.NoError(t, s.Drain(t.Context(), "client-w1", time.Minute))
	session := s.register(worker("w1", "blue", 1, "/a"))
	s.cut(0)
	s.advance(time.Minute)
	require.ErrorIs(t, session.Heartbeat(t.Context()), registry.ErrDrained)
}

func TestDrainBetweenReadAndRegisterIsObeyed(t *testing.T) {
	s := newSite(t, memoryStorage(), "p")
	s.intercept = func(call registry.Call) *registry.Result {
		if call.Script == registry.ScriptRegister {
			require.NoError(t, s.Drain(t.Context(), "client-w1", 0))
		}
		return nil
	}
	_, err := s.Register(t.Context(), worker("w1", "blue", 1, "/a"))
	require.ErrorIs(t, err, registry.ErrDrained)
}

func TestSweepSparesAClientThatRegistersDuringIt(t *testing.T) {
	s, reg := newSite(t, memoryStorage(), "p"), worker("w1", "blue", 1, "/a")
	reg.Metadata = []byte(`1`)
	s.intercept = func(call registry.Call) *registry.Result {
		if call.Script == registry.ScriptScan && strings.HasSuffix(call.Keys[0], "client_metadata") {
			s.register(reg)
		}
		return nil
	}
	require.NoError(t, s.Sweep(t.Context()))
	require.Equal(t, reg.Metadata, must(s.ClientInfo(t.Context(), reg.ClientID)).Metadata)
}

func TestLookupSurvivesOneBucket(t *testing.T) {
	s := newSite(t, memoryStorage(), "p")
	s.register(worker("w1", "blue", 1, "/a"))
	s.cut(1)
	for range 100 {
		require.Len(t, must(s.Lookup(t.Context(), "h", "/a", registry.LookupOptions{})), 1)
	}
	_, err := s.lookupOn(1, "/a")
	require.ErrorIs(t, err, errLost)
}

// If a sweep deleted an unreferenced binding during its quarantine, this history
// would have bucket 1 route /a to blue while bucket 2 routes it to green.
func testStaleCallsCannotLiftAQuarantine(s *site) {
	ctx, calls := s.Context(), s.record()
	latestMirror := func() registry.Call { return (*calls)[len(*calls)-2] } // bucket 1's
	s.register(worker("first", "blue", 1, "/a"))
	oldBinding := latestMirror()
	s.register(worker("green", "green", 2, "/a"))
	s.advance(lease)
	green := s.register(worker("green", "green", 2, "/a"))
	blue := s.register(worker("blue", "blue", 3, "/b"))
	withoutA := latestMirror()
	require.NoError(s, s.register(worker("first", "blue", 1, "/c")).Close(ctx))

	s.cut(2)
	require.ErrorIs(s, blue.SetNamespaces(ctx, []string{"/a"}), errLost)
	require.NoError(s, runOne(ctx, s.storage, withoutA).Err)
	require.ErrorIs(s, s.Sweep(ctx), errLost)
	require.NoError(s, runOne(ctx, s.storage, oldBinding).Err)
	require.ErrorIs(s, blue.Heartbeat(ctx), errLost)

	s.intercept = nil
	require.Equal(s, []registry.Worker{green.Worker()}, must(s.lookupOn(2, "/a")))
	workers, err := s.lookupOn(1, "/a")
	require.Empty(s, idsOf(workers))
	require.ErrorIs(s, err, registry.ErrQuarantined)
}
