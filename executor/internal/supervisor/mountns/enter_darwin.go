package mountns

import (
	"errors"

	"github.com/landfall-workflows/landfall/executor/internal/writeback"
	"github.com/landfall-workflows/landfall/executor/startup"
)

// Enter always fails.
func Enter(startup.Container, string, *Process) (*writeback.Server, error) {
	return nil, errors.New("macOS has no mount namespaces")
}
