package redistest

import (
	"bytes"
	"fmt"
	"os/exec"
	"runtime"
	"time"
)

const startTimeout = 30 * time.Second

// process is a running server.
type process struct {
	cmd    *exec.Cmd
	exited chan struct{}
}

// launch starts a server and waits until its log says that it is ready. Asking
// the port instead could reach another program that had taken it.
func launch(program string, args []string) (*process, error) {
	log := &startupLog{ready: make(chan struct{})}
	p := &process{cmd: exec.Command(program, args...), exited: make(chan struct{})}
	p.cmd.Stdout, p.cmd.Stderr = log, log
	p.cmd.WaitDelay = time.Second // a forked child may hold the log's pipe open
	dieWithParent(p.cmd)

	started := make(chan error)
	go func() {
		// Linux signals the child when the thread that started it ends, so
		// this goroutine keeps that thread for as long as the child runs.
		runtime.LockOSThread()
		defer runtime.UnlockOSThread()
		defer close(p.exited)
		err := p.cmd.Start()
		started <- err
		if err == nil {
			_ = p.cmd.Wait() // being killed is the usual end
		}
	}()
	if err := <-started; err != nil {
		return nil, err
	}

	select {
	case <-log.ready:
		return p, nil
	case <-p.exited:
		return nil, fmt.Errorf("%s exited at start:\n%s", program, log.text)
	case <-time.After(startTimeout):
		p.kill()
		return nil, fmt.Errorf("%s was not ready after %v:\n%s", program, startTimeout, log.text)
	}
}

func (p *process) kill() {
	_ = p.cmd.Process.Kill() // fails only if it has exited
	<-p.exited
}

// startupLog keeps a server's output up to the line that says it is ready.
type startupLog struct {
	text  []byte
	seen  bool
	ready chan struct{}
}

func (l *startupLog) Write(p []byte) (int, error) {
	if !l.seen {
		l.text = append(l.text, p...)
		if l.seen = bytes.Contains(l.text, []byte("Ready to accept connections")); l.seen {
			close(l.ready)
		}
	}
	return len(p), nil
}
