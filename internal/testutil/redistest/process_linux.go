package redistest

import (
	"os/exec"
	"syscall"
)

// dieWithParent ends the server even when a panic or timeout skips the cleanups.
func dieWithParent(cmd *exec.Cmd) {
	cmd.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
}
