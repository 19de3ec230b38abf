package agent_test

import (
	"context"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/swarmpact/swarmpact/contract"
	"github.com/swarmpact/swarmpact/protocol/agent"
)

// copyOf returns a new directory with what a process that was killed now would leave in dir.
func copyOf(t *testing.T, dir string) string {
	left := t.TempDir()
	assert.NoError(t, os.CopyFS(left, os.DirFS(dir)))
	return left
}

func (s *actionServer) journaled(t *testing.T, dir, bootID string, handler agent.ActionFunc) agent.Config {
	cfg := s.config(t, handler)
	cfg.StateDir, cfg.BootID, cfg.Actions["systemUpgrade"] = dir, bootID, cfg.Actions["reboot"]
	return cfg
}

func (s *actionServer) results() (lines []string) {
	for _, post := range s.posts.all() {
		lines = append(lines, fmt.Sprintf("%s %s: %s", post.ActionID, post.Status, post.ResultText))
	}
	return lines
}

// The folder is frozen: every later version must read it so.
func TestStateOfVersion1(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		dir, s := copyOf(t, "testdata/state-1"), &actionServer{entries: []string{entry("old", "systemUpgrade")}}
		runFor(t, time.Minute, s.journaled(t, dir, "boot-2", succeed))
		assert.ElementsMatch(t, []string{
			"old succeeded: 3 upgraded\n",
			"unposted failed: exit status 100",
			"by-hand succeeded: ",
			"unstarted failed: the agent stopped before it started the action",
			"interrupted failed: interrupted: the agent stopped while the action ran",
			"detached succeeded: 1 upgraded\n",
			"rebooting succeeded: rebooted",
		}, s.results())
		claims := map[string]string{}
		for _, post := range s.posts.all() {
			claims[post.ActionID] = post.ClaimID
		}
		assert.Equal(t, map[string]string{
			"old": "CLAIM1", "unposted": "CLAIM2", "by-hand": "", "unstarted": "CLAIM3", "interrupted": "CLAIM4", "detached": "CLAIM5", "rebooting": "CLAIM6",
		}, claims)
		assert.Len(t, s.outcomes.all(), 6)
		assert.NoFileExists(t, filepath.Join(dir, "CLAIM5.output"))

		again := new(actionServer)
		runFor(t, time.Minute, again.journaled(t, dir, "boot-2", succeed))
		assert.Empty(t, again.events.all())
	})
}

func TestKilledAtEachStep(t *testing.T) {
	for _, tt := range []struct{ name, killedAt, nextBoot, want string }{
		{"systemUpgrade", "running", "boot-1", "a failed: the agent stopped before it started the action"},
		{"systemUpgrade", "handler", "boot-2", "a failed: interrupted: the agent stopped while the action ran"},
		{"systemUpgrade", "succeeded", "boot-1", "a succeeded: done with [redacted]"},
		{"systemUpgrade", "end", "boot-1", "a succeeded: done with [redacted]"},
		{"reboot", "running", "boot-2", "a failed: the agent stopped before it started the action"},
		{"reboot", "handler", "boot-1", "a failed: the agent restarted, but the machine did not"},
		{"reboot", "handler", "boot-2", "a succeeded: rebooted"},
	} {
		t.Run(tt.name+"/"+tt.killedAt+"/"+tt.nextBoot, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				dir, left := t.TempDir(), map[string]string{}
				s := &actionServer{entries: []string{entry("a", tt.name)}}
				s.answer = func(post contract.ActionResultRequest) (*http.Response, error) {
					left[string(post.Status)] = copyOf(t, dir)
					return respond(200, `{"accepted":true}`)
				}
				runFor(t, time.Minute, s.journaled(t, dir, "boot-1", func(context.Context, contract.NodeAction) (string, error) {
					left["handler"] = copyOf(t, dir)
					return "done with " + token, nil
				}))
				left["end"] = dir

				next := &actionServer{entries: s.entries} // it has even lost the claim
				runFor(t, time.Minute, next.journaled(t, left[tt.killedAt], tt.nextBoot, succeed))
				require.NotEmpty(t, next.results())
				for i, post := range next.posts.all() {
					assert.Equal(t, tt.want, next.results()[i])
					assert.Equal(t, s.posts.all()[0].ClaimID, post.ClaimID)
				}
			})
		})
	}
}

func TestRebootThatCancelsRunIsCompleted(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		dir, s := t.TempDir(), &actionServer{entries: []string{entry("a", "reboot")}}
		runFor(t, time.Second, s.journaled(t, dir, "", takeAMinute))
		s.entries = nil
		runFor(t, time.Second, s.journaled(t, dir, "another than this machine's", succeed))
		assert.Equal(t, []string{"a running: ", "a succeeded: rebooted"}, s.results())
	})
}

func TestDeferredActionWaitsForFinishActionAcrossARestart(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		dir, s := t.TempDir(), &actionServer{entries: []string{entry("a", "systemUpgrade"), entry("b", "systemUpgrade")}}
		runFor(t, time.Second, s.journaled(t, dir, "boot-1", stillRunning))
		s.entries = s.entries[1:]
		a, _ := start(t, s.journaled(t, dir, "boot-2", succeed))
		time.Sleep(30 * time.Second)
		require.NoError(t, a.FinishAction(t.Context(), "a", "at last", nil))
		synctest.Wait()
		assert.Equal(t, []string{"a running: ", "a succeeded: at last", "b running: ", "b succeeded: done"}, s.results())
		assert.Equal(t, s.posts.all()[0].ClaimID, s.posts.all()[1].ClaimID)
	})
}

