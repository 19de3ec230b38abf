package engine_test

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/moby/moby/api/types/swarm"
	"github.com/moby/moby/client"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/swarmpact/swarmpact/contract"
	"github.com/swarmpact/swarmpact/internal/testutil/labtest"
	"github.com/swarmpact/swarmpact/swarmspec"
	"github.com/swarmpact/swarmpact/swarmspec/engine"
)

// process makes a call with a new Engine, and kills it without any cleaning up as soon as the swarm has accepted its
// write number cut. With 0 it lets it finish. A pull changes nothing in the swarm, and is no write.
func (l live) process(cut int, call func(*engine.Engine)) (writes int, killed bool) {
	e := newEngine(l.t, []client.Opt{client.WithHost(l.Host(1)), client.WithHTTPResponseHook(func(response *http.Response) {
		r := response.Request
		if r.Method == http.MethodGet || r.Method == http.MethodHead || response.StatusCode >= 300 || strings.Contains(r.URL.Path, "/images/") {
			return
		}
		if writes++; writes == cut {
			killed = true
			runtime.Goexit()
		}
	})}, engine.Config{})
	var running sync.WaitGroup
	running.Go(func() { call(e) })
	running.Wait()
	return writes, killed
}

// sideBySide runs subtests at once, whatever the number of processors, since they mostly wait.
func (l live) sideBySide(tests map[string]func(l live)) {
	var running sync.WaitGroup
	for name, test := range tests {
		running.Go(func() { l.t.Run(name, func(t *testing.T) { test(live{l.Lab, l.Engine, t}) }) })
	}
	running.Wait()
}

// everyCut adds one subtest for each write of a call. Its test cuts the call with crash, which fails unless the call
// has exactly that many writes.
func everyCut(tests map[string]func(live), prefix string, writes int, test func(l live, name string, crash func(func(*engine.Engine)))) {
	for cut := 1; cut <= writes+1; cut++ {
		name := fmt.Sprint(prefix, "-", cut)
		tests[name] = func(l live) {
			test(l, name, func(call func(*engine.Engine)) {
				_, killed := l.process(cut, call)
				require.Equal(l.t, cut <= writes, killed)
			})
		}
	}
}

func (l live) log(name string, node int) string {
	text, _ := os.ReadFile(filepath.Join(l.HostDir(node), name))
	return strings.Join(strings.Fields(string(text)), " ")
}

func (l live) awaitLog(name string, node int, want string) {
	l.t.Helper()
	l.Await(name+" to log "+want, func(context.Context) error {
		if got := l.log(name, node); got != want {
			return errors.New(got)
		}
		return nil
	})
}

// logging is a job that logs a word on its node, and then runs a script.
func (l live) logging(name, word, script string) swarmspec.Descriptor {
	return l.job(name, fmt.Sprintf("log() { echo $1 >>/host/%s; }; log %s; %s", name, word, script))
}

func (l live) runJob(set contract.TargetSet, d swarmspec.Descriptor) (swarmspec.JobProof, error) {
	return engineAt(l.t, l.Host(1), engine.Config{}).RunJob(l.t.Context(), set, d, engine.RunJobOptions{Timeout: 3 * time.Minute})
}

func (l live) labelled(job string) (nodes []int) {
	for node := 1; node <= labtest.Nodes; node++ {
		found, err := l.Client(1).NodeInspect(l.t.Context(), l.NodeID(node), client.NodeInspectOptions{})
		require.NoError(l.t, err)
		if _, ok := found.Node.Spec.Labels["swarmpact.job."+job]; ok {
			nodes = append(nodes, node)
		}
	}
	return nodes
}

