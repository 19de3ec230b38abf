//go:build unix && !aix && !solaris

package agent

import (
	"errors"
	"fmt"
	"os"
	"syscall"
)

// ownSession keeps a process from the signals that a terminal or a supervisor sends to the agent's group.
var ownSession = &syscall.SysProcAttr{Setsid: true}

// openLocked opens a file or a directory with an exclusive lock, without waiting. The lock lasts until
// unlock, or until every process that has inherited the file has closed it.
func openLocked(path string, flag int) (*os.File, error) {
	f, err := os.OpenFile(path, flag, 0o600)
	if err != nil {
		return nil, err
	}
	if err := syscall.Flock(int(f.Fd()), syscall.LOCK_EX|syscall.LOCK_NB); err != nil {
		f.Close()
		if errors.Is(err, syscall.EWOULDBLOCK) {
			err = errors.New("another agent is using it")
		}
		return nil, fmt.Errorf("locking %s: %w", path, err)
	}
	return f, nil
}

func unlock(f *os.File) {
	_ = syscall.Flock(int(f.Fd()), syscall.LOCK_UN) // a child that is just starting holds the file too
	f.Close()
}