func TestOverdueCommandKeepsItsOutput(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		dir, s := copyOf(t, "testdata/state-1"), new(actionServer)
		s.answer = func(post contract.ActionResultRequest) (*http.Response, error) {
			return respond(200, contract.ActionResultResponse{Accepted: post.ActionID != "detached"})
		}
		require.NoError(t, os.Remove(filepath.Join(dir, "CLAIM5.status")))
		output, err := os.Open(filepath.Join(dir, "CLAIM5.output"))
		require.NoError(t, err)
		defer output.Close()
		require.NoError(t, syscall.Flock(int(output.Fd()), syscall.LOCK_EX), "as a command that hangs does")
		runFor(t, 2*time.Minute, s.journaled(t, dir, "boot-1", succeed))
		assert.Contains(t, s.results(), "detached failed: 1 upgraded\noutcome unknown: the controller has stopped waiting for the action")
	})
}

func TestShutdownLeavesAnUnansweredResultToTheNextProcess(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		dir, s := t.TempDir(), &actionServer{entries: []string{entry("a", "systemUpgrade")}}
		s.answer = func(post contract.ActionResultRequest) (*http.Response, error) {
			if post.Status != "running" {
				return nil, io.EOF
			}
			return respond(200, `{"accepted":true}`)
		}
		a, _ := start(t, s.journaled(t, dir, "boot-1", takeAMinute))
		synctest.Wait()
		began := time.Now()
		require.NoError(t, a.Shutdown(t.Context()))
		assert.Equal(t, time.Minute, time.Since(began))
		assert.ErrorIs(t, s.outcomes.all()[0].Err, io.EOF)

		next := new(actionServer)
		runFor(t, time.Second, next.journaled(t, dir, "boot-1", succeed))
		assert.Equal(t, []string{"a succeeded: "}, next.results())
	})
}

func TestFullDisk(t *testing.T) {
	const full = "a failed: the agent's journal is unusable: write DIR/journal.json.new: no space left on device"
	for from, want := range map[string][]string{
		"start":   {full},
		"running": {"a running: ", full},
		"handler": {"a running: ", "a succeeded: done"},
	} {
		t.Run(from, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				dir, s := t.TempDir(), &actionServer{entries: []string{entry("a", "systemUpgrade")}}
				reach := func(step string) {
					if step == from {
						assert.NoError(t, os.Symlink("/dev/full", filepath.Join(dir, "journal.json.new")))
					}
				}
				s.answer = func(post contract.ActionResultRequest) (*http.Response, error) {
					reach(string(post.Status))
					return respond(200, `{"accepted":true}`)
				}
				reach("start")
				var log logBuffer
				cfg := s.journaled(t, dir, "boot-1", func(context.Context, contract.NodeAction) (string, error) {
					reach("handler")
					return "done", nil
				})
				cfg.Logger = slog.New(slog.NewTextHandler(&log, nil))
				runFor(t, time.Minute, cfg)
				assert.Equal(t, strings.Join(want, "|"), strings.ReplaceAll(strings.Join(s.results(), "|"), dir, "DIR"))
				assert.Equal(t, from == "handler", s.outcomes.all()[0].Ran)
				assert.Contains(t, log.String(), "no space left on device")
				_, err := agent.New(cfg)
				assert.NoError(t, err, "the journal is whole")
			})
		})
	}
}

func TestDamagedJournalIsRefusedAndKept(t *testing.T) {
	good, err := os.ReadFile("testdata/state-1/journal.json")
	require.NoError(t, err)
	with := func(old, replacement string) string { return strings.Replace(string(good), old, replacement, 1) }
	for text, want := range map[string]string{
		"":                             "is damaged",
		"{}":                           "is damaged",
		string(good[:len(good)/2]):     "is damaged",
		strings.Repeat("\x00", 4096):   "is damaged",
		with(`"actions"`, `"actiond"`): "is damaged",
		with(`"started"`, `"starved"`): "actions[4]",
		with(`"started"`, `"posted"`):  "actions[4]",
		with("CLAIM5", "../CLAIM5"):    "actions[5]",
		`{"actions":7,"version":2}`:    "has version 2",
	} {
		path := filepath.Join(t.TempDir(), "journal.json")
		require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
		for range 2 { // the lock is released
			_, err := agent.New(new(actionServer).journaled(t, filepath.Dir(path), "", succeed))
			require.ErrorIs(t, err, agent.ErrJournal, text)
			assert.ErrorContains(t, err, path)
			assert.ErrorContains(t, err, want)
		}
	}
}

func TestOneAgentAtATimeUsesAStateDir(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		cfg := new(actionServer).journaled(t, filepath.Join(t.TempDir(), "not", "made"), "", succeed)
		second, err := agent.New(cfg)
		require.NoError(t, err)
		_, stop := start(t, cfg)
		synctest.Wait()
		_, err = agent.New(cfg)
		assert.ErrorContains(t, err, "another agent is using it")
		assert.ErrorIs(t, second.Run(t.Context()), agent.ErrJournal)
		assert.ErrorIs(t, second.FinishAction(t.Context(), "a", "", nil), agent.ErrJournal)
		stop()
		assert.NoError(t, second.FinishAction(t.Context(), "a", "", nil))
	})
}

// An operator may give the same id to an action of every node, and make nodes from one disk image.
func TestAnotherNodesJournalAnswersNothing(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := &actionServer{entries: []string{strings.Replace(entry("old", "systemUpgrade"), nodeID, "node-2", 1)}}
		cfg := s.journaled(t, copyOf(t, "testdata/state-1"), "", succeed)
		cfg.Client.NodeID = "node-2"
		runFor(t, time.Minute, cfg)
		assert.Equal(t, []string{"old running", "old ran", "old succeeded"}, s.events.all())
	})
}
