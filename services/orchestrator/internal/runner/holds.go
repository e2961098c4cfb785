package runner

import (
	"context"

	"github.com/landfall-workflows/landfall/pkg/platform/database"
	orchestratorv1 "github.com/landfall-workflows/landfall/proto/landfall/orchestrator/v1"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/engine"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/store"
)

// partingTickets says, before a run's nodes are deleted, what becomes of its tickets: all are
// returned, but each only once the attempts that run under it have ended.
func partingTickets(reader database.Reader, record *orchestratorv1.RunRecord) (engine.Changes, error) {
	numbers, err := store.TicketsWithoutHolds(reader, record.Workflow.Uid)
	if err != nil || len(numbers) == 0 {
		return engine.Changes{}, err
	}
	nodes, err := store.UnsettledNodes(reader, record.Workflow.Uid)
	return engine.Changes{Run: record, Returned: numbers, Holds: engine.Holds(record, nodes)}, err
}

// endHolds frees the locks that a deleted or abandoned run has kept for some attempts, which have
// ended. It must follow the turn that hears of those endings, since that turn may be the one to abandon the run.
func (r *Runner) endHolds(ctx context.Context, uid string, attemptIDs []string) error {
	if len(attemptIDs) == 0 {
		return nil
	}
	if found, err := store.HasHolds(r.db.Read(ctx), uid); err != nil || !found {
		return err
	}
	return r.db.Write(ctx, func(tx *database.Tx) error {
		return r.withBoard(tx, func(board *store.Board) error {
			var returned []int64
			for _, id := range attemptIDs {
				numbers, err := board.EndHolds(uid, id)
				if err != nil {
					return err
				}
				returned = append(returned, numbers...)
			}
			stirred, err := leave(board, uid, returned)
			if err != nil {
				return err
			}
			return advance(board, stirred)
		})
	})
}
