package agentsuite

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"log"
	"net/http"
	"sync/atomic"
	"time"

	"github.com/swarmpact/swarmpact/conformance/internal/endpoint"
	"github.com/swarmpact/swarmpact/conformance/internal/runner"
	"github.com/swarmpact/swarmpact/conformance/internal/transcript"
	"github.com/swarmpact/swarmpact/contract"
)

const (
	interval     = 100 * time.Millisecond // of a loop that a check waits for
	idleInterval = time.Second            // of any other

	// longTimeout outlasts a run, so that no agent on a busy machine gives up on a reply which a check sent.
	longTimeout = time.Minute
)

// harness is the controller and the agent of one check. A method that finds a fault ends the check.
type harness struct {
	check
	agent    Agent
	timeout  time.Duration
	settings Settings            // a check may change them before it first waits for the agent,
	respell  func([]byte) []byte // and may set this to rewrite every healthy answer

	// ctx ends with the check. Its cause is the failure, when the server or the agent's watcher found one.
	ctx   context.Context
	abort context.CancelCauseFunc

	log       transcript.Transcript
	calls     chan *call    // the requests to the scripted endpoint
	progress  chan struct{} // signals any other request
	heard     atomic.Bool
	onHeard   func()
	server    *http.Server
	stopAgent func() (output string) // nil until the agent is started

	token                 token
	actions               actionTable
	observations, samples pulse
	reports               []contract.ObservationV2 // those that the check has seen
	played                string                   // the last outcome that it played
}

// runCheck runs one check, and returns its outcome.
func runCheck(ctx context.Context, agent Agent, c check, timeout time.Duration, onHeard func()) error {
	secret := rand.Text()
	s := &harness{check: c, agent: agent, timeout: timeout, onHeard: onHeard, calls: make(chan *call), progress: make(chan struct{}, 1), settings: Settings{
		NodeID: "conform-node", Token: contract.NewSecret(secret),
		ObservationInterval: idleInterval, SampleInterval: interval, RequestTimeout: longTimeout, MaxBackOff: 2 * interval,
	}}
	if c.scripted == endpoint.ObservationV2 {
		s.settings.ObservationInterval, s.settings.SampleInterval = interval, idleInterval
	}
	s.log.Hide(transcript.NewToken(secret))
	s.ctx, s.abort = context.WithCancelCause(ctx)
	defer s.abort(nil)
	s.token, s.settings.Output = token(secret), &outputWatcher{token: token(secret), abort: s.abort}

	outcome := transcript.Catch(func() { c.run(s) })
	output := s.stop()
	if _, unsupported := errors.AsType[runner.Unsupported](outcome); s.ctx.Err() != nil && (outcome == nil || unsupported) {
		outcome = context.Cause(s.ctx)
	}
	_, unsupported := errors.AsType[runner.Unsupported](outcome)
	if _, aborted := errors.AsType[runner.Abort](outcome); outcome == nil || unsupported || aborted {
		return outcome
	}
	message := outcome.Error()
	if s.played != "" {
		message = "after " + s.played + ": " + message
	}
	if output != "" {
		message += "\nthe agent's output ends:\n" + runner.Indent(output)
	}
	if !s.heard.Load() {
		return runner.Broke(s.log.Report(message))
	}
	return s.log.Report(message)
}

// start opens a server and starts the agent.
func (s *harness) start() {
	listener, err := s.agent.Listen()
	if err == nil {
		earlier := &history{recent: map[endpoint.Endpoint][]*call{}}
		serve := func(w http.ResponseWriter, r *http.Request) { s.serve(w, r, earlier) }
		s.server = &http.Server{Handler: http.HandlerFunc(serve), ReadHeaderTimeout: longTimeout, ErrorLog: log.New(io.Discard, "", 0)}
		s.settings.URL = "http://" + listener.Addr().String()
		s.settings.HandlerURL = s.settings.URL + handlerPath
		go func(server *http.Server) { _ = server.Serve(listener) }(s.server) // it ends with Close
		s.stopAgent, err = s.agent.start(s.settings, s.timeout, func(how string) {
			s.abort(fmt.Errorf("the agent must run until it is stopped (%s)", how))
		})
	}
	if err != nil {
		transcript.Stop(runner.Abort{Cause: err})
	}
}

// stop ends the agent and its server, and returns the end of the agent's output.
func (s *harness) stop() (output string) {
	if s.server != nil {
		defer s.server.Close()
	}
	if s.stopAgent != nil {
		output = s.stopAgent()
	}
	s.server, s.stopAgent = nil, nil
	return output
}

func (s *harness) failf(format string, args ...any) { transcript.Stop(fmt.Errorf(format, args...)) }

// await returns the next request to the scripted endpoint, or nil once done reports true. What says what is
// expected, for a failure at the deadline.
func (s *harness) await(deadline time.Time, what string, done func() bool) *call {
	if s.stopAgent == nil {
		s.start()
	}
	for late := time.After(time.Until(deadline)); done == nil || !done(); {
		select {
		case c := <-s.calls:
			return c
		case <-s.progress:
		case <-late:
			s.failf("want %s, and it did not come within %v", what, s.timeout)
		case <-s.ctx.Done():
			transcript.Stop(context.Cause(s.ctx))
		}
	}
	return nil
}

func (s *harness) deadline() time.Time { return time.Now().Add(s.timeout) }

// next returns the next request to the scripted endpoint.
func (s *harness) next(what string) *call { return s.await(s.deadline(), what, nil) }

// impatient reports whether the agent may have given up on an answer that a check sent.
func (s *harness) impatient() bool { return s.settings.RequestTimeout < longTimeout }
