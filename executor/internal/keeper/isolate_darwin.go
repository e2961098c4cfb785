package keeper

import (
	"errors"

	"github.com/landfall-workflows/landfall/executor/startup"
)

func isolate(startup.Container, string, *launch) error {
	return errors.New("macOS has no mount namespaces")
}
