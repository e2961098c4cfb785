package executor

import (
	"github.com/landfall-workflows/landfall/executor/internal/artifacts"
	"github.com/landfall-workflows/landfall/executor/internal/task"
	"github.com/landfall-workflows/landfall/pkg/artifact/filestream"
	executorv1 "github.com/landfall-workflows/landfall/proto/landfall/executor/v1"
)

// SimulatedCommand lets `landfall test` end a mocked step by the executor's own rules.
type SimulatedCommand = task.SimulatedCommand

// Pack sends the file or directory at path as an executor would store that output.
func Pack(output *executorv1.Transfer, path string, send filestream.Sender) error {
	return artifacts.Pack(output, path, send)
}

// Unpack reads a stored artifact into an empty directory as an executor would, and returns the path of its content.
func Unpack(input *executorv1.Transfer, stream *filestream.Reader, dir string) (string, error) {
	return artifacts.Unpack(input, stream, dir)
}
