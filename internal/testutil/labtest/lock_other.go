//go:build !linux

package labtest

import (
	"errors"
	"os"
)

func lock(*os.File) error { return errors.New("the lab runs only on Linux") }
