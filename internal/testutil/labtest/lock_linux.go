package labtest

import (
	"os"
	"syscall"
)

// lock waits for the file, which stays locked until it is closed. So the tests of two packages take turns.
func lock(file *os.File) error { return syscall.Flock(int(file.Fd()), syscall.LOCK_EX) }
