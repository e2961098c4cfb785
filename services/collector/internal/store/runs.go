package store

import (
	"context"
	"time"

	"github.com/landfall-workflows/landfall/pkg/platform/database"
)

// removalBatch keeps each transaction of a large removal short, so that completions are not held up.
const removalBatch = 200

// Run is a locked run.
type Run struct {
	uid         string
	logSequence int64
}

// LockRun locks a run's row, creating it if need be, or returns ErrUnknown if the run is forgotten. Its log
// sequence starts at the time, so that it does not go back if the row is removed by age and then made again.
func (s *Store) LockRun(tx *database.Tx, uid string, now time.Time) (*Run, error) {
	run, forgotten := &Run{uid: uid}, false
	err := tx.Get(`INSERT INTO collector_runs (uid, touched_at, forgotten, log_sequence) VALUES ($1, $2, FALSE, $2)
		ON CONFLICT (uid) DO UPDATE SET touched_at = $2 RETURNING forgotten, log_sequence`,
		uid, now.UnixMicro()).Scan(&forgotten, &run.logSequence)
	if forgotten {
		return nil, ErrUnknown
	}
	return run, err
}

// IsStopping reports whether a command of the run was told to stop, and has yet to be reported on.
func (s *Store) IsStopping(r database.Reader, uid string) (stopping bool, err error) {
	err = r.Get(`SELECT EXISTS (SELECT 1 FROM collector_attempts a JOIN collector_leases l ON l.attempt_id = a.id
		WHERE a.run_uid = $1 AND l.stop)`, uid).Scan(&stopping)
	return stopping, err
}

// ForgetRun closes a run to new attempts and logs, and then removes those that it has.
func (s *Store) ForgetRun(ctx context.Context, uid string) error {
	now, err := s.Now(ctx)
	if err != nil {
		return err
	}
	err = s.Write(ctx, func(tx *database.Tx) error {
		tx.MakesRoom()
		return tx.Exec(`INSERT INTO collector_runs (uid, touched_at, forgotten, log_sequence) VALUES ($1, $2, TRUE, $2)
			ON CONFLICT (uid) DO UPDATE SET touched_at = $2, forgotten = TRUE`, uid, now.UnixMicro())
	})
	if err != nil {
		return err
	}
	err = s.deleteAndNotify(ctx, LeaseTopic, `DELETE FROM collector_attempts WHERE id IN (
		SELECT id FROM collector_attempts WHERE run_uid = $1 LIMIT $2) RETURNING id, ended_at IS NULL`, uid)
	if err != nil {
		return err
	}
	err = s.deleteAndNotify(ctx, PodTopic, `DELETE FROM collector_pods WHERE id IN (
		SELECT id FROM collector_pods WHERE run_uid = $1 LIMIT $2) RETURNING id, TRUE`, uid)
	if err != nil {
		return err
	}
	return s.deleteInBatches(ctx, `DELETE FROM collector_logs WHERE run_uid = $1 AND sequence IN (
		SELECT sequence FROM collector_logs WHERE run_uid = $1 LIMIT $2)`, uid)
}

// deleteAndNotify deletes a run's rows in batches. The statement returns the ID of each, and whether to notify its topic.
func (s *Store) deleteAndNotify(ctx context.Context, topic func(id string) string, statement, runUID string) error {
	return s.repeat(ctx, func(tx *database.Tx) (removed int64, err error) {
		err = tx.Each(func(row database.Row) error {
			var id string
			var notify bool
			err := row.Scan(&id, &notify)
			if notify {
				tx.Notify(topic(id))
			}
			removed++
			return err
		}, statement, runUID, removalBatch)
		return removed, err
	})
}

// QuietRunsWithLogs returns some of the runs that have logs, and have not been touched since a time.
func (s *Store) QuietRunsWithLogs(r database.Reader, cutoff time.Time) ([]string, error) {
	return database.All(r, database.Column[string], `SELECT uid FROM collector_runs r WHERE touched_at < $1
		AND EXISTS (SELECT 1 FROM collector_logs l WHERE l.run_uid = r.uid AND l.stored_at < $1) LIMIT $2`, cutoff.UnixMicro(), removalBatch)
}

// TouchRun has a run's age count from a time, unless it counts from a later one.
func (s *Store) TouchRun(tx *database.Tx, uid string, at time.Time) error {
	return tx.Exec(`UPDATE collector_runs SET touched_at = $2 WHERE uid = $1 AND touched_at < $2`, uid, at.UnixMicro())
}

// RemoveLogsBefore removes a run's log chunks that were stored before the time.
func (s *Store) RemoveLogsBefore(ctx context.Context, uid string, cutoff time.Time) error {
	return s.deleteInBatches(ctx, `DELETE FROM collector_logs WHERE run_uid = $1 AND sequence IN (
		SELECT sequence FROM collector_logs WHERE run_uid = $1 AND stored_at < $2 LIMIT $3)`, uid, cutoff.UnixMicro())
}

// RemoveRecordsBefore removes the runs, forgotten or not, that have had nothing since the time, with their
// ended attempts. Logs are read through those, so a run that has logs stays.
func (s *Store) RemoveRecordsBefore(ctx context.Context, cutoff time.Time) error {
	err := s.deleteInBatches(ctx, `DELETE FROM collector_attempts WHERE id IN (
		SELECT a.id FROM collector_runs r JOIN collector_attempts a ON a.run_uid = r.uid WHERE r.touched_at < $1 AND a.ended_at < $1
			AND NOT EXISTS (SELECT 1 FROM collector_logs l WHERE l.run_uid = r.uid) LIMIT $2)`, cutoff.UnixMicro())
	if err != nil {
		return err
	}
	return s.deleteInBatches(ctx, `DELETE FROM collector_runs WHERE touched_at < $1 AND uid IN (
		SELECT uid FROM collector_runs r WHERE touched_at < $1
			AND NOT EXISTS (SELECT 1 FROM collector_attempts a WHERE a.run_uid = r.uid)
			AND NOT EXISTS (SELECT 1 FROM collector_logs l WHERE l.run_uid = r.uid) LIMIT $2)`, cutoff.UnixMicro())
}

// deleteInBatches repeats a statement whose last placeholder, after those of args, is its limit.
func (s *Store) deleteInBatches(ctx context.Context, statement string, args ...any) error {
	return s.repeat(ctx, func(tx *database.Tx) (int64, error) { return tx.Count(statement, append(args, removalBatch)...) })
}

// repeat runs remove, each time in a transaction of its own, until it finds nothing.
func (s *Store) repeat(ctx context.Context, remove func(*database.Tx) (int64, error)) error {
	for {
		var removed int64
		err := s.Write(ctx, func(tx *database.Tx) (err error) {
			removed, err = remove(tx)
			return err
		})
		if err != nil || removed == 0 {
			return err
		}
	}
}
