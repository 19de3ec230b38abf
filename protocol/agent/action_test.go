package agent_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/swarmpact/swarmpact/contract"
	"github.com/swarmpact/swarmpact/protocol/agent"
)

type handlers = map[contract.NodeActionName]agent.ActionFunc

// actionServer is a mock controller. It lists each action until its result has been posted.
type actionServer struct {
	entries []string
	answer  func(post contract.ActionResultRequest) (*http.Response, error) // nil accepts everything

	forgetful atomic.Bool // it lists finished actions too

	events   list[string] // "id status" for a post, "id ran" for a handler's call
	posts    list[contract.ActionResultRequest]
	outcomes list[agent.ActionOutcome]
}

// config gives an agent that has one handler, for reboot.
func (s *actionServer) config(t *testing.T, handler agent.ActionFunc) agent.Config {
	return agent.Config{
		Client: clientConfig(func(r *http.Request) (*http.Response, error) {
			if r.URL.Path == contract.MetricsSampleEndpoint {
				return respond(200, listing(s.pending()...))
			}
			post := decode[contract.ActionResultRequest](t, r)
			s.posts.add(post)
			s.events.add(post.ActionID + " " + string(post.Status))
			if s.answer != nil {
				return s.answer(post)
			}
			return respond(200, `{"accepted":true}`)
		}),
		Sample: sampleIdle,
		Actions: handlers{"reboot": func(ctx context.Context, action contract.NodeAction) (string, error) {
			s.events.add(action.ID + " ran")
			return handler(ctx, action)
		}},
		OnAction: s.outcomes.add,
	}
}

func (s *actionServer) pending() []string {
	finished := map[string]bool{}
	for _, post := range s.posts.all() {
		finished[post.ActionID] = post.Status != "running" && !s.forgetful.Load()
	}
	return slices.DeleteFunc(slices.Clone(s.entries), func(entry string) bool {
		id, _, _ := strings.Cut(strings.TrimPrefix(entry, `{"id":"`), `"`)
		return finished[id]
	})
}

func succeed(context.Context, contract.NodeAction) (string, error) { return "done", nil }

func TestActionsRunOneAtATimeAndOnce(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := new(actionServer)
		var want []string
		for i := range 150 { // more than can wait at once
			id := fmt.Sprint("a", i)
			s.entries = append(s.entries, entry(id, "reboot"))
			want = append(want, id+" running", id+" ran", id+" succeeded")
		}
		s.entries = append(s.entries, s.entries[0])
		runFor(t, time.Minute, s.config(t, func(context.Context, contract.NodeAction) (string, error) {
			time.Sleep(300 * time.Millisecond)
			return "done", nil
		}))
		assert.Equal(t, want, s.events.all())
		assert.Equal(t, agent.ActionOutcome{ActionID: "a0", ActionName: "reboot", Ran: true, Status: "succeeded", ResultText: "done"}, s.outcomes.all()[0])
	})
}

func TestLostResultIsPostedAgain(t *testing.T) {
	for name, failure := range map[string]error{"succeeded": nil, "failed": errors.New("exit 1")} {
		synctest.Test(t, func(t *testing.T) {
			s := &actionServer{entries: []string{entry("a", "reboot"), entry("slow", "reboot")}}
			start(t, s.config(t, func(ctx context.Context, action contract.NodeAction) (string, error) {
				if action.ID == "slow" {
					<-ctx.Done()
				}
				return strings.Repeat("output\n", 1000), failure
			}))
			time.Sleep(time.Minute)
			s.forgetful.Store(true) // as after a failover to a replica that lagged
			time.Sleep(time.Second)
			s.forgetful.Store(false)
			time.Sleep(time.Minute)
			require.Equal(t, []string{"a running", "a ran", "a " + name, "slow running", "slow ran", "a " + name}, s.events.all())
			posts := s.posts.all()
			assert.Equal(t, posts[1].ResultText, posts[3].ResultText)
			assert.Len(t, s.outcomes.all(), 1, "the application hears of an action once")
		})
	}
}