// failUnwatched starts a job that fails on two nodes, and kills its process. The end of each task makes Swarm look
// at the other. The result repeats the call, and checks that nothing ran twice.
func (l live) failUnwatched(name string, a, b int) (check func()) {
	set, d := l.TargetSet(1, a, b), l.logging(name, "ran", "exit 7")
	l.process(4, func(e *engine.Engine) { _, _ = e.RunJob(l.t.Context(), set, d, engine.RunJobOptions{}) })
	l.awaitLog(name, a, "ran")
	l.awaitLog(name, b, "ran")
	time.Sleep(7 * time.Second) // longer than Docker's default restart delay
	return func() {
		_, err := l.runJob(set, d)
		requireReason(l.t, err, l.NodeID(b), swarmspec.CauseUnsuccessful)
		assert.Equal(l.t, 2, strings.Count(err.Error(), "\n"), "one reason for each node: %v", err)
		assert.Equal(l.t, []string{"ran", "ran"}, []string{l.log(name, a), l.log(name, b)})
		assert.NoError(l.t, l.Remove(l.t.Context(), name))
	}
}

func TestLiveRunJobSurvivesACutAfterEveryWrite(t *testing.T) {
	tests := map[string]func(live){}
	// It creates, labels two nodes, starts and ends.
	everyCut(tests, "new", 5, func(l live, name string, crash func(func(*engine.Engine))) {
		set, d := l.TargetSet(1, 2, 4), l.logging(name, "ran", "true")
		crash(func(e *engine.Engine) {
			assert.NoError(l.t, second(e.RunJob(l.t.Context(), set, d, engine.RunJobOptions{})))
		})
		proof, err := l.runJob(set, d)
		require.NoError(l.t, err)
		assert.ElementsMatch(l.t, []string{l.NodeID(2), l.NodeID(4)}, proof.TargetNodeIDs)
		writes, _ := l.process(0, func(e *engine.Engine) {
			for _, set := range []contract.TargetSet{set, l.TargetSet(2, 2, 4)} {
				again, err := e.RunJob(l.t.Context(), set, d, engine.RunJobOptions{})
				assert.NoError(l.t, err)
				assert.Equal(l.t, proof, again)
			}
		})
		assert.Zero(l.t, writes)
		assert.Equal(l.t, []string{"", "ran", "", "ran"}, []string{l.log(name, 1), l.log(name, 2), l.log(name, 3), l.log(name, 4)})
	})
	// It ends, unlabels and removes an earlier job that is still running, and then does as above for one node.
	everyCut(tests, "later", 7, func(l live, name string, crash func(func(*engine.Engine))) {
		l.process(3, func(e *engine.Engine) {
			_, _ = e.RunJob(l.t.Context(), l.TargetSet(1, 3), l.logging(name, "start", "sleep 4; log end"), engine.RunJobOptions{})
		})
		l.awaitLog(name, 3, "start")
		set, d := l.TargetSet(1, 3), l.logging(name, "later", "true")
		crash(func(e *engine.Engine) {
			assert.NoError(l.t, second(e.RunJob(l.t.Context(), set, d, engine.RunJobOptions{})))
		})
		require.NoError(l.t, second(l.runJob(set, d)))
		assert.Equal(l.t, "start end later", l.log(name, 3))
	})
	// It ends the running job, unlabels its node and removes it.
	everyCut(tests, "removed", 3, func(l live, name string, crash func(func(*engine.Engine))) {
		l.process(3, func(e *engine.Engine) {
			d := l.logging(name, "start", "trap 'sleep 1; log stopped; exit' TERM; log ready; sleep 600 & wait")
			_, _ = e.RunJob(l.t.Context(), l.TargetSet(1, 1), d, engine.RunJobOptions{})
		})
		l.awaitLog(name, 1, "start ready")
		crash(func(e *engine.Engine) { assert.NoError(l.t, e.Remove(l.t.Context(), name)) })
		if err := engineAt(l.t, l.Host(1), engine.Config{}).Remove(l.t.Context(), name); !errors.Is(err, engine.ErrNotFound) {
			require.NoError(l.t, err)
		}
		assert.Equal(l.t, "start ready stopped", l.log(name, 1))
		assert.Empty(l.t, l.labelled(name))
		assert.ErrorIs(l.t, second(l.Inspect(l.t.Context(), name)), engine.ErrNotFound)
	})
	openLive(t).sideBySide(tests)
}

