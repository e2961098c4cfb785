//go:build !linux

package setup

import (
	"errors"

	"github.com/landfall-workflows/landfall/executor/startup"
)

var errNotLinux = errors.New("this subcommand is for Linux containers")

// Pause always fails.
func Pause() error { return errNotLinux }

// Run always fails.
func Run(startup.Setup) (int, error) { return 0, errNotLinux }
