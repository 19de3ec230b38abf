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
	if c.output == "" {
		return invalid("this action needs an agent with a StateDir, to report its result after a restart")
	}
	output, err := openLocked(c.output, os.O_WRONLY|os.O_CREATE|os.O_EXCL|os.O_APPEND)
	if err != nil {
		return err
	}
	defer output.Close() // the command keeps the lock

	// The status will be written over this, in case the disk has filled up by then.
	if err := os.WriteFile(c.status, []byte("---\n"), 0o600); err != nil {
		return err
	}
	shell := exec.CommandContext(ctx, "sh")
	if os.Getenv("INVOCATION_ID") != "" && os.Geteuid() == 0 {
		shell = exec.CommandContext(ctx, "systemd-run", "--scope", "--quiet", "--collect", "sh")
	}
	// The script is not an argument, because systemd-run may expand variables in those.
	shell.Stdin = strings.NewReader(fmt.Sprintf("{ (exec %s); echo $? 1<>%s; } </dev/null &\n", quote(append([]string{name}, args...)...), quote(c.status)))
	shell.Stdout, shell.Stderr, shell.SysProcAttr = output, output, ownSession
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

// command is the paths of the files of a claim's detached command. Without a state directory they are empty,
// and so name no file.
type command struct{ output, status string }

type commandKey struct{}

func (a *Agent) commandOf(r record) command {
	if a.ledger.journal == nil || r.ClaimID == "" {
		return command{}
	}
	path := filepath.Join(a.ledger.journal.dir, r.ClaimID)
	return command{path + ".output", path + ".status"}
}

func (c command) exists() bool {
	_, err := os.Stat(c.output)
	return !errors.Is(err, fs.ErrNotExist)
}

// noStatus is the exit status of a command that was killed with its shell.
const noStatus = -1

// poll returns the command's exit status, once it has ended or if there is none. The status goes before the
// lock, because a daemon that the command has started can keep that.
func (c command) poll() (status int, ended bool) {
	f, err := openLocked(c.output, os.O_RDONLY)
	if ended = err == nil || errors.Is(err, fs.ErrNotExist); err == nil {
		unlock(f)
	}
	text, _ := os.ReadFile(c.status)
	if _, err := fmt.Sscanf(string(text), "%d\n", &status); err != nil {
		return noStatus, ended
	}
	return status, true
}

// read returns the command's output, if any. Of a long one it reads both ends, each more than a result keeps.
func (c command) read() string {
	const end = 1 << 20
	f, err := os.Open(c.output)
	if errors.Is(err, fs.ErrNotExist) {
		return ""
	} else if err != nil {
		return err.Error() + "\n"
	}
	defer f.Close()
	size, _ := f.Seek(0, io.SeekEnd)
	text, _ := io.ReadAll(io.MultiReader(io.NewSectionReader(f, 0, end), io.NewSectionReader(f, max(end, size-end), end)))
	return string(text)
}

func (c command) remove() {
	_, _ = os.Remove(c.output), os.Remove(c.status) // most actions have neither
}