func TestLiveRunJob(t *testing.T) {
	l := openLive(t)
	l.resources([]string{"net"}, nil, nil)
	l.touch("fail", 3)
	l.sideBySide(map[string]func(live){
		"a failure": func(l live) {
			set := l.TargetSet(1, 2, 3)
			d := l.logging("fails", "ran", "test -e /host/fail && { sleep 3; exit 7; }; test -e /host/go || { "+serve+"; }")
			for range 2 {
				_, err := l.runJob(set, d)
				require.ErrorIs(l.t, err, engine.ErrFailed)
				requireReason(l.t, err, l.NodeID(3), swarmspec.CauseUnsuccessful)
				require.ErrorContains(l.t, err, "non-zero exit (7)")
			}
			l.awaitTasks("fails", 0, swarm.TaskStateRunning)
			assert.Equal(l.t, "ran", l.log("fails", 3), "the end of the other task did not run it again")

			require.NoError(l.t, os.Remove(filepath.Join(l.HostDir(3), "fail")))
			l.touch("go", 2, 3)
			require.NoError(l.t, l.Remove(l.t.Context(), "fails"))
			require.NoError(l.t, second(l.runJob(set, d)))
			assert.Equal(l.t, "ran ran", l.log("fails", 3))
		},
		"a failure while no call waits": func(l live) { l.failUnwatched("unwatched", 2, 3)() },
		"other targets": func(l live) {
			d := l.logging("moves", "ran", "true")
			d.ImmutableImageReference, d.Networks = "", []string{"net"}
			first, stale := l.TargetSet(1, 1), l.TargetSet(3, 1)
			proof, err := l.runJob(first, d)
			require.NoError(l.t, err)
			assert.Equal(l.t, l.V1.Digest, proof.ImageReference)
			require.NoError(l.t, second(l.runJob(l.TargetSet(2, 4), d)))
			assert.ErrorContains(l.t, second(l.runJob(first, d)), "superseded")
			require.NoError(l.t, second(l.runJob(l.TargetSet(4, 4), d)))
			assert.ErrorContains(l.t, second(l.runJob(stale, d)), "superseded", "by a generation that ran nothing")
			assert.Equal(l.t, []int{4}, l.labelled("moves"))
			assert.Equal(l.t, []string{"ran", "ran"}, []string{l.log("moves", 1), l.log("moves", 4)})
		},
		"the same call twice at once": func(l live) {
			set, proofs := l.TargetSet(1, 1, 2, 3, 4), make(chan swarmspec.JobProof, 2)
			for range 2 {
				go func() {
					proof, err := l.runJob(set, l.logging("twins", "ran", "true"))
					assert.NoError(l.t, err)
					proofs <- proof
				}()
			}
			assert.Equal(l.t, <-proofs, <-proofs)
			for node := 1; node <= labtest.Nodes; node++ {
				assert.Equal(l.t, "ran", l.log("twins", node))
			}
		},
		"two calls at once": func(l live) {
			ended := make(chan error, 2)
			for _, word := range []string{"a", "b"} {
				go func() { ended <- second(l.runJob(l.TargetSet(1, 4), l.logging("rivals", word, "sleep 1; log "+word))) }()
			}
			if first, last := <-ended, <-ended; first != nil {
				assert.ErrorIs(l.t, first, engine.ErrConflict)
				assert.NoError(l.t, last)
			} else {
				assert.NoError(l.t, last)
			}
			assert.Regexp(l.t, `^(a a|b b|a a b b|b b a a)$`, l.log("rivals", 4))
		},
		"refusals": func(l live) {
			taken := l.create(l.replicas("taken", 0, serve))
			noImage, noSecret := l.job("refused", "true"), l.job("refused", "true")
			noImage.ImmutableImageReference, noImage.Image = "", l.V1.Tag+"-missing"
			noSecret.Secrets = []swarmspec.SecretReference{{Secret: "missing"}}
			writes, _ := l.process(0, func(e *engine.Engine) {
				run := func(d swarmspec.Descriptor) error {
					return second(e.RunJob(l.t.Context(), l.TargetSet(1, 4), d, engine.RunJobOptions{}))
				}
				assert.ErrorIs(l.t, run(noImage), engine.ErrPrecondition)
				assert.ErrorIs(l.t, run(noSecret), engine.ErrInvalid)
				assert.ErrorIs(l.t, run(l.job("refused", "true", "node.role==manager")), engine.ErrPrecondition)
				assert.ErrorIs(l.t, run(l.job(taken.Spec.Name, "true")), engine.ErrConflict)
				assert.ErrorIs(l.t, run(l.job("TAKEN", "true")), engine.ErrConflict)
			})
			assert.Zero(l.t, writes)
		},
	})
}