// A reply that was made before the post can still list the action.
func TestActionThatCannotRunIsAnnouncedOnce(t *testing.T) {
	for _, name := range []string{"systemUpgrade", "defragment"} { // without a handler, and invalid
		synctest.Test(t, func(t *testing.T) {
			s := &actionServer{entries: []string{entry("a", name)}}
			s.forgetful.Store(true)
			runFor(t, 1050*time.Millisecond, s.config(t, succeed))
			assert.Equal(t, []string{"a failed", "a failed"}, s.events.all())
			assert.Len(t, s.outcomes.all(), 1)
		})
	}
}

func TestResultFromFinishActionIsPostedAgain(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := &actionServer{entries: []string{entry("a", "reboot")}}
		a, err := agent.New(s.config(t, succeed))
		require.NoError(t, err)
		require.NoError(t, a.FinishAction(t.Context(), "a", "rebooted", nil))
		s.forgetful.Store(true)
		ctx, cancel := context.WithTimeout(t.Context(), time.Millisecond)
		defer cancel()
		require.NoError(t, a.Run(ctx))
		assert.Equal(t, []string{"a succeeded", "a succeeded"}, s.events.all(), "the node does not reboot twice")
	})
}

func TestEachPostIsRepeatedUntilAnswered(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := &actionServer{entries: []string{entry("a", "reboot")}}
		statuses := []int{0, 503, 401, 200} // no connection, two statuses, an invalid reply
		s.answer = func(contract.ActionResultRequest) (*http.Response, error) {
			switch i := (len(s.posts.all()) - 1) % 5; i {
			case 0:
				return nil, io.EOF
			case 4:
				return respond(200, `{"accepted":true}`)
			default:
				return respond(statuses[i], "{}")
			}
		}
		runFor(t, 2*time.Minute, s.config(t, succeed))
		want := slices.Concat(slices.Repeat([]string{"a running"}, 5), []string{"a ran"}, slices.Repeat([]string{"a succeeded"}, 5))
		assert.Equal(t, want, s.events.all())
	})
}

func TestRefusedActionDoesNotStart(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := &actionServer{entries: []string{entry("cancelled", "reboot"), entry("b", "reboot")}}
		s.answer = func(post contract.ActionResultRequest) (*http.Response, error) {
			return respond(200, contract.ActionResultResponse{Accepted: post.ActionID == "b"})
		}
		runFor(t, 1050*time.Millisecond, s.config(t, succeed))
		assert.Equal(t, []string{"cancelled running", "b running", "b ran", "b succeeded", "cancelled running"}, s.events.all(),
			"an id is ignored only until its last post is answered")
		assert.Equal(t, agent.ActionOutcome{ActionID: "cancelled", ActionName: "reboot", Err: agent.ErrRefused}, s.outcomes.all()[0])
	})
}

func TestInvalidAndUnknownActionsFailAndDelayNothing(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := &actionServer{entries: []string{"7", entry("new", "defragment"), entry("unhandled", "systemUpgrade"), entry("good", "reboot")}}
		s.answer = func(post contract.ActionResultRequest) (*http.Response, error) {
			if post.ActionID != "good" {
				time.Sleep(400 * time.Millisecond)
			}
			return respond(200, `{"accepted":true}`)
		}
		runFor(t, 900*time.Millisecond, s.config(t, succeed))
		assert.ElementsMatch(t, []string{"new failed", "unhandled failed", "good running", "good ran", "good succeeded"}, s.events.all())
		outcomes := s.outcomes.all()
		require.Len(t, outcomes, 3)
		assert.Equal(t, "good", outcomes[0].ActionID)
		assert.Equal(t, agent.ActionOutcome{
			ActionID: "unhandled", ActionName: "systemUpgrade", Status: "failed", ResultText: `this agent has no handler for "systemUpgrade"`,
		}, outcomes[1])
		assert.Contains(t, outcomes[2].ResultText, "invalid action: $.actionName")
	})
}

