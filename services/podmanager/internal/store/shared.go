package store

import (
	"context"
	"time"

	"github.com/landfall-workflows/landfall/pkg/platform/database"
)

// Unshare notes that a launch's pod takes no further attempt, and which was its last, if it had any.
func (s *Store) Unshare(ctx context.Context, launch Launch, lastAttemptID string, now time.Time) error {
	return s.db.Write(ctx, func(tx *database.Tx) error {
		if _, err := lockRun(tx, launch.RunUID); err != nil {
			return err
		}
		err := tx.Exec(`
			UPDATE podmanager_launches SET shared = FALSE, launch = NULL, failures = 0, version = version + 1,
			    due_at = CASE WHEN pod_uid <> '' OR stop IS NOT NULL THEN CAST($2 AS BIGINT) END
			WHERE attempt_id = $1 AND shared`, launch.AttemptID, now.UnixMicro())
		switch {
		case err != nil || lastAttemptID == launch.AttemptID:
			return err
		case lastAttemptID == "":
			return tx.Exec(`UPDATE podmanager_launches SET unused = TRUE WHERE attempt_id = $1`, launch.AttemptID)
		}
		if err := tx.Exec(`UPDATE podmanager_launches SET last_attempt_id = $2 WHERE attempt_id = $1`, launch.AttemptID, lastAttemptID); err != nil {
			return err
		}
		return tx.Exec(`UPDATE podmanager_launches SET host_attempt_id = $2 WHERE attempt_id = $1`, lastAttemptID, launch.AttemptID)
	})
}

// wakeHosts gives work to the launches in whose pods the batch's released attempts were the last.
// It finds those by the batch's due time, in one statement, since other batches wait for its runs.
func (b *batch) wakeHosts() error {
	hosts, err := database.All(b.tx.Reader, database.Column[string], `
		UPDATE podmanager_launches SET version = version + 1, failures = 0, due_at = $1 WHERE attempt_id IN (
			SELECT host_attempt_id FROM podmanager_launches WHERE due_at = $1 AND released_at IS NOT NULL AND host_attempt_id <> '')
		RETURNING attempt_id`, b.due)
	b.work.Attempts = append(b.work.Attempts, hosts...)
	return err
}