// versioned creates a service whose one replica on node 4 logs its version as it starts, and again as it ends.
func (l live) versioned(name, first string, adjust ...func(*swarm.ServiceSpec)) {
	script := fmt.Sprintf("log() { echo $1$(cat /version) >>/host/%s; }; %s trap 'sleep 1; log -; exit' TERM; log +; sleep 600 & wait", name, first)
	l.createWith(l.replicas(name, 1, script, "node.id=="+l.NodeID(4)), func(spec *swarm.ServiceSpec) {
		spec.UpdateConfig = &swarm.UpdateConfig{Monitor: time.Second}
		for _, change := range adjust {
			change(spec)
		}
	})
	l.awaitLog(name, 4, "+v1")
	l.awaitTasks(name, 1, swarm.TaskStateRunning)
}

func (l live) upgrade(name, image string) (engine.Service, error) {
	return engineAt(l.t, l.Host(1), engine.Config{}).Upgrade(l.t.Context(), name, image, engine.UpgradeOptions{Timeout: 3 * time.Minute})
}

func TestLiveUpgrade(t *testing.T) {
	l := openLive(t)
	l.resources([]string{"net"}, nil, nil)
	private := []labtest.Image{l.Private(l.NewImage()), l.Private(l.NewImage())}
	tests := map[string]func(live){
		"the way back": func(l live) {
			l.versioned("broken", "grep -q v2 /version && exit 3;", func(spec *swarm.ServiceSpec) {
				spec.TaskTemplate.RestartPolicy = &swarm.RestartPolicy{Delay: new(time.Second)}
			})
			_, err := l.upgrade("broken", l.V2.Tag)
			require.ErrorIs(l.t, err, engine.ErrFailed)
			assert.ErrorContains(l.t, err, "non-zero exit (3)")
			assert.ErrorContains(l.t, err, l.V1.Digest)
			require.NoError(l.t, second(l.upgrade("broken", l.V1.Digest)))
			assert.Equal(l.t, "+v1 -v1 +v1", l.log("broken", 4))
		},
		"the way back from half way": func(l live) {
			l.versioned("halfway", "")
			l.process(1, func(e *engine.Engine) { _, _ = e.Upgrade(l.t.Context(), "halfway", l.V2.Tag, engine.UpgradeOptions{}) })
			l.awaitLog("halfway", 4, "+v1 -v1")
			require.NoError(l.t, second(l.upgrade("halfway", l.V1.Tag)))
			assert.Equal(l.t, "+v1 -v1 +v1", l.log("halfway", 4))
		},
		"the way back from Docker's rollback": func(l live) {
			l.versioned("rolled", "")
			upgraded, err := l.upgrade("rolled", l.V2.Tag)
			require.NoError(l.t, err)
			require.NoError(l.t, second(l.Client(1).ServiceUpdate(l.t.Context(), upgraded.ID, client.ServiceUpdateOptions{
				Version: l.raw("rolled").Version, Spec: upgraded.Spec, Rollback: "previous",
			})))
			l.awaitLog("rolled", 4, "+v1 -v1 +v2 -v2")
			require.NoError(l.t, second(l.upgrade("rolled", l.V1.Tag)))
			assert.Equal(l.t, "+v1 -v1 +v2 -v2 +v1", l.log("rolled", 4))
		},
		"no restarts, and an old task of the new spec": func(l live) {
			l.versioned("once", "", func(spec *swarm.ServiceSpec) {
				spec.TaskTemplate.RestartPolicy = &swarm.RestartPolicy{Condition: swarm.RestartPolicyConditionNone}
			})
			l.change("once", func(spec *swarm.ServiceSpec) { spec.TaskTemplate.ContainerSpec.Image = l.V2.Digest })
			require.NoError(l.t, second(l.WaitRunning(l.t.Context(), "once", patiently)))
			require.NoError(l.t, second(l.upgrade("once", l.V1.Tag)))
			assert.Equal(l.t, "+v1 -v1 +v2 -v2 +v1", l.log("once", 4))
		},
		"at 0": func(l live) {
			l.versioned("off", "")
			l.change("off", func(spec *swarm.ServiceSpec) { spec.Mode.Replicated.Replicas = new(uint64) })
			service, err := l.upgrade("off", l.V2.Tag)
			require.NoError(l.t, err)
			assert.Equal(l.t, l.V2.Digest, service.Spec.TaskTemplate.ContainerSpec.Image)
			assert.Zero(l.t, *service.Spec.Mode.Replicated.Replicas)
			assert.Equal(l.t, "+v1 -v1", l.log("off", 4))
		},
		"a private image, and a job with one": func(l live) {
			e := engineAt(l.t, l.Host(1), engine.Config{Credentials: func(context.Context, string) (engine.Credentials, error) {
				return engine.Credentials{Username: l.Username, Password: contract.NewSecret(l.Password)}, nil
			}})
			l.versioned("private", "")
			require.NoError(l.t, second(e.Upgrade(l.t.Context(), "private", private[0].Tag, engine.UpgradeOptions{})))
			d := l.job("private-job", "true")
			d.Image, d.ImmutableImageReference = private[1].Tag, ""
			require.NoError(l.t, second(e.RunJob(l.t.Context(), l.TargetSet(1, 3), d, engine.RunJobOptions{})))
		},
		"no such image": func(l live) {
			l.versioned("typo", "")
			before := l.raw("typo")
			require.ErrorIs(l.t, second(l.upgrade("typo", l.V2.Tag+"-missing")), engine.ErrPrecondition)
			assert.Equal(l.t, before, l.raw("typo"))
		},
		"the same call twice at once": func(l live) {
			l.versioned("twins", "")
			ended := make(chan error, 2)
			for range 2 {
				go func() { ended <- second(l.upgrade("twins", l.V2.Tag)) }()
			}
			assert.NoError(l.t, errors.Join(<-ended, <-ended))
			assert.Equal(l.t, "+v1 -v1 +v2", l.log("twins", 4))
		},
	}
	everyCut(tests, "cut", 2, func(l live, name string, crash func(func(*engine.Engine))) {
		l.versioned(name, "", func(spec *swarm.ServiceSpec) {
			spec.TaskTemplate.Networks = []swarm.NetworkAttachmentConfig{{Target: "net"}}
			spec.EndpointSpec = &swarm.EndpointSpec{Ports: []swarm.PortConfig{{TargetPort: 80}}}
		})
		want := l.raw(name).Spec
		want.TaskTemplate.ContainerSpec.Image = l.V2.Digest
		upgrade := func(e *engine.Engine) {
			service, err := e.Upgrade(l.t.Context(), name, l.V2.Tag, engine.UpgradeOptions{})
			assert.NoError(l.t, err)
			assert.Equal(l.t, want, service.Spec)
		}
		crash(upgrade)
		l.process(0, upgrade)
		writes, _ := l.process(0, upgrade)
		assert.Zero(l.t, writes)
		assert.Equal(l.t, "+v1 -v1 +v2", l.log(name, 4))
	})
	l.sideBySide(tests)
}

