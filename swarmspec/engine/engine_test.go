package engine_test

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/moby/moby/api/pkg/authconfig"
	"github.com/moby/moby/api/types/registry"
	"github.com/moby/moby/api/types/swarm"
	"github.com/moby/moby/client"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/swarmpact/swarmpact/contract"
	"github.com/swarmpact/swarmpact/digest"
	"github.com/swarmpact/swarmpact/swarmspec"
	"github.com/swarmpact/swarmpact/swarmspec/engine"
	"github.com/swarmpact/swarmpact/validate"
)

func TestNewRefusesWrongSettings(t *testing.T) {
	_, err := engine.New(engine.Config{}, client.WithHost("no-scheme"))
	assert.ErrorIs(t, err, engine.ErrInvalid)
	_, err = engine.New(engine.Config{ObserveTimeout: -1})
	assert.ErrorContains(t, err, "ObserveTimeout")
	assert.ErrorIs(t, err, engine.ErrInvalid)
	_, err = engine.New(engine.Config{GenerationLabel: "example.com/generation"})
	assert.ErrorContains(t, err, "GenerationLabel")
}

func TestDockerFailureIsAnObservation(t *testing.T) {
	info, nodes := ok(capture(t, "four-nodes/leader.info")), ok(capture(t, "four-nodes/leader.nodes"))
	whole, err := replay(t, "1.41", engine.Config{}, routes{"GET /info": info, "GET /nodes": nodes}).Observe(t.Context())
	require.NoError(t, err)
	require.NotNil(t, whole.ManagerSnapshot)
	noSnapshot := contract.NewObservationV2Manager(whole.SwarmClusterID, whole.LocalSwarmNodeID, nil)
	failed := contract.NewObservationV2Unknown(contract.UnknownReasonQueryFailed)
	leaderless := ok(strings.ReplaceAll(capture(t, "four-nodes/leader.nodes"), `"Leader"`, `"Other"`))

	for name, c := range map[string]struct {
		routes routes
		want   contract.ObservationV2
	}{
		"info fails":     {routes{"GET /info": answer(500, `{"message":"x"}`)}, failed},
		"info is junk":   {routes{"GET /info": ok("<html>")}, failed},
		"info hangs":     {routes{"GET /info": hang}, failed},
		"no quorum":      {routes{"GET /info": ok(capture(t, "quorum-lost/1-manager.info"))}, failed},
		"nodes fail":     {routes{"GET /info": info, "GET /nodes": answer(500, capture(t, "quorum-lost/1-manager.nodes-500"))}, noSnapshot},
		"just demoted":   {routes{"GET /info": info, "GET /nodes": answer(503, capture(t, "four-nodes/worker.nodes-503"))}, noSnapshot},
		"nodes hang":     {routes{"GET /info": info, "GET /nodes": hang}, noSnapshot},
		"nodes are junk": {routes{"GET /info": info, "GET /nodes": ok("[{")}, noSnapshot},
		"nodes are odd":  {routes{"GET /info": info, "GET /nodes": ok("[]")}, noSnapshot},
		"no leader":      {routes{"GET /info": info, "GET /nodes": leaderless}, noSnapshot},
	} {
		synctest.Test(t, func(t *testing.T) {
			var log bytes.Buffer
			cfg := engine.Config{ObserveTimeout: time.Hour, Logger: slog.New(slog.NewTextHandler(&log, nil))}
			ctx, cancel := context.WithTimeout(t.Context(), 2*time.Second) // as an agent calls its source
			defer cancel()
			got, err := replay(t, "1.41", cfg, c.routes).Observe(ctx)
			require.NoError(t, err)
			assert.Equal(t, c.want, got, name)
			assert.Contains(t, log.String(), "incomplete", name)
		})
	}

	absent := engineAt(t, "unix://"+filepath.Join(t.TempDir(), "none"), engine.Config{})
	got, err := absent.Observe(t.Context())
	require.NoError(t, err)
	assert.Equal(t, contract.NewObservationV2Unknown(contract.UnknownReasonDockerUnavailable), got)
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	_, err = absent.Observe(ctx)
	assert.ErrorIs(t, err, context.Canceled)
}

