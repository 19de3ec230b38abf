//go:build !linux

package redistest

import "os/exec"

// dieWithParent does nothing here: the test's cleanup alone ends the server.
func dieWithParent(*exec.Cmd) {}
