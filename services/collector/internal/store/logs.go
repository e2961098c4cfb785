package store

import (
	"errors"
	"slices"
	"time"

	"github.com/landfall-workflows/landfall/pkg/platform/database"
	executorv1 "github.com/landfall-workflows/landfall/proto/landfall/executor/v1"
	"github.com/landfall-workflows/landfall/services/collector/internal/logs"
)

// AppendLogs stores the chunks that are new. Their sequence numbers are taken under the run's
// lock, so they commit in order and a reader's cursor can never pass one that is yet to commit.
func (s *Store) AppendLogs(tx *database.Tx, run *Run, attemptID, container string, chunks []*executorv1.LogChunk, now time.Time) error {
	var end logs.Position
	err := tx.Get(`SELECT end_offset, end_line FROM collector_logs WHERE attempt_id = $1 AND container = $2
		ORDER BY end_offset DESC LIMIT 1`, attemptID, container).Scan(&end.Offset, &end.Line)
	if err != nil && !errors.Is(err, database.ErrNoRows) {
		return err
	}
	pieces := logs.Cut(chunks, end, now)
	if len(pieces) == 0 {
		return nil
	}
	for _, p := range pieces {
		run.logSequence++
		err := tx.Exec(`INSERT INTO collector_logs (run_uid, sequence, attempt_id, container, start_offset, end_offset,
			start_line, end_line, printed_at, stored_at, data) VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11)`,
			run.uid, run.logSequence, attemptID, container, p.Start.Offset, p.End.Offset,
			p.Start.Line, p.End.Line, p.Time.UnixMicro(), now.UnixMicro(), p.Data)
		if err != nil {
			return err
		}
	}
	if cutoff := pieces[len(pieces)-1].End.Offset - s.logSize; cutoff > 0 {
		err := tx.Exec(`DELETE FROM collector_logs WHERE attempt_id = $1 AND container = $2 AND end_offset <= $3`,
			attemptID, container, cutoff)
		if err != nil {
			return err
		}
	}
	tx.Notify(LogTopic(run.uid))
	return tx.Exec(`UPDATE collector_runs SET log_sequence = $2 WHERE uid = $1`, run.uid, run.logSequence)
}

// LastLogSequence is the number of the run's newest piece. All that come before it have committed.
func (s *Store) LastLogSequence(r database.Reader, runUID string) (int64, error) {
	var last int64
	err := r.Get(`SELECT log_sequence FROM collector_runs WHERE uid = $1`, runUID).Scan(&last)
	if errors.Is(err, database.ErrNoRows) {
		return 0, nil
	}
	return last, err
}

// ListLogs describes, without their data, the first pieces after the cursor and up to last. It
// narrows them by pod and container, and leaves the rest of the filter to the caller.
func (s *Store) ListLogs(r database.Reader, runUID string, filter logs.Filter, cursor logs.Cursor, last int64) ([]logs.Entry, error) {
	return database.All(r, scanEntry, `
		SELECT l.sequence, a.pod_name, a.pod_labels, l.container,
			l.start_offset, l.end_offset, l.start_line, l.end_line, l.printed_at,
			COALESCE((SELECT end_offset FROM collector_logs p
				WHERE p.attempt_id = l.attempt_id AND p.container = l.container AND p.end_offset < l.end_offset
				ORDER BY end_offset DESC LIMIT 1), 0),
			CASE WHEN l.sequence > $4 THEN 0 ELSE (SELECT end_line FROM collector_logs p
				WHERE p.attempt_id = l.attempt_id AND p.container = l.container AND p.sequence <= $4
				ORDER BY end_offset DESC LIMIT 1) END
		FROM collector_logs l JOIN collector_attempts a ON a.id = l.attempt_id
		WHERE l.run_uid = $1 AND l.sequence > $2 AND l.sequence <= $3
			AND ($5 = '' OR a.pod_name = $5) AND ($6 = '' OR l.container = $6)
		ORDER BY l.sequence LIMIT $7`,
		runUID, cursor.After, last, cursor.TailAt, filter.PodName, filter.Container, logs.MaxEntries)
}

func scanEntry(row database.Row) (logs.Entry, error) {
	var e logs.Entry
	var printedAt int64
	err := row.Scan(&e.Sequence, &e.PodName, &e.PodLabels, &e.Container,
		&e.Start.Offset, &e.End.Offset, &e.Start.Line, &e.End.Line, &printedAt, &e.PreviousEnd, &e.LinesAtTail)
	e.Time = time.UnixMicro(printedAt)
	return e, err
}

// LogData reads the data of listed pieces, by sequence. One that has since been removed is missing.
func (s *Store) LogData(r database.Reader, runUID string, entries []logs.Entry) (map[int64][]byte, error) {
	found := make(map[int64][]byte, len(entries))
	collect := func(row database.Row) error {
		var sequence int64
		var data []byte
		err := row.Scan(&sequence, &data)
		found[sequence] = data
		return err
	}
	sequences := make([]int64, len(entries))
	for i, entry := range entries {
		sequences[i] = entry.Sequence
	}
	for part := range slices.Chunk(sequences, listSize) {
		err := r.Each(collect, `SELECT sequence, data FROM collector_logs WHERE run_uid = $1 AND sequence IN `+list, withList(runUID, part)...)
		if err != nil {
			return nil, err
		}
	}
	return found, nil
}

// LastPieces returns, in order, up to so many from the end of a container's log.
func (s *Store) LastPieces(r database.Reader, attemptID, container string, limit int) ([]logs.Piece, error) {
	pieces, err := database.All(r, scanPiece, `SELECT start_offset, end_offset, printed_at, data FROM collector_logs
		WHERE attempt_id = $1 AND container = $2 ORDER BY end_offset DESC LIMIT $3`, attemptID, container, limit)
	slices.Reverse(pieces)
	return pieces, err
}

func scanPiece(row database.Row) (logs.Piece, error) {
	var p logs.Piece
	var printedAt int64
	err := row.Scan(&p.Start.Offset, &p.End.Offset, &printedAt, &p.Data)
	p.Time = time.UnixMicro(printedAt)
	return p, err
}
