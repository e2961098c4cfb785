package orchestrator

import (
	"context"
	"time"

	"github.com/landfall-workflows/landfall/services/orchestrator/internal/journal"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/lookup"
)

// EndAll ends the open workflows in Error, as of a time. It is for a database whose steps are gone, and needs no Run.
func (s *Service) EndAll(ctx context.Context, at time.Time, message string) error {
	return s.runner.EndAll(ctx, at, message)
}

// These are the arguments of [Service.KeepJournal].
type (
	JournalOptions = journal.Options
	EarlierRun     = journal.Run
)

// KeepJournal has the service record the steps of the one workflow that it is to run, and reuse earlier ones if the
// options say so. It must come before Run.
func (s *Service) KeepJournal(options JournalOptions) {
	s.runner.Lookups.Journal = &lookup.Journal{Journal: journal.New(options, s.options.PodManager), Repository: s.options.Config.ArtifactRepository}
}