func readySet(t *testing.T, acceptedAt time.Time) contract.TargetSet {
	at := contract.MillisOf(acceptedAt)
	set, err := digest.SealTargetSet(contract.NewReadyTargetSet("c", "s", 1, at, at.Add(time.Hour),
		[]contract.Target{{CloudlyNodeID: "a", SwarmClusterID: "s", SwarmNodeID: "n", NodeName: "n", Platform: "linux/amd64"}}))
	require.NoError(t, err)
	return set
}

func second[T any](_ T, err error) error { return err }

func TestEveryCallRefusesAnOldEngine(t *testing.T) {
	options := swarmspec.JobProofOptions{ExpectedImageReference: "app@" + sum, ExpectedArgs: []string{"x"}, ExpectedTargetNodeIDs: []string{"n"}}
	for _, version := range []string{"1.40", "1.39", "1.9"} {
		e, ctx := replay(t, version, engine.Config{}, nil), t.Context()
		for i, err := range []error{
			second(e.Observe(ctx)),
			second(e.Pull(ctx, "app")),
			second(e.Resolve(ctx, swarmspec.Descriptor{}, nil)),
			second(e.Create(ctx, swarmspec.Descriptor{}, engine.CreateOptions{})),
			second(e.Inspect(ctx, "a")),
			second(e.LabelTargets(ctx, readySet(t, time.Now()))),
			second(e.ProveJob(ctx, "a", options)),
			second(e.WaitJob(ctx, "a", options, engine.WaitOptions{})),
			second(e.Stop(ctx, "a", swarmspec.StopOptions{})),
			second(e.Pin(ctx, "a", swarmspec.PinOptions{ExpectedImageReference: "app", ImageReference: "app@" + sum})),
			second(e.Scale(ctx, "a", 1, engine.ScaleOptions{})),
			second(e.WaitRunning(ctx, "a", engine.WaitOptions{})),
			second(e.RunJob(ctx, readySet(t, time.Now()), installer, engine.RunJobOptions{})),
			second(e.Upgrade(ctx, "a", "app", engine.UpgradeOptions{})),
			e.WatchNodes(ctx, func() {}),
			e.CheckStopped(ctx, "a"),
			e.Remove(ctx, "a"),
		} {
			assert.ErrorIs(t, err, engine.ErrPrecondition, "call %d", i)
			assert.ErrorContains(t, err, "API "+version, "call %d", i)
		}
	}
}

func TestWrongArgumentsReachNoEngine(t *testing.T) {
	now := time.UnixMilli(1798189200000)
	e, ctx := replay(t, "1.41", engine.Config{Now: func() time.Time { return now }}, nil), t.Context()
	tampered := readySet(t, now)
	tampered.Targets[0].SwarmNodeID = "other"
	for want, err := range map[string]error{
		"not fresh":              second(e.LabelTargets(ctx, readySet(t, now.Add(-time.Hour)))),
		"unavailable: stale":     second(e.LabelTargets(ctx, contract.NewUnavailableTargetSet("c", 1, 0, contract.UnavailableReasonStale))),
		"$.targetSetDigest":      second(e.LabelTargets(ctx, tampered)),
		"image to pull":          second(e.Pull(ctx, "App")),
		"$.expectedArgs":         second(e.WaitJob(ctx, "a", swarmspec.JobProofOptions{}, engine.WaitOptions{})),
		"negative":               second(e.Stop(ctx, "a", swarmspec.StopOptions{PollInterval: -1})),
		"ExpectedImageReference": second(e.Pin(ctx, "a", swarmspec.PinOptions{ImageReference: "app@" + sum})),
		": ImageReference":       second(e.Pin(ctx, "a", swarmspec.PinOptions{ExpectedImageReference: "app", ImageReference: "app:2"})),
		"replicas must not":      second(e.Scale(ctx, "a", -1, engine.ScaleOptions{})),
		"not found":              e.Remove(ctx, "../nodes/x"),
	} {
		assert.ErrorContains(t, err, want)
	}
}

// capturedJob returns the first job of the captures, and the options that prove it.
func capturedJob(t *testing.T) (body string, options swarmspec.JobProofOptions) {
	body = capture(t, "job-succeeded/1-at-once.service")
	var service swarm.Service
	require.NoError(t, json.Unmarshal([]byte(body), &service))
	return body, swarmspec.NewJobProofOptions(service.Spec, 38, 0, []string{
		"9cesml855eounlzi1fodil5fo", "hfqs9cfv0o9gzldjrzphzh88r", "qh7kxcgbohq6lbtefbh0mbxm0", "ykyq9fbs0kbwrdx4wj193ccho",
	})
}

