package agentsuite

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"sync/atomic"
	"time"

	"github.com/swarmpact/swarmpact/conformance/internal/runner"
	"github.com/swarmpact/swarmpact/conformance/internal/transcript"
	"github.com/swarmpact/swarmpact/contract"
)

// harness is the controller and the agent of one check. A method that finds a fault ends the check.
type harness struct {
	check
	agent    Agent
	timeout  time.Duration
	settings Settings // a check may change them before it first waits for the agent

	// ctx ends with the check. Its cause is the failure, when the server or the agent's watcher found one.
	ctx   context.Context
	abort context.CancelCauseFunc

	log       transcript.Transcript
	calls     chan *call // the requests to the scripted endpoint
	heard     atomic.Bool
	actions   actionTable
	server    *http.Server
	stopAgent func() (output string) // nil until the agent is started
}

// runCheck runs one check, and returns its outcome.
func runCheck(ctx context.Context, agent Agent, c check, timeout time.Duration) error {
	s := &harness{check: c, agent: agent, timeout: timeout, calls: make(chan *call), settings: Settings{
		NodeID: "conform-node", Token: contract.NewSecret(rand.Text()),
		ObservationInterval: interval, SampleInterval: interval, RequestTimeout: requestTimeout,
	}}
	s.log.Hide(transcript.NewToken(s.settings.Token.Reveal()))
	s.ctx, s.abort = context.WithCancelCause(ctx)
	defer s.abort(nil)

	outcome := transcript.Catch(func() { c.run(s) })
	output := s.stop()
	if outcome == nil {
		outcome = context.Cause(s.ctx)
	}
	_, unsupported := errors.AsType[runner.Unsupported](outcome)
	if _, aborted := errors.AsType[runner.Abort](outcome); outcome == nil || unsupported || aborted {
		return outcome
	}
	message := outcome.Error()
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
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err == nil {
		s.server = &http.Server{Handler: s, ReadHeaderTimeout: s.timeout, ErrorLog: log.New(io.Discard, "", 0)}
		go func(server *http.Server) { _ = server.Serve(listener) }(s.server) // it ends with Close
		s.settings.URL = "http://" + listener.Addr().String()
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

// within returns the next request to the scripted endpoint, or nil if none comes before the deadline.
func (s *harness) within(deadline time.Time) *call {
	if s.stopAgent == nil {
		s.start()
	}
	select {
	case c := <-s.calls:
		return c
	case <-time.After(time.Until(deadline)):
		return nil
	case <-s.ctx.Done():
		transcript.Stop(context.Cause(s.ctx))
		return nil
	}
}

// next returns the next request to the scripted endpoint. What says what is expected, for a failure.
func (s *harness) next(what string) *call { return s.nextBy(time.Now().Add(s.timeout), what) }

func (s *harness) nextBy(deadline time.Time, what string) *call {
	c := s.within(deadline)
	if c == nil {
		s.failf("want %s, and it did not come within %v", what, s.timeout)
	}
	return c
}
