package agentsuite

import (
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"runtime"
	"sync"
	"sync/atomic"
	"time"

	"github.com/swarmpact/swarmpact/conformance/internal/runner"
)

// startGate lets one copy of the agent per core be starting, so that a busy machine runs fewer checks
// side by side, and does not starve them. The first copy is alone, so that a command which compiles itself,
// such as "go run", does so once.
type startGate struct {
	places  chan struct{}
	longest time.Duration // that a copy other than the first keeps its place
	begun   atomic.Bool
}

func newStartGate(longest time.Duration) *startGate {
	g := &startGate{places: make(chan struct{}, runtime.GOMAXPROCS(0)), longest: longest}
	g.places <- struct{}{}
	return g
}

// enter waits for a place. Call leave, once or more, when the copy is heard or has ended.
func (g *startGate) enter() (leave func()) {
	<-g.places
	if !g.begun.Swap(true) {
		return sync.OnceFunc(func() {
			for range cap(g.places) {
				g.places <- struct{}{}
			}
		})
	}
	leave = sync.OnceFunc(func() { g.places <- struct{}{} })
	time.AfterFunc(g.longest, leave)
	return leave
}

// start runs the agent, and calls ended with the reason if it ends by itself. The function that it returns
// stops the agent, and returns the end of its output.
func (a Agent) start(settings Settings, timeout time.Duration, ended func(how string)) (stop func() string, err error) {
	ctx, cancel := context.WithCancel(context.Background())
	exited := make(chan struct{})
	watch := func(wait func() string) {
		defer close(exited)
		if how := wait(); ctx.Err() == nil {
			ended(how)
		}
	}
	if a.Run != nil {
		go watch(func() string { return fmt.Sprint("Run returned ", a.Run(ctx, settings)) })
		return func() string {
			cancel()
			select {
			case <-exited:
			case <-time.After(timeout): // a goroutine cannot be killed
				ended("Run did not return when its context ended")
			}
			return ""
		}, nil
	}

	process, err := runner.Start(a.Command, func(cmd *exec.Cmd) error {
		cmd.Env = append(os.Environ(), settings.environment()...)
		cmd.Stdout = io.MultiWriter(cmd.Stdout, settings.Output)
		cmd.Stderr = cmd.Stdout
		return nil
	})
	if err != nil {
		cancel()
		return nil, fmt.Errorf("cannot start the agent: %w", err)
	}
	go watch(func() string {
		<-process.Exited
		return process.Status()
	})
	return func() string {
		cancel()
		process.Kill()
		<-exited
		return process.Output()
	}, nil
}

func (s Settings) environment() []string {
	return []string{
		"SWARMPACT_URL=" + s.URL,
		"SWARMPACT_NODE_ID=" + s.NodeID,
		"SWARMPACT_NODE_TOKEN=" + s.Token.Reveal(),
		fmt.Sprint("SWARMPACT_OBSERVATION_INTERVAL_MS=", s.ObservationInterval.Milliseconds()),
		fmt.Sprint("SWARMPACT_SAMPLE_INTERVAL_MS=", s.SampleInterval.Milliseconds()),
		fmt.Sprint("SWARMPACT_REQUEST_TIMEOUT_MS=", s.RequestTimeout.Milliseconds()),
		fmt.Sprint("SWARMPACT_MAX_BACKOFF_MS=", s.MaxBackOff.Milliseconds()),
		"SWARMPACT_HANDLER_URL=" + s.HandlerURL,
		"PYTHONUNBUFFERED=1", // or what Python prints is lost when it is killed, a token included
	}
}
