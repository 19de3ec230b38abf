package runner

import (
	"errors"
	"os/exec"
	"strings"
	"sync"
	"time"
)

// grace is how long to wait for a program that is about to exit.
const grace = 2 * time.Second

// Process is a running program under test.
type Process struct {
	// Exited is closed once the program has ended and its output has been read.
	Exited chan struct{}

	cmd    *exec.Cmd
	output tail
	killed sync.Once
}

// Start runs a command, after prepare has set its input, output or environment. The process keeps the end
// of the standard error, and of the standard output unless prepare redirects it.
func Start(command []string, prepare func(*exec.Cmd) error) (*Process, error) {
	if len(command) == 0 {
		return nil, errors.New("the command is empty")
	}
	p := &Process{cmd: exec.Command(command[0], command[1:]...), Exited: make(chan struct{})}
	p.cmd.Stdout, p.cmd.Stderr, p.cmd.WaitDelay = &p.output, &p.output, grace
	ownGroup(p.cmd)
	if err := prepare(p.cmd); err != nil {
		return nil, err
	}
	if err := p.cmd.Start(); err != nil {
		return nil, err
	}
	go func() {
		_ = p.cmd.Wait() // ProcessState tells how it ended
		close(p.Exited)
	}()
	return p, nil
}

// Kill ends the program and its children, and waits for that.
func (p *Process) Kill() {
	p.killed.Do(func() { killGroup(p.cmd) })
	<-p.Exited
}

// Status says how the program ended, such as "exit status 3". Call it after Exited is closed.
func (p *Process) Status() string { return p.cmd.ProcessState.String() }

// Output returns the end of what the program printed. Call it after Exited is closed.
func (p *Process) Output() string {
	return strings.ToValidUTF8(strings.TrimSpace(string(p.output)), "\ufffd")
}

// tail keeps the end of what is written to it.
type tail []byte

func (t *tail) Write(data []byte) (int, error) {
	const keep = 2000
	*t = append(*t, data...)
	if extra := len(*t) - keep; extra > 0 {
		*t = (*t)[:copy(*t, (*t)[extra:])]
	}
	return len(data), nil
}