func TestBothInspectionsMustShowTheExpectedVersion(t *testing.T) {
	service, options := capturedJob(t)
	right, wrong := ok(service), ok(strings.Replace(service, `"Index": 38`, `"Index": 39`, 1))
	for _, inspections := range []http.HandlerFunc{inTurn(right, wrong), inTurn(wrong, right)} {
		e := replay(t, "1.41", engine.Config{}, routes{"GET /services/{id}": inspections, "GET /tasks": ok(capture(t, "job-succeeded/1-at-once.tasks"))})
		requireReason(t, second(e.ProveJob(t.Context(), "job-ok", options)), "", swarmspec.CauseVersion)
	}
}

func TestWaitSurvivesElectionsAndRestarts(t *testing.T) {
	synctest.Test(t, waitSurvivesElectionsAndRestarts)
}

func waitSurvivesElectionsAndRestarts(t *testing.T) {
	service, options := capturedJob(t)
	noLeader, pending := answer(500, capture(t, "quorum-lost/1-manager.nodes-500")), ok(capture(t, "job-succeeded/0-just-created.tasks"))
	wait := func(ctx context.Context, timeout time.Duration, tasks ...http.HandlerFunc) error {
		e := replay(t, "1.41", engine.Config{}, routes{"GET /services/{id}": inTurn(noLeader, ok(service)), "GET /tasks": inTurn(tasks...), "GET /nodes": ok(capture(t, "four-nodes/leader.nodes"))})
		return second(e.WaitJob(ctx, "job-ok", options, engine.WaitOptions{Timeout: timeout, PollInterval: 500 * time.Millisecond}))
	}
	assert.NoError(t, wait(t.Context(), 0, pending, noLeader, ok(capture(t, "job-succeeded/1-at-once.tasks"))))
	assert.ErrorIs(t, wait(t.Context(), 0, pending, answer(404, capture(t, "errors/tasks-of-missing-service-404"))), engine.ErrNotFound)
	assert.ErrorIs(t, wait(t.Context(), 0, answer(503, capture(t, "four-nodes/worker.nodes-503"))), engine.ErrPrecondition)
	for _, text := range []string{`Use \"docker swarm init\"`, "Worker nodes can't be used", "Manager is being prepared"} {
		restarting := answer(503, `{"message":"This node is not a swarm manager. `+text+`"}`)
		assert.NoError(t, wait(t.Context(), 0, pending, restarting, restarting, ok(capture(t, "job-succeeded/1-at-once.tasks"))), text)
	}
	left := answer(503, capture(t, "not-in-swarm/engine.nodes-503"))
	err := wait(t.Context(), 0, pending, left)
	assert.ErrorIs(t, err, engine.ErrPrecondition)
	assert.NotErrorIs(t, err, engine.ErrTimeout, "an engine that has left the swarm for good")
	began := time.Now()
	_, err = replay(t, "1.41", engine.Config{}, routes{"GET /services/{id}": left}).WaitJob(t.Context(), "job-ok", options, engine.WaitOptions{})
	assert.ErrorIs(t, err, engine.ErrPrecondition)
	assert.Zero(t, time.Since(began), "an engine that never was a manager")

	err = wait(t.Context(), 2*time.Second, pending, noLeader, hang)
	assert.ErrorIs(t, err, engine.ErrTimeout)
	assert.ErrorContains(t, err, "does not have a leader")
	requireReason(t, err, options.ExpectedTargetNodeIDs[0], swarmspec.CauseUnfinished)

	ctx, cancel := context.WithCancel(t.Context())
	err = wait(ctx, 0, func(http.ResponseWriter, *http.Request) { cancel() })
	assert.ErrorIs(t, err, context.Canceled)
	assert.NotErrorIs(t, err, engine.ErrTimeout)
}

