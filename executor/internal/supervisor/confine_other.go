//go:build !linux

package supervisor

import (
	"errors"

	"github.com/landfall-workflows/landfall/executor/internal/supervisor/mountns"
	"github.com/landfall-workflows/landfall/executor/startup"
)

var errNotLinux = errors.New("only Linux can confine a process")

func confinePod(startup.Plan) (undo func(), _ error) { return nil, errNotLinux }

func confine(startup.Plan, startup.Container, *mountns.Process) error { return errNotLinux }
