package runner

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"sync"
	"time"
)

const (
	maxReply = 32 << 20
	grace    = 2 * time.Second // for an adapter that is about to exit
)

// process is one run of an adapter.
type process struct {
	cmd    *exec.Cmd
	stdin  io.WriteCloser
	stderr tail

	lines   chan []byte   // its standard output; closed at the end of that
	readErr error         // why lines was closed
	exited  chan struct{} // closed once it has been waited for
	ignored chan struct{} // closed when nobody reads lines any more
	killed  sync.Once
}

func start(command []string) (*process, error) {
	p := &process{
		cmd:     exec.Command(command[0], command[1:]...),
		lines:   make(chan []byte),
		exited:  make(chan struct{}),
		ignored: make(chan struct{}),
	}
	stdout, output := io.Pipe()
	p.cmd.Stdout, p.cmd.Stderr, p.cmd.WaitDelay = output, &p.stderr, grace
	ownGroup(p.cmd)
	var err error
	if p.stdin, err = p.cmd.StdinPipe(); err != nil {
		return nil, err
	}
	if err := p.cmd.Start(); err != nil {
		return nil, err
	}
	go p.read(stdout)
	go func() {
		_ = p.cmd.Wait() // ProcessState tells how it ended
		close(p.exited)
		output.Close()
	}()
	return p, nil
}

func (p *process) read(stdout io.ReadCloser) {
	defer close(p.lines)
	defer stdout.Close()
	lines := bufio.NewScanner(stdout)
	lines.Buffer(nil, maxReply)
	for lines.Scan() {
		line := bytes.TrimSpace(bytes.TrimPrefix(lines.Bytes(), []byte("\ufeff")))
		if len(line) == 0 {
			continue
		}
		select {
		case p.lines <- bytes.Clone(line):
		case <-p.ignored:
			return
		}
	}
	p.readErr = lines.Err()
}

// ask returns the reply to one request, a JSON object. After an error the process has been ended, since
// its replies can no longer be matched with requests.
func (p *process) ask(ctx context.Context, request []byte, timeout time.Duration) ([]byte, error) {
	// An adapter that does not read must not block the run. A failed write shows as a missing reply.
	go func() { _, _ = p.stdin.Write(append(request, '\n')) }()

	select {
	case line, ok := <-p.lines:
		switch {
		case ok && line[0] == '{' && json.Valid(line):
			return line, nil
		case ok:
			return nil, p.fail("the adapter printed a line that is not a JSON object: %q\n"+
				"Each reply is one line; anything else belongs on standard error.", excerpt(line, 200))
		case errors.Is(p.readErr, bufio.ErrTooLong):
			return nil, p.fail("the adapter printed over %d MiB without a line break", maxReply>>20)
		}
		<-p.exited
		return nil, p.fail("the adapter ended without a reply (%v)", p.cmd.ProcessState)
	case <-time.After(timeout):
		return nil, p.fail("the adapter gave no reply within %v\n"+
			"It must end each reply with a line break, and flush it before it reads on.", timeout)
	case <-ctx.Done():
		return nil, p.fail("interrupted")
	}
}

// finish closes the adapter's input, and fails if it has more to say.
func (p *process) finish(timeout time.Duration) error {
	if p == nil {
		return nil
	}
	p.stdin.Close()
	select {
	case line, ok := <-p.lines:
		if ok {
			return p.fail("the adapter printed a line that answers no request: %q", excerpt(line, 200))
		}
	case <-time.After(min(timeout, grace)):
	}
	p.kill()
	return nil
}

// fail ends the process, and returns the message with the end of its standard error.
func (p *process) fail(format string, args ...any) error {
	p.kill()
	message := fmt.Sprintf(format, args...)
	if last := bytes.TrimSpace(p.stderr); len(last) > 0 {
		message += "\nits standard error ends:\n" + indent(excerpt(last, len(last)))
	}
	return errors.New(message)
}

func (p *process) kill() {
	if p == nil {
		return
	}
	p.killed.Do(func() {
		close(p.ignored)
		killGroup(p.cmd)
		<-p.exited
	})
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
