package store

import (
	"google.golang.org/protobuf/proto"

	"github.com/landfall-workflows/landfall/pkg/platform/database"
	orchestratorv1 "github.com/landfall-workflows/landfall/proto/landfall/orchestrator/v1"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/engine"
)

// AddHolds keeps some of a workflow's tickets on the board until some attempts have ended.
func AddHolds(tx *database.Tx, workflow *landfallv1.Workflow, holds []engine.Hold) error {
	for _, hold := range holds {
		err := tx.Exec(`INSERT INTO orchestrator_holds VALUES ($1, $2, $3, $4, $5) ON CONFLICT DO NOTHING`,
			workflow.Uid, hold.AttemptID, hold.Ticket, workflow.Namespace, workflow.Name)
		if err != nil {
			return err
		}
	}
	return nil
}

// HasHolds reports whether any ticket of a run waits for an attempt to end.
func HasHolds(r database.Reader, uid string) (bool, error) {
	return database.Column[bool](r.Get(`SELECT EXISTS (SELECT 1 FROM orchestrator_holds WHERE run_uid = $1)`, uid))
}

// AwaitedAttempts returns the attempts that a run's holds wait for.
func AwaitedAttempts(r database.Reader, uid string) ([]string, error) {
	return database.All(r, database.Column[string], `SELECT DISTINCT attempt_id FROM orchestrator_holds WHERE run_uid = $1`, uid)
}

// EndHolds notes that an attempt has ended, and returns the tickets for which it was the last.
func (b *Board) EndHolds(uid, attemptID string) ([]int64, error) {
	numbers, err := database.All(b.tx.Reader, database.Column[int64], `SELECT number FROM orchestrator_holds AS own
		WHERE run_uid = $1 AND attempt_id = $2
			AND NOT EXISTS (SELECT 1 FROM orchestrator_holds WHERE run_uid = $1 AND number = own.number AND attempt_id <> $2)`, uid, attemptID)
	if err != nil {
		return nil, err
	}
	return numbers, b.tx.Exec(`DELETE FROM orchestrator_holds WHERE run_uid = $1 AND attempt_id = $2`, uid, attemptID)
}

// TicketsWithoutHolds returns the numbers of a run's tickets that wait for no attempt to end.
func TicketsWithoutHolds(r database.Reader, uid string) ([]int64, error) {
	return database.All(r, database.Column[int64], `SELECT DISTINCT number FROM orchestrator_tickets AS t
		WHERE run_uid = $1 AND NOT EXISTS (SELECT 1 FROM orchestrator_holds WHERE run_uid = $1 AND number = t.number)`, uid)
}

// UnsettledNodes passes over a record that cannot be decoded, so that its run can still be deleted.
func UnsettledNodes(r database.Reader, uid string) (nodes []*orchestratorv1.NodeRecord, err error) {
	err = r.Each(func(row database.Row) error {
		encoded, err := database.Column[[]byte](row)
		if record := (&orchestratorv1.NodeRecord{}); err == nil && proto.Unmarshal(encoded, record) == nil && !record.Settled {
			nodes = append(nodes, record)
		}
		return err
	}, `SELECT record FROM orchestrator_nodes WHERE run_uid = $1`, uid)
	return nodes, err
}