func TestResultIsPostedWhateverTheHandlerDoes(t *testing.T) {
	for name, tt := range map[string]struct {
		handler func() (string, error)
		status  contract.NodeActionStatus
		text    string
	}{
		"nothing":   {func() (string, error) { return "", nil }, "succeeded", ""},
		"error":     {func() (string, error) { return "", errors.New("exit 1") }, "failed", "exit 1"},
		"both":      {func() (string, error) { return "output", errors.New("exit 1") }, "failed", "output\nexit 1"},
		"panic":     {func() (string, error) { panic("oh") }, "failed", "the handler panicked: oh"},
		"bad UTF-8": {func() (string, error) { return "a\xffb\x00", nil }, "succeeded", "a\uFFFDb\x00"},
		"token":     {func() (string, error) { return "TOKEN=" + token, nil }, "succeeded", "TOKEN=[redacted]"},
		"longest":   {func() (string, error) { return strings.Repeat("é", 65536), nil }, "succeeded", strings.Repeat("é", 65536)},
		"too long": {
			func() (string, error) { return strings.Repeat("é", 70000), errors.New("exit 1") },
			"failed", strings.Repeat("é", 32766) + "\n[…]\n" + strings.Repeat("é", 32758) + "\nexit 1",
		},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				s := &actionServer{entries: []string{entry("a", "reboot")}}
				runFor(t, 5*time.Second, s.config(t, func(context.Context, contract.NodeAction) (string, error) { return tt.handler() }))
				posts := s.posts.all()
				require.Len(t, posts, 2)
				assert.Equal(t, tt.status, posts[1].Status)
				assert.Equal(t, tt.text, posts[1].ResultText)
			})
		})
	}
}

func TestResultIsShortenedForAProxyWithALowLimit(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := &actionServer{entries: []string{entry("a", "reboot")}}
		s.answer = func(post contract.ActionResultRequest) (*http.Response, error) {
			if len(post.ResultText) > 4096 {
				return respond(413, "")
			}
			return respond(200, `{"accepted":true}`)
		}
		runFor(t, time.Minute, s.config(t, func(context.Context, contract.NodeAction) (string, error) { return strings.Repeat("x", 9000), nil }))
		posts := s.posts.all()
		require.Len(t, posts, 3)
		assert.Equal(t, 512, utf8.RuneCountInString(posts[2].ResultText))
	})
}

func TestResultIsPostedByIDAfterAReboot(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := &actionServer{entries: []string{entry("a", "reboot", `,"payload":{"drainFirst":true}`), entry("b", "reboot")}}
		cfg := s.config(t, func(ctx context.Context, action contract.NodeAction) (string, error) {
			assert.True(t, *action.Payload.DrainFirst)
			<-ctx.Done()
			return "", ctx.Err()
		})
		runFor(t, time.Minute, cfg)
		assert.Equal(t, []string{"a running", "a ran"}, s.events.all(), "it stays running, and the next does not start")
		assert.ErrorIs(t, s.outcomes.all()[0].Err, context.Canceled)

		networkUp := time.Now().Add(time.Minute)
		s.answer = func(post contract.ActionResultRequest) (*http.Response, error) {
			if time.Now().Before(networkUp) {
				return nil, io.EOF
			}
			return respond(200, contract.ActionResultResponse{Accepted: post.ActionID == "a"})
		}
		a, err := agent.New(cfg)
		require.NoError(t, err)
		impatient, cancel := context.WithTimeout(t.Context(), 5*time.Second)
		defer cancel()
		err = a.FinishAction(impatient, "a", "", nil)
		assert.ErrorIs(t, err, context.DeadlineExceeded)
		assert.ErrorIs(t, err, io.EOF)

		require.NoError(t, a.FinishAction(t.Context(), "a", "back up", nil))
		posts := s.posts.all()
		assert.Equal(t, "succeeded: back up", fmt.Sprint(posts[len(posts)-1].Status, ": ", posts[len(posts)-1].ResultText))
		assert.ErrorIs(t, a.FinishAction(t.Context(), "unknown", "", nil), agent.ErrRefused)
		assert.ErrorIs(t, a.FinishAction(t.Context(), "", "", nil), agent.ErrInvalid)
	})
}