func TestARefusalSaysWhenTheNodeIsTheCause(t *testing.T) {
	service, options := capturedJob(t)
	ids := options.ExpectedTargetNodeIDs
	options.ExpectedTargetNodeIDs = append(ids, "paused")
	_, err := replay(t, "1.41", engine.Config{}, routes{
		"GET /services/{id}": ok(service),
		"GET /tasks":         ok(strings.ReplaceAll(capture(t, "job-succeeded/1-at-once.tasks"), `"State": "complete"`, `"State": "running"`)),
		"GET /nodes": ok(fmt.Sprintf(`[{"ID":%q,"Status":{"State":"down"}},{"ID":%q,"Status":{"State":"ready"}},
			{"ID":"paused","Status":{"State":"ready"},"Spec":{"Availability":"pause"}}]`, ids[0], ids[1])),
	}).ProveJob(t.Context(), "job-ok", options)
	require.ErrorIs(t, err, engine.ErrPending)
	assert.Regexp(t, ids[0]+".*: its node is down; the task was last listed as running", err)
	assert.Regexp(t, ids[1]+".*: is still running", err)
	assert.Regexp(t, ids[2]+".*: its node is not in the swarm", err)
	assert.ErrorContains(t, err, "node paused: has no task yet, and its availability is pause")
}

func TestUpdateThatWouldDropAMemberIsRefused(t *testing.T) {
	future := strings.Replace(capture(t, "full-service/running.service"), `"Target": "/m"`, `"Target": "/m", "Empty": {"Off": false}, "Future": {"On": true}`, 1)
	var service swarm.Service
	require.NoError(t, json.Unmarshal([]byte(future), &service))
	newer := routes{"GET /services/{id}": ok(future), "GET /tasks": ok("[]")}.mux(t, "1.999", client.MaxAPIVersion)
	_, err := newEngine(t, clientOf(t, newer), engine.Config{}).Stop(t.Context(), service.ID, swarmspec.StopOptions{})
	assert.ErrorIs(t, err, engine.ErrPrecondition)
	assert.ErrorContains(t, err, "Spec.TaskTemplate.ContainerSpec.Mounts[2].Future.On")
}

func TestPinReadsItsResultBack(t *testing.T) {
	before := capture(t, "scaled-to-zero/stopped.service")
	var service swarm.Service
	require.NoError(t, json.Unmarshal([]byte(before), &service))
	old := service.Spec.TaskTemplate.ContainerSpec.Image
	pinned := strings.ReplaceAll(before, old, "app@"+sum) // as the client shortens it
	for after, want := range map[string]error{
		pinned: nil,
		before: engine.ErrConflict,
		strings.ReplaceAll(pinned, `"Replicas": 0`, `"Replicas": 1`): engine.ErrConflict,
	} {
		e := replay(t, "1.41", engine.Config{}, routes{
			"GET /services/{id}": inTurn(ok(before), ok(before), ok(after)), "GET /tasks": ok("[]"), "POST /services/{id}/update": ok("{}"),
		})
		_, err := e.Pin(t.Context(), service.ID, swarmspec.PinOptions{ExpectedImageReference: old, ImageReference: "docker.io/library/app@" + sum})
		assert.ErrorIs(t, err, want)
	}
}

func TestPinSendsNoLoginToAnotherRegistry(t *testing.T) {
	login := registry.AuthConfig{Username: "me", ServerAddress: "known.test"}
	cfg := engine.Config{Credentials: func(_ context.Context, host string) (engine.Credentials, error) {
		if host != login.ServerAddress {
			return engine.Credentials{}, nil
		}
		return engine.Credentials{Username: login.Username}, nil
	}}
	for host, want := range map[string]*registry.AuthConfig{
		"old.test":   nil, // without the header, the daemon keeps the stored login
		"other.test": {},
		"known.test": &login,
	} {
		var sent *registry.AuthConfig
		_, err := replay(t, "1.41", cfg, routes{
			"GET /services/web": ok(`{"ID":"web","Spec":{"Mode":{"Replicated":{"Replicas":0}},"TaskTemplate":{"ContainerSpec":{"Image":"old.test/app:1"}}}}`),
			"GET /tasks":        ok("[]"),
			"POST /services/web/update": func(w http.ResponseWriter, r *http.Request) {
				if header := r.Header.Get(registry.AuthHeader); header != "" {
					var err error
					sent, err = authconfig.Decode(header)
					assert.NoError(t, err)
				}
				answer(400, `{"message":"it was sent"}`)(w, r)
			},
		}).Pin(t.Context(), "web", swarmspec.PinOptions{ExpectedImageReference: "old.test/app:1", ImageReference: host + "/app@" + sum})
		require.ErrorContains(t, err, "it was sent")
		assert.Equal(t, want, sent, host)
	}
}

