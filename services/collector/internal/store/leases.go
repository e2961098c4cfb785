package store

import (
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/landfall-workflows/landfall/pkg/platform/database"
	"github.com/landfall-workflows/landfall/services/collector/internal/attempt"
)

// Renewal is the answer to a heartbeat whose lease still exists.
type Renewal struct {
	Duration time.Duration
	Stop     bool
	// ExpiresAt is never sooner than the config's lease, even if Duration is shorter.
	ExpiresAt time.Time
}

// term is the SQL for how long a lease's row lasts: its own duration, or the config's if that is longer.
func (s *Store) term() string {
	return fmt.Sprintf("(CASE WHEN duration > %d THEN duration ELSE %[1]d END)", s.Limits.Lease.Microseconds())
}

// Renew extends the leases of the session keys with these hashes, and returns those that exist.
func (s *Store) Renew(tx *database.Tx, keyHashes [][]byte, now time.Time) (map[string]Renewal, error) {
	renewals := make(map[string]Renewal, len(keyHashes))
	collect := func(row database.Row) error {
		var keyHash []byte
		var micros, expiry int64
		var stop bool
		err := row.Scan(&keyHash, &micros, &stop, &expiry)
		renewals[string(keyHash)] = Renewal{time.Duration(micros) * time.Microsecond, stop, time.UnixMicro(expiry)}
		return err
	}
	query := `UPDATE collector_leases SET expires_at = $1 + ` + s.term() + ` WHERE key_hash IN (
			SELECT key_hash FROM collector_leases WHERE key_hash IN ` + list + ` ORDER BY key_hash` + s.ForUpdate() + `)
		RETURNING key_hash, duration, stop, expires_at`
	for part := range slices.Chunk(slices.SortedFunc(slices.Values(keyHashes), slices.Compare), listSize) {
		if err := tx.Each(collect, query, withList(now.UnixMicro(), part)...); err != nil {
			return nil, err
		}
	}
	return renewals, nil
}

// RenewOne extends a lease, if it exists.
func (s *Store) RenewOne(tx *database.Tx, keyHash []byte, now time.Time) error {
	return tx.Exec(`UPDATE collector_leases SET expires_at = $1 + `+s.term()+` WHERE key_hash = $2`, now.UnixMicro(), keyHash)
}

// Silent names the containers of an attempt whose leases have run out.
func (s *Store) Silent(r database.Reader, attemptID string, now time.Time) ([]string, error) {
	return database.All(r, database.Column[string],
		`SELECT container FROM collector_leases WHERE attempt_id = $1 AND expires_at <= $2 ORDER BY expires_at`,
		attemptID, now.UnixMicro())
}

// Unrenewed names the container that has a lease, unless that has gone or has been renewed since last.
func (s *Store) Unrenewed(r database.Reader, keyHash []byte, last Renewal) ([]string, error) {
	return database.All(r, database.Column[string],
		`SELECT container FROM collector_leases WHERE key_hash = $1 AND expires_at = $2`, keyHash, last.ExpiresAt.UnixMicro())
}

func updateLeases(tx *database.Tx, before, after attempt.State, now time.Time) error {
	old, current := leasesByKey(before), leasesByKey(after)
	all := maps.Clone(old)
	maps.Copy(all, current)
	for _, key := range slices.Sorted(maps.Keys(all)) {
		was, existed := old[key]
		lease, exists := current[key]
		var err error
		switch {
		case !existed:
			duration := after.Lease.AsDuration()
			err = tx.Exec(`INSERT INTO collector_leases (key_hash, attempt_id, container, duration, expires_at, stop)
				VALUES ($1, $2, $3, $4, $5, $6)`,
				lease.KeyHash, after.Id, lease.Container, duration.Microseconds(), now.Add(max(duration, after.Limits.Lease)).UnixMicro(), lease.Stop)
		case !exists:
			tx.Notify(LeaseTopic(after.Id))
			err = tx.Exec(`DELETE FROM collector_leases WHERE key_hash = $1`, was.KeyHash)
		case was.Stop != lease.Stop:
			tx.Notify(LeaseTopic(after.Id))
			err = tx.Exec(`UPDATE collector_leases SET stop = $2 WHERE key_hash = $1`, lease.KeyHash, lease.Stop)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func leasesByKey(state attempt.State) map[string]attempt.Lease {
	leases := map[string]attempt.Lease{}
	for _, lease := range state.Leases() {
		leases[string(lease.KeyHash)] = lease
	}
	return leases
}
