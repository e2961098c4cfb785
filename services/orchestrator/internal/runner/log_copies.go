package runner

import (
	"github.com/landfall-workflows/landfall/pkg/platform/database"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/engine"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/garbage"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/references"
)

// copyLogs starts the chores in the transaction that ends their steps, so that none is lost. Each refers
// to its log, since the workflow may be deleted before it has run.
func (r *Runner) copyLogs(tx *database.Tx, changes engine.Changes) error {
	owner := changes.Run.Workflow
	for _, c := range changes.LogCopies {
		chore, err := garbage.LogChore(owner.Namespace, owner.Name, c.Log, c.Pod)
		if err != nil {
			return err
		}
		if err := r.startChore(tx, chore, references.Set{c.Log.Stored.Key: false}); err != nil {
			return err
		}
	}
	return nil
}
