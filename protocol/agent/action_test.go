package agent_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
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

// desk is a forgetful controller: it lists the same actions in every reply, whatever has been posted.
type desk struct {
	entries []string
	answer  func(post contract.ActionResultRequest) (*http.Response, error) // nil accepts everything

	events   list[string] // "id status" for a post, "id ran" for a handler's call
	posts    list[contract.ActionResultRequest]
	outcomes list[agent.ActionOutcome]
}

// config gives an agent that has one handler, for reboot.
func (d *desk) config(t *testing.T, handler agent.ActionFunc) agent.Config {
	return agent.Config{
		Client: clientConfig(func(r *http.Request) (*http.Response, error) {
			if r.URL.Path == contract.MetricsSampleEndpoint {
				return respond(200, listing(d.entries...))
			}
			post := decode[contract.ActionResultRequest](t, r)
			d.posts.add(post)
			d.events.add(post.ActionID + " " + string(post.Status))
			if d.answer != nil {
				return d.answer(post)
			}
			return respond(200, `{"accepted":true}`)
		}),
		Sample: sampleIdle,
		Actions: handlers{"reboot": func(ctx context.Context, action contract.NodeAction) (string, error) {
			d.events.add(action.ID + " ran")
			return handler(ctx, action)
		}},
		OnAction: d.outcomes.add,
	}
}

func succeed(context.Context, contract.NodeAction) (string, error) { return "done", nil }

func TestActionsRunOneAtATimeAndOnce(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		d := new(desk)
		var want []string
		for i := range 150 { // more than can wait at once
			id := fmt.Sprint("a", i)
			d.entries = append(d.entries, entry(id, "reboot"))
			want = append(want, id+" running", id+" ran", id+" succeeded")
		}
		d.entries = append(d.entries, d.entries[0])
		runFor(t, time.Minute, d.config(t, func(context.Context, contract.NodeAction) (string, error) {
			time.Sleep(300 * time.Millisecond)
			return "done", nil
		}))
		assert.Equal(t, want, d.events.all())
		assert.Equal(t, agent.ActionOutcome{ActionID: "a0", ActionName: "reboot", Ran: true, Status: "succeeded", ResultText: "done"}, d.outcomes.all()[0])
	})
}

func TestEachPostIsRepeatedUntilAnswered(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		d := &desk{entries: []string{entry("a", "reboot")}}
		troubles := []int{0, 503, 401, 200} // no connection, two statuses, an invalid reply
		d.answer = func(contract.ActionResultRequest) (*http.Response, error) {
			switch i := (len(d.posts.all()) - 1) % 5; i {
			case 0:
				return nil, io.EOF
			case 4:
				return respond(200, `{"accepted":true}`)
			default:
				return respond(troubles[i], "{}")
			}
		}
		runFor(t, 2*time.Minute, d.config(t, succeed))
		want := slices.Concat(slices.Repeat([]string{"a running"}, 5), []string{"a ran"}, slices.Repeat([]string{"a succeeded"}, 5))
		assert.Equal(t, want, d.events.all())
	})
}

func TestRefusedActionDoesNotStart(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		d := &desk{entries: []string{entry("cancelled", "reboot"), entry("b", "reboot")}}
		d.answer = func(post contract.ActionResultRequest) (*http.Response, error) {
			return respond(200, contract.ActionResultResponse{Accepted: post.ActionID == "b"})
		}
		runFor(t, 1500*time.Millisecond, d.config(t, succeed))
		assert.Equal(t, []string{"cancelled running", "b running", "b ran", "b succeeded", "cancelled running"}, d.events.all(),
			"an id is ignored only until its last post is answered")
		assert.Equal(t, agent.ActionOutcome{ActionID: "cancelled", ActionName: "reboot", Err: agent.ErrRefused}, d.outcomes.all()[0])
	})
}

func TestInvalidAndUnknownActionsFailAndHoldUpNothing(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		d := &desk{entries: []string{"7", entry("new", "defragment"), entry("unhandled", "systemUpgrade"), entry("good", "reboot")}}
		d.answer = func(post contract.ActionResultRequest) (*http.Response, error) {
			if post.ActionID != "good" {
				time.Sleep(400 * time.Millisecond)
			}
			return respond(200, `{"accepted":true}`)
		}
		runFor(t, 900*time.Millisecond, d.config(t, succeed))
		assert.ElementsMatch(t, []string{"new failed", "unhandled failed", "good running", "good ran", "good succeeded"}, d.events.all())
		outcomes := d.outcomes.all()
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
				d := &desk{entries: []string{entry("a", "reboot")}}
				runFor(t, 5*time.Second, d.config(t, func(context.Context, contract.NodeAction) (string, error) { return tt.handler() }))
				posts := d.posts.all()
				require.Len(t, posts, 2)
				assert.Equal(t, tt.status, posts[1].Status)
				assert.Equal(t, tt.text, posts[1].ResultText)
			})
		})
	}
}

func TestResultIsShortenedForAProxyWithALowLimit(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		d := &desk{entries: []string{entry("a", "reboot")}}
		d.answer = func(post contract.ActionResultRequest) (*http.Response, error) {
			if len(post.ResultText) > 4096 {
				return respond(413, "")
			}
			return respond(200, `{"accepted":true}`)
		}
		runFor(t, time.Minute, d.config(t, func(context.Context, contract.NodeAction) (string, error) { return strings.Repeat("x", 9000), nil }))
		posts := d.posts.all()
		require.Len(t, posts, 3)
		assert.Equal(t, 512, utf8.RuneCountInString(posts[2].ResultText))
	})
}

func TestResultIsPostedByIDAfterAReboot(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		d := &desk{entries: []string{entry("a", "reboot", `,"payload":{"drainFirst":true}`), entry("b", "reboot")}}
		cfg := d.config(t, func(ctx context.Context, action contract.NodeAction) (string, error) {
			assert.True(t, *action.Payload.DrainFirst)
			<-ctx.Done()
			return "", ctx.Err()
		})
		runFor(t, time.Minute, cfg)
		assert.Equal(t, []string{"a running", "a ran"}, d.events.all(), "it stays running, and the next does not start")
		assert.ErrorIs(t, d.outcomes.all()[0].Err, context.Canceled)

		networkUp := time.Now().Add(time.Minute)
		d.answer = func(post contract.ActionResultRequest) (*http.Response, error) {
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
		posts := d.posts.all()
		assert.Equal(t, "succeeded: back up", fmt.Sprint(posts[len(posts)-1].Status, ": ", posts[len(posts)-1].ResultText))
		assert.ErrorIs(t, a.FinishAction(t.Context(), "unknown", "", nil), agent.ErrRefused)
		assert.ErrorIs(t, a.FinishAction(t.Context(), "", "", nil), agent.ErrInvalid)
	})
}
