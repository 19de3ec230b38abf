package agent

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

// Detach starts a command that outlives the agent, such as an upgrade that restarts it. Call it with a
// handler's context, and return its error, which is [ErrStillRunning] once the command has started. The
// command's output and exit status become the action's result, which this process or the next one posts. A
// reboot succeeds only when the machine has restarted.
//
// Detach needs [Config.StateDir] and sh. In a systemd unit that runs as root, it moves the command to a scope
// of its own with systemd-run, so that stopping the unit does not end it.
func Detach(ctx context.Context, name string, args ...string) error {
	c, _ := ctx.Value(commandKey{}).(command)
	if c == "" {
		return invalid("this action needs an agent with a StateDir, to report its result after a restart")
	}
	output, err := openLocked(c.output(), os.O_WRONLY|os.O_CREATE|os.O_EXCL|os.O_APPEND)
	if err != nil {
		return err
	}
	defer output.Close() // the command keeps the lock

	shell := exec.CommandContext(ctx, "sh")
	if os.Getenv("INVOCATION_ID") != "" && os.Geteuid() == 0 {
		shell = exec.CommandContext(ctx, "systemd-run", "--scope", "--quiet", "--collect", "sh")
	}
	// The script is not an argument, because systemd-run may expand variables in those.
	shell.Stdin = strings.NewReader(fmt.Sprintf("{ (exec %s); echo $? >%s; } </dev/null &\n", quote(append([]string{name}, args...)...), quote(c.status())))
	shell.Stdout, shell.Stderr = output, output
	if err := shell.Run(); err != nil {
		return fmt.Errorf("%sstarting %s: %w", c.read(), name, err)
	}
	return ErrStillRunning
}

// quote writes words for sh.
func quote(words ...string) string {
	var quoted []string
	for _, word := range words {
		quoted = append(quoted, "'"+strings.ReplaceAll(word, "'", `'\''`)+"'")
	}
	return strings.Join(quoted, " ")
}

// command is the path, without an extension, of the files of a claim's detached command. It is empty
// without a state directory.
type command string

type commandKey struct{}

func (a *Agent) commandOf(r record) command {
	if a.ledger.journal == nil || r.ClaimID == "" {
		return ""
	}
	return command(filepath.Join(a.ledger.journal.dir, r.ClaimID))
}

func (c command) output() string { return string(c) + ".output" }
func (c command) status() string { return string(c) + ".status" }

func (c command) exists() bool {
	_, err := os.Stat(c.output())
	return c != "" && !errors.Is(err, fs.ErrNotExist)
}

// noStatus is the exit status of a command that was killed with its shell, or whose disk was full.
const noStatus = -1

// poll returns the command's exit status, once it has ended. The status goes before the lock, because a
// daemon that the command has started can keep that.
func (c command) poll() (status int, ended bool) {
	f, err := openLocked(c.output(), os.O_RDONLY)
	if ended = err == nil || errors.Is(err, fs.ErrNotExist); err == nil {
		unlock(f)
	}
	text, _ := os.ReadFile(c.status())
	if _, err := fmt.Sscanf(string(text), "%d\n", &status); err != nil {
		return noStatus, ended
	}
	return status, true
}

// read returns the command's output. Of a long one it reads both ends, each more than a result keeps.
func (c command) read() string {
	const end = 1 << 20
	f, err := os.Open(c.output())
	if err != nil {
		return err.Error() + "\n"
	}
	defer f.Close()
	size, _ := f.Seek(0, io.SeekEnd)
	text, _ := io.ReadAll(io.MultiReader(io.NewSectionReader(f, 0, end), io.NewSectionReader(f, max(end, size-end), end)))
	return string(text)
}

func (c command) remove() {
	if c != "" {
		_, _ = os.Remove(c.output()), os.Remove(c.status()) // most actions have neither
	}
}
