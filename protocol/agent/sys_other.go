//go:build !unix || aix || solaris

package agent

import (
	"errors"
	"fmt"
	"os"
	"syscall"
)

var ownSession *syscall.SysProcAttr

func openLocked(string, int) (*os.File, error) {
	return nil, fmt.Errorf("%w: StateDir needs flock", errors.ErrUnsupported)
}

func unlock(*os.File) {}
