package store

import (
	"context"
	"slices"
	"time"

	"github.com/landfall-workflows/landfall/pkg/platform/database"
)

// Stamp records that a collector is at work, and returns when the collectors last resumed after
// more than gap without a stamp. Leases that ran out less than their length after that are extended.
func (s *Store) Stamp(tx *database.Tx, now time.Time, gap time.Duration) (resumedAt time.Time, err error) {
	var resumed int64
	err = tx.Get(`UPDATE collector_uptime SET
			resumed_at = CASE WHEN stamped_at < $2 THEN $1 ELSE resumed_at END,
			stamped_at = CASE WHEN stamped_at < $1 THEN $1 ELSE stamped_at END
		RETURNING resumed_at`, now.UnixMicro(), now.Add(-gap).UnixMicro()).Scan(&resumed)
	if err != nil {
		return time.Time{}, err
	}
	return time.UnixMicro(resumed), tx.Exec(`UPDATE collector_leases SET expires_at = $1 + `+s.term()+` WHERE key_hash IN (
		SELECT key_hash FROM collector_leases WHERE expires_at <= $2 AND $1 + `+s.term()+` > $2 ORDER BY key_hash`+s.ForUpdate()+`)`,
		resumed, now.UnixMicro())
}

// StampAge is how long ago any collector last stamped.
func (s *Store) StampAge(ctx context.Context) (time.Duration, error) {
	var stamped int64
	if err := s.Read(ctx).Get(`SELECT stamped_at FROM collector_uptime`).Scan(&stamped); err != nil {
		return 0, err
	}
	now, err := s.Now(ctx)
	return now.Sub(time.UnixMicro(stamped)), err
}

// Due lists attempts with a deadline or lease that has run out, up to limit of each.
func (s *Store) Due(r database.Reader, now time.Time, limit int) ([]string, error) {
	ids, err := database.All(r, database.Column[string], `
		SELECT * FROM (SELECT id FROM collector_attempts WHERE due_at <= $1 ORDER BY due_at LIMIT $2) AS deadlines
		UNION ALL
		SELECT * FROM (SELECT attempt_id FROM collector_leases WHERE expires_at <= $1 ORDER BY expires_at LIMIT $2) AS leases`,
		now.UnixMicro(), limit)
	slices.Sort(ids)
	return slices.Compact(ids), err
}

// NextDue is the earliest deadline or end of a lease, or latest if that is sooner.
func (s *Store) NextDue(r database.Reader, latest time.Time) (time.Time, error) {
	var deadline, expiry int64
	err := r.Get(`SELECT COALESCE((SELECT MIN(due_at) FROM collector_attempts WHERE due_at IS NOT NULL), $1),
		COALESCE((SELECT MIN(expires_at) FROM collector_leases), $1)`, latest.UnixMicro()).Scan(&deadline, &expiry)
	return time.UnixMicro(min(deadline, expiry, latest.UnixMicro())), err
}
