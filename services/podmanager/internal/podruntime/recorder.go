package podruntime

import (
	"context"

	collectorv1 "github.com/landfall-workflows/landfall/proto/landfall/collector/v1"
)

// LogReader is a Runtime that keeps what containers print.
type LogReader interface {
	// LastOutput returns the end of that for one container.
	LastOutput(ctx context.Context, ref Ref, container string) (*collectorv1.ContainerOutput, error)
}
