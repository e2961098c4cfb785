package store

import (
	"errors"
	"time"

	"github.com/landfall-workflows/landfall/pkg/platform/database"
	executorv1 "github.com/landfall-workflows/landfall/proto/landfall/executor/v1"
	"github.com/landfall-workflows/landfall/services/collector/internal/logs"
)

// Append is what one container printed.
type Append struct {
	AttemptID, Container string
	Chunks               []*executorv1.LogChunk
	// Keep is how many of the container's last bytes stay.
	Keep int64
}

// AppendLogs stores the chunks that are new. Their sequence numbers are taken under the run's
// lock, so they commit in order and a reader's cursor can never pass one that is yet to commit.
func (s *Store) AppendLogs(tx *database.Tx, run Run, a Append, now time.Time) error {
	var end logs.Position
	err := tx.Get(`SELECT end_offset, end_line FROM collector_logs WHERE attempt_id = $1 AND container = $2
		ORDER BY end_offset DESC LIMIT 1`, a.AttemptID, a.Container).Scan(&end.Offset, &end.Line)
	if err != nil && !errors.Is(err, database.ErrNoRows) {
		return err
	}
	pieces := logs.Cut(a.Chunks, end, now)
	if len(pieces) == 0 {
		return nil
	}
	for _, p := range pieces {
		run.logSequence++
		err := tx.Exec(`INSERT INTO collector_logs (run_uid, sequence, attempt_id, container, start_offset, end_offset,
			start_line, end_line, printed_at, stored_at, data) VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11)`,
			run.uid, run.logSequence, a.AttemptID, a.Container, p.Start.Offset, p.End.Offset,
			p.Start.Line, p.End.Line, p.Time.UnixMicro(), now.UnixMicro(), p.Data)
		if err != nil {
			return err
		}
	}
	if cutoff := pieces[len(pieces)-1].End.Offset - a.Keep; cutoff > 0 {
		err := tx.Exec(`DELETE FROM collector_logs WHERE attempt_id = $1 AND container = $2 AND end_offset <= $3`,
			a.AttemptID, a.Container, cutoff)
		if err != nil {
			return err
		}
	}
	tx.Notify(LogTopic(run.uid))
	return tx.Exec(`UPDATE collector_runs SET log_sequence = $2 WHERE uid = $1`, run.uid, run.logSequence)
}
