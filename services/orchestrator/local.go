package orchestrator

import (
	"context"
	"time"
)

// EndAll ends the open workflows in Error, as of a time. It is for a database whose steps are gone, and needs no Run.
func (s *Service) EndAll(ctx context.Context, at time.Time, message string) error {
	return s.runner.EndAll(ctx, at, message)
}
