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
	"time"
)

const maxReply = 32 << 20

// adapter is one run of an adapter program.
type adapter struct {
	process *Process
	stdin   io.WriteCloser

	lines   chan []byte // its standard output; closed at the end of that
	readErr error       // why lines was closed

	stopReading context.CancelFunc
}

func startAdapter(command []string) (*adapter, error) {
	a := &adapter{lines: make(chan []byte)}
	stdout, output := io.Pipe()
	var err error
	a.process, err = Start(command, func(cmd *exec.Cmd) (err error) {
		cmd.Stdout = output
		a.stdin, err = cmd.StdinPipe()
		return err
	})
	if err != nil {
		return nil, err
	}
	var reading context.Context
	reading, a.stopReading = context.WithCancel(context.Background())
	go a.read(reading, stdout)
	go func() {
		<-a.process.Exited
		output.Close()
	}()
	return a, nil
}

func (a *adapter) read(ctx context.Context, stdout io.ReadCloser) {
	defer close(a.lines)
	defer stdout.Close()
	lines := bufio.NewScanner(stdout)
	lines.Buffer(nil, maxReply)
	for lines.Scan() {
		line := bytes.TrimSpace(bytes.TrimPrefix(lines.Bytes(), []byte("\ufeff")))
		if len(line) == 0 {
			continue
		}
		select {
		case a.lines <- bytes.Clone(line):
		case <-ctx.Done():
			return
		}
	}
	a.readErr = lines.Err()
}

// ask returns the reply to one request, a JSON object. After an error the process has been ended, since
// its replies can no longer be matched with requests.
func (a *adapter) ask(ctx context.Context, request []byte, timeout time.Duration) ([]byte, error) {
	// An adapter that does not read must not block the run. A failed write shows as a missing reply.
	go func() { _, _ = a.stdin.Write(append(request, '\n')) }()

	select {
	case line, ok := <-a.lines:
		switch {
		case ok && line[0] == '{' && json.Valid(line):
			return line, nil
		case ok:
			return nil, a.fail("the adapter printed a line that is not a JSON object: %q\n"+
				"Each reply is one line; anything else belongs on standard error.", Excerpt(string(line), 200))
		case errors.Is(a.readErr, bufio.ErrTooLong):
			return nil, a.fail("the adapter printed over %d MiB without a line break", maxReply>>20)
		}
		<-a.process.Exited
		return nil, a.fail("the adapter ended without a reply (%s)", a.process.Status())
	case <-time.After(timeout):
		return nil, a.fail("the adapter gave no reply within %v\n"+
			"It must end each reply with a line break, and flush it before it reads on.", timeout)
	case <-ctx.Done():
		return nil, a.fail("interrupted")
	}
}

// finish closes the adapter's input, and fails if it has more to say.
func (a *adapter) finish(timeout time.Duration) error {
	if a == nil {
		return nil
	}
	a.stdin.Close()
	select {
	case line, ok := <-a.lines:
		if ok {
			return a.fail("the adapter printed a line that answers no request: %q", Excerpt(string(line), 200))
		}
	case <-time.After(min(timeout, grace)):
	}
	return nil
}

// fail ends the process, and returns the message with the end of its standard error.
func (a *adapter) fail(format string, args ...any) error {
	a.kill()
	message := fmt.Sprintf(format, args...)
	if last := a.process.Output(); last != "" {
		message += "\nits standard error ends:\n" + Indent(last)
	}
	return errors.New(message)
}

func (a *adapter) kill() {
	if a != nil {
		a.stopReading()
		a.process.Kill()
	}
}