func TestCreateKeepsTheIDWhenTheVersionDoesNotSettle(t *testing.T) {
	synctest.Test(t, createKeepsTheID)
}

func createKeepsTheID(t *testing.T) {
	const network = `{"Name":"net","Scope":"swarm","Id":"%s","Created":"2026-01-0%dT00:00:00Z"}`
	d := swarmspec.Descriptor{Name: "web", Image: "docker.io/library/app:1", Networks: []string{"net"}}
	for inspected, want := range map[string]error{
		`{"ID":"id","Spec":{"Name":"web","TaskTemplate":{"Networks":[{"Target":"new"}]}}}`: engine.ErrTimeout,
		`{"ID":"id","PreviousSpec":{}}`: engine.ErrConflict,
	} {
		e := replay(t, "1.41", engine.Config{}, routes{
			"GET /images/docker.io/library/app:1/json": ok(`{"RepoTags":["app:1"]}`),
			"GET /networks":         ok(fmt.Sprintf("["+network+","+network+"]", "new", 2, "removed", 1)),
			"POST /services/create": answer(201, `{"ID":"id"}`),
			"GET /services/id":      ok(inspected),
		})
		service, err := e.Create(t.Context(), d, engine.CreateOptions{Timeout: 100 * time.Millisecond})
		assert.ErrorIs(t, err, want)
		assert.Equal(t, "id", service.ID)
		assert.Equal(t, "new", service.Spec.TaskTemplate.Networks[0].Target)
		assert.Equal(t, d.Image, service.Spec.TaskTemplate.ContainerSpec.Image, "the caller's spelling")
	}

	_, err := replay(t, "1.41", engine.Config{}, nil).Create(t.Context(), swarmspec.Descriptor{}, engine.CreateOptions{})
	_, isProblems := errors.AsType[validate.Problems](err)
	assert.True(t, isProblems, "%v", err)
}

func TestPullKeepsTheDigestThatWasServed(t *testing.T) {
	other := strings.ReplaceAll(sum, "aa", "bb")
	login := engine.Credentials{Username: "me", Password: contract.NewSecret("hunter2")}
	pull := func(stream string) (engine.Image, error) {
		cfg := engine.Config{Credentials: func(_ context.Context, host string) (engine.Credentials, error) {
			assert.Equal(t, "docker.io", host)
			return login, nil
		}}
		return replay(t, "1.41", cfg, routes{
			"POST /images/create": func(w http.ResponseWriter, r *http.Request) {
				auth, err := authconfig.Decode(r.Header.Get(registry.AuthHeader))
				assert.NoError(t, err)
				assert.Equal(t, &registry.AuthConfig{Username: "me", Password: "hunter2", ServerAddress: "https://index.docker.io/v1/"}, auth)
				fmt.Fprint(w, stream)
			},
			"GET /images/docker.io/library/app:latest/json": ok(`{"RepoDigests":["mirror.test/app@` + sum + `","app@` + other + `","app@` + sum + `"]}`),
		}).Pull(t.Context(), "app")
	}

	image, err := pull(`{"status":"Pulling"}{"status":"Digest: ` + sum + `"}`)
	require.NoError(t, err)
	assert.Equal(t, "app@"+sum, image.DigestReference)
	assert.Equal(t, "app", image.Evidence.PulledReference)
	_, err = pull(`{"status":"Pulling"}{"errorDetail":{"message":"no space left"}}`)
	assert.ErrorContains(t, err, "no space left")
	_, err = pull(`{"status":"Digest: ` + strings.ReplaceAll(sum, "aa", "cc") + `"}`)
	assert.ErrorIs(t, err, engine.ErrConflict, "the tag was moved meanwhile")

	var shown bytes.Buffer
	slog.New(slog.NewJSONHandler(&shown, nil)).Info(fmt.Sprintf("%+v %#v", login, login), "login", login)
	assert.NotContains(t, shown.String(), "hunter2")
}