func stillRunning(context.Context, contract.NodeAction) (string, error) {
	return "", agent.ErrStillRunning
}

func TestEachClaimHasItsOwnID(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := &actionServer{entries: []string{entry("a", "reboot"), entry("b", "reboot"), entry("unhandled", "systemUpgrade")}}
		lose := time.Now().Add(3 * time.Second)
		s.answer = func(contract.ActionResultRequest) (*http.Response, error) {
			if time.Now().Before(lose) {
				return nil, io.EOF
			}
			return respond(200, `{"accepted":true}`)
		}
		runFor(t, time.Minute, s.config(t, succeed))
		actionOf := map[string]string{}
		for _, post := range s.posts.all() {
			require.NotEmpty(t, post.ClaimID)
			actionOf[post.ClaimID] = post.ActionID
		}
		assert.ElementsMatch(t, []string{"a", "b", "unhandled"}, slices.Collect(maps.Values(actionOf)))
	})
}

func TestRebootThatNeverHappensBlocksOnlyUntilTheControllerFailsIt(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := &actionServer{entries: []string{entry("a", "reboot"), entry("b", "reboot")}}
		givesUp := time.Now().Add(10 * time.Minute)
		s.answer = func(post contract.ActionResultRequest) (*http.Response, error) {
			if time.Now().Minute() == 5 {
				return respond(503, "") // not an answer
			}
			return respond(200, contract.ActionResultResponse{Accepted: post.ActionID+string(post.Status) != "arunning" || time.Now().Before(givesUp)})
		}
		cfg := s.config(t, stillRunning)
		cfg.SampleInterval = time.Minute
		start(t, cfg)
		time.Sleep(10*time.Minute - time.Second)
		assert.NotContains(t, s.events.all(), "b running")
		time.Sleep(time.Minute)
		assert.Contains(t, s.events.all(), "b ran")
		assert.EqualValues(t, "failed", s.outcomes.all()[1].Status)
	})
}

func TestFinishedActionDoesNotStartEvenIfItsPostFails(t *testing.T) {
	for _, id := range []string{"being-claimed", "queued"} {
		synctest.Test(t, func(t *testing.T) {
			s := &actionServer{entries: []string{entry("being-claimed", "reboot"), entry("queued", "reboot")}}
			up := time.Now().Add(10 * time.Second)
			s.answer = func(contract.ActionResultRequest) (*http.Response, error) {
				if time.Now().Before(up) {
					return nil, io.EOF
				}
				return respond(200, `{"accepted":true}`)
			}
			a, _ := start(t, s.config(t, succeed))
			synctest.Wait()
			impatient, cancel := context.WithTimeout(t.Context(), time.Second)
			defer cancel()
			require.ErrorIs(t, a.FinishAction(impatient, id, "", errors.New("not now")), context.DeadlineExceeded)
			time.Sleep(time.Until(up))
			before := len(s.events.all())
			time.Sleep(time.Minute)
			assert.NotContains(t, s.events.all(), id+" ran")
			assert.Contains(t, s.events.all()[before:], id+" failed")
		})
	}
}

func TestSecondRunGoesOnFromTheFirstWithoutAJournal(t *testing.T) {
	for name, tt := range map[string]struct {
		handler agent.ActionFunc
		want    []string
	}{
		"the result is posted":          {takeAMinute, []string{"a running", "a ran", "a failed", "b running", "b ran"}},
		"the next action keeps waiting": {stillRunning, []string{"a running", "a ran"}},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				s := &actionServer{entries: []string{entry("a", "reboot"), entry("b", "reboot")}}
				a, stop := start(t, s.config(t, tt.handler))
				synctest.Wait()
				stop()
				s.entries = s.entries[1:]
				ctx, cancel := context.WithTimeout(t.Context(), 30*time.Second)
				defer cancel()
				require.NoError(t, a.Run(ctx))
				assert.Equal(t, tt.want, s.events.all())
			})
		})
	}
}
