package store

import (
	"context"
	"math"
	"time"

	"github.com/landfall-workflows/landfall/pkg/platform/database"
)

// RateLimit is a bucket of tokens, one for each pod, which all replicas share.
type RateLimit struct {
	// Limit is how many pods may be created in a second, on average.
	Limit float64 `json:"limit"`
	// Burst is how many pods may be created at once after an idle period. The default is 1.
	Burst int `json:"burst,omitempty"`
}

// TakeToken returns 0 if it has taken one, or else how long it is until there is one, up to an hour.
// A token is lost if its taker dies, which only makes the next pod a little later.
func (s *Store) TakeToken(ctx context.Context, rate RateLimit, now time.Time) (wait time.Duration, err error) {
	err = s.db.Write(ctx, func(tx *database.Tx) error {
		var tokens float64
		var countedAt int64
		// The update is for its lock.
		if err := tx.Get(`UPDATE podmanager_pace SET tokens = tokens RETURNING tokens, counted_at`).Scan(&tokens, &countedAt); err != nil {
			return err
		}
		// A replica whose clock is behind adds nothing, so that no time is counted twice.
		at := max(now.UnixMicro(), countedAt)
		tokens = min(tokens+float64(at-countedAt)/1e6*rate.Limit, float64(max(rate.Burst, 1)))
		if wait = 0; tokens < 1 {
			wait = time.Duration(math.Ceil(min((1-tokens)/rate.Limit, time.Hour.Seconds())*1e3)) * time.Millisecond
			return nil
		}
		return tx.Exec(`UPDATE podmanager_pace SET tokens = $1, counted_at = $2`, tokens-1, at)
	})
	return wait, err
}
