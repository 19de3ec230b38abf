//go:build unix

package redisstore_test

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/swarmpact/swarmpact/contract"
	"github.com/swarmpact/swarmpact/internal/testutil/redistest"
	"github.com/swarmpact/swarmpact/protocol/controller"
	"github.com/swarmpact/swarmpact/protocol/controller/controllertest"
	"github.com/swarmpact/swarmpact/validate"
)

const redisVariable = "CRASH_TEST_REDIS"

func crashFleet() *controllertest.Fleet {
	return controllertest.NewFleet(controllertest.FleetConfig{Managers: 3, Workers: 9})
}

// actAsController serves on the listener that it inherited, until it is killed or its parent ends.
func actAsController(t *testing.T, redisAddr string) {
	listener, err := net.FileListener(os.NewFile(3, "listener"))
	require.NoError(t, err)
	store := newStore(t, redis.NewClient(&redis.Options{Addr: redisAddr, DialerRetries: 1}), "")
	c, err := controller.New(controller.Config{Store: store})
	require.NoError(t, err)
	handler, err := controller.NewHandler(c, controller.HandlerConfig{Authenticator: crashFleet().Tokens()})
	require.NoError(t, err)
	go func() { _ = http.Serve(listener, handler) }()
	_, _ = io.ReadAll(os.Stdin)
}

// startController returns a function that ends the process with SIGKILL.
func startController(t *testing.T, listener *os.File, redisAddr string) (kill func()) {
	process := exec.Command(os.Args[0], "-test.run=^TestReceiptsSurviveCrashes$")
	process.Env, process.ExtraFiles = append(os.Environ(), redisVariable+"="+redisAddr), []*os.File{listener}
	_, err := process.StdinPipe()
	require.NoError(t, err)
	require.NoError(t, process.Start())
	kill = sync.OnceFunc(func() {
		_ = process.Process.Kill()
		_ = process.Wait()
	})
	t.Cleanup(kill)
	return kill
}

// loadAgent reports as fast as it can. After any failure it first asks for its last receipt again.
type loadAgent struct {
	*controllertest.Node
	t       *testing.T
	client  *http.Client
	url     string
	outages *atomic.Int64 // counts their starts and ends, so it is odd while Redis is down

	accepted, unavailable, rechecked atomic.Int64
}

func (a *loadAgent) post(ctx context.Context, body []byte) (status int, reply []byte, err error) {
	request, _ := http.NewRequestWithContext(ctx, http.MethodPost, a.url, bytes.NewReader(body))
	response, err := a.client.Do(request)
	if err != nil {
		return 0, nil, err
	}
	defer response.Body.Close()
	reply, err = io.ReadAll(response.Body)
	return response.StatusCode, reply, err
}

// send returns the receipt, if there was one.
func (a *loadAgent) send(ctx context.Context, o contract.ObservationV2) (contract.ObservationV2Response, bool) {
	phase := a.outages.Load()
	status, reply, err := a.post(ctx, a.Body(o))
	if status == http.StatusServiceUnavailable && err == nil {
		assert.JSONEq(a.t, `{"error":"unavailable"}`, string(reply))
		a.unavailable.Add(1)
	} else if err == nil {
		assert.False(a.t, phase%2 == 1 && a.outages.Load() == phase, "status %d while Redis was down", status)
		receipt, err := validate.ParseReceipt(reply, contract.ObservationV2Request{NodeID: a.NodeID, NodeToken: a.Token.Wire(), Observation: o})
		return receipt, assert.NoError(a.t, err, "status %d", status)
	}
	time.Sleep(10 * time.Millisecond)
	return contract.ObservationV2Response{}, false
}

func (a *loadAgent) run(ctx context.Context) {
	var last contract.ObservationV2
	var held contract.ObservationV2Response
	start, doubt := contract.MillisOf(time.Now()), false
	for ctx.Err() == nil && !a.t.Failed() {
		if doubt {
			again, answered := a.send(ctx, last)
			if doubt = !answered; answered {
				if again.Code != contract.RejectionCodeSequenceStale { // stale if the unanswered one got in
					assert.Equal(a.t, held, again)
				}
				a.rechecked.Add(1)
			}
			continue
		}
		sequence := last.ObservationSequence + 1
		next, _ := a.Observe(ctx)
		if !next.ControlAvailable && sequence%4 == 0 { // keeps the generation rising
			next = contract.NewObservationV2NotMember()
		}
		next = next.Stamped("session", sequence, start+contract.Millis(sequence))
		receipt, answered := a.send(ctx, next)
		if doubt = !answered && sequence > 1; !answered {
			continue
		}
		assert.Equal(a.t, contract.ReceiptStateAccepted, receipt.State, receipt.Code)
		assert.GreaterOrEqual(a.t, receipt.TargetGenerationAtAcceptance, held.TargetGenerationAtAcceptance)
		last, held = next, receipt
		a.accepted.Add(1)
	}
}

func TestReceiptsSurviveCrashes(t *testing.T) {
	if addr := os.Getenv(redisVariable); addr != "" {
		actAsController(t, addr)
		return
	}
	t.Parallel()
	server := redistest.Start(t, "--appendonly", "yes", "--appendfsync", "always")
	listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	require.NoError(t, err)
	defer listener.Close()
	socket, err := listener.File()
	require.NoError(t, err)
	defer socket.Close()
	killController := startController(t, socket, server.Addr())

	ctx, stop := context.WithCancel(t.Context())
	var group sync.WaitGroup
	defer group.Wait()
	defer stop()
	var outages atomic.Int64
	var agents []*loadAgent
	for _, n := range crashFleet().Nodes() {
		a := &loadAgent{Node: n, t: t, outages: &outages, client: &http.Client{Transport: &http.Transport{}},
			url: fmt.Sprint("http://", listener.Addr(), contract.ObservationV2Endpoint)}
		agents = append(agents, a)
		group.Go(func() { a.run(ctx) })
	}
	everyAgent := func(what string, more int64, count func(*loadAgent) *atomic.Int64) {
		t.Helper()
		var goals []int64
		for _, a := range agents {
			goals = append(goals, count(a).Load()+more)
		}
		for i, a := range agents {
			require.Eventually(t, func() bool { return count(a).Load() >= goals[i] || t.Failed() }, time.Minute, time.Millisecond, what)
		}
	}
	accepted := func(a *loadAgent) *atomic.Int64 { return &a.accepted }

	everyAgent("is accepted", 10, accepted)
	for _, crash := range []struct{ redis, controller bool }{{true, false}, {false, true}, {true, true}} {
		if crash.redis {
			server.Kill()
			outages.Add(1)
		}
		if crash.controller {
			killController()
			killController = startController(t, socket, server.Addr())
		}
		if crash.redis {
			everyAgent("gets 503", 2, func(a *loadAgent) *atomic.Int64 { return &a.unavailable })
			outages.Add(1)
			server.Restart()
		}
		everyAgent("is accepted again", 10, accepted)
	}
	for _, a := range agents {
		require.GreaterOrEqual(t, a.rechecked.Load(), int64(2))
	}
}