// One outage serves all, since it takes a while: node 4 is cut off, the leader dies, and node 4 returns.
func TestLiveRolloutsThroughAnOutage(t *testing.T) {
	l := openLive(t)
	for _, name := range []string{"stopped", "undone", "refused"} {
		l.versioned(name, "")
	}
	leader := l.Leader()
	follower := leader%labtest.Managers + 1
	process := func() *engine.Engine { return engineAt(t, l.Host(follower), engine.Config{}) }
	set, finished := l.TargetSet(1, 4), l.logging("finished", "ran", "true")
	proof, err := l.runJob(set, finished)
	require.NoError(t, err)
	checkUnwatched := l.failUnwatched("unwatched", follower, follower%labtest.Managers+1)
	running := make(chan error, 1)
	go func() {
		running <- second(process().RunJob(t.Context(), l.TargetSet(1, follower), l.logging("running", "ran", gated), engine.RunJobOptions{}))
	}()
	l.awaitLog("running", follower, "ran")

	l.Link(4, false)
	stopped, err := l.Stop(t.Context(), "stopped", swarmspec.StopOptions{Timeout: time.Second})
	require.ErrorIs(t, err, engine.ErrTimeout)
	assert.EqualValues(t, 1, stopped.PreviousReplicas)
	_, err = l.upgrade("undone", l.V2.Tag)
	requireReason(t, err, l.NodeID(4), swarmspec.CauseNotStopped)
	undone := l.raw("undone").Spec
	assert.Equal(t, l.V1.Digest, undone.TaskTemplate.ContainerSpec.Image)
	assert.EqualValues(t, 1, *undone.Mode.Replicated.Replicas)
	before := l.raw("refused").Version
	require.ErrorIs(t, second(l.upgrade("refused", l.V2.Tag)), engine.ErrPrecondition)
	assert.Equal(t, before, l.raw("refused").Version)
	require.ErrorIs(t, second(l.runJob(set, l.job("new", "true"))), engine.ErrPrecondition)

	l.StopNode(leader)
	l.Await("the new leader to delete the task", func(ctx context.Context) error {
		tasks, err := l.Client(follower).TaskList(ctx, client.TaskListOptions{Filters: client.Filters{}.Add("service", "stopped")})
		if err == nil && len(tasks.Items) > 0 {
			return errors.New("it is still listed")
		}
		return err
	})
	_, err = process().Stop(t.Context(), "stopped", swarmspec.StopOptions{Timeout: 3 * time.Second})
	requireReason(t, err, l.NodeID(4), swarmspec.CauseNotStopped)
	require.Equal(t, "+v1", l.log("stopped", 4), "the refusal was right")
	l.touch("go", follower)
	require.NoError(t, <-running)
	assert.Equal(t, "ran", l.log("running", follower))

	l.StartNode(leader)
	l.Link(4, true)
	stopped, err = process().Stop(t.Context(), "stopped", swarmspec.StopOptions{Timeout: 3 * time.Minute})
	require.NoError(t, err)
	assert.Equal(t, "+v1 -v1", l.log("stopped", 4))
	assert.EqualValues(t, 1, stopped.PreviousReplicas)
	require.NoError(t, second(process().Upgrade(t.Context(), "undone", l.V2.Tag, engine.UpgradeOptions{})))
	assert.Regexp(t, `-v1 \+v2$`, l.log("undone", 4))
	assert.Equal(t, strings.Count(l.log("undone", 4), "+v1"), strings.Count(l.log("undone", 4), "-v1"))
	again, err := process().RunJob(t.Context(), set, finished, engine.RunJobOptions{})
	require.NoError(t, err)
	assert.Equal(t, proof, again)
	assert.Equal(t, "ran", l.log("finished", 4))
	checkUnwatched()
}
