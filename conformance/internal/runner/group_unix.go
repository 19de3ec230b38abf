//go:build unix

package runner

import (
	"os/exec"
	"syscall"
)

// ownGroup lets killGroup reach an adapter that a wrapper such as "go run" or a shell started.
func ownGroup(cmd *exec.Cmd) { cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true} }

func killGroup(cmd *exec.Cmd) {
	_ = syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) // it fails when all have ended
}
