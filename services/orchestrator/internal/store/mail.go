package store

import (
	"github.com/google/uuid"

	"github.com/landfall-workflows/landfall/pkg/platform/database"
	orchestratorv1 "github.com/landfall-workflows/landfall/proto/landfall/orchestrator/v1"
)

// Letter is a piece of mail with the ID of its row.
type Letter struct {
	*orchestratorv1.InboxEvent

	ID string
}

// Post leaves an event for a run's next turn.
func Post(tx *database.Tx, uid string, mail *orchestratorv1.InboxEvent) error {
	id, err := uuid.NewV7()
	if err != nil {
		return err
	}
	return tx.Exec(`INSERT INTO orchestrator_mail VALUES ($1, $2, $3)`, uid, id.String(), mail)
}

// maxLetters bounds one turn's mail, in which each snapshot may hold large outputs.
const maxLetters = 100

// Letters returns a run's oldest mail, in order.
func Letters(r database.Reader, uid string) ([]Letter, error) {
	return database.All(r, func(row database.Row) (Letter, error) {
		letter := Letter{InboxEvent: &orchestratorv1.InboxEvent{}}
		err := row.Scan(&letter.ID, letter.InboxEvent)
		return letter, err
	}, `SELECT id, mail FROM orchestrator_mail WHERE run_uid = $1 ORDER BY id LIMIT $2`, uid, maxLetters)
}

// Discard removes mail that has been applied.
func Discard(tx *database.Tx, uid string, letters []Letter) error {
	for _, letter := range letters {
		if err := tx.Exec(`DELETE FROM orchestrator_mail WHERE run_uid = $1 AND id = $2`, uid, letter.ID); err != nil {
			return err
		}
	}
	return nil
}
