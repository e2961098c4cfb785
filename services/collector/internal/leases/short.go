package leases

import (
	"context"
	"log/slog"
	"time"

	"github.com/landfall-workflows/landfall/services/collector/internal/attempt"
	"github.com/landfall-workflows/landfall/services/collector/internal/lifecycle"
	"github.com/landfall-workflows/landfall/services/collector/internal/store"
)

// A lease that is shorter than the config's leaves no time for a restart, a stall of the database or
// a new connection. So the database gives every executor the config's lease, and a shorter one is
// enforced only by a replica that has answered a heartbeat, and has then waited in vain for the next.

// silenceChecks is how often a replica makes sure, during a silence, that it is itself still running.
const silenceChecks = 4

// expectHeartbeat ends an attempt with a short lease, unless its executor follows up the heartbeat
// that is about to be answered.
func (r *Renewer) expectHeartbeat(ctx context.Context, attemptID string, keyHash []byte, last store.Renewal, renewedAt time.Time) {
	if last.ExpiresAt.IsZero() || last.Duration >= r.store.Limits.Lease {
		return
	}
	ctx, cancel := context.WithCancel(context.WithoutCancel(ctx))
	r.expected.Store(string(keyHash), &cancel)
	// However long the answer took, the executor has most of its lease left.
	silence := last.Duration - min(time.Since(renewedAt), last.Duration/heartbeatsPerLease)
	go func() {
		defer cancel()
		defer r.expected.CompareAndDelete(string(keyHash), &cancel)
		if !r.listenFor(ctx, silence) {
			return
		}
		err := r.writer.Write(ctx, func(tx lifecycle.Tx) error { return r.endIfSilent(tx, attemptID, keyHash, last) })
		if err != nil && ctx.Err() == nil {
			slog.WarnContext(ctx, "cannot end a silent attempt, which is left to the config's lease", "attempt", attemptID, "error", err)
		}
	}()
}

func (r *Renewer) stopExpecting(keyHash []byte) {
	if cancel, found := r.expected.Load(string(keyHash)); found {
		(*cancel.(*context.CancelFunc))()
	}
}

// listenFor reports whether so much time passed with no heartbeat, and with this replica able to receive one.
func (r *Renewer) listenFor(ctx context.Context, silence time.Duration) bool {
	step := silence / silenceChecks
	for range silenceChecks {
		began := time.Now()
		select {
		case <-ctx.Done():
			return false
		case <-r.stopped:
			return false
		case <-time.After(step):
		}
		if time.Since(began) > 2*step {
			return false
		}
	}
	return true
}

// endIfSilent skips an attempt whose lease another replica has renewed since the last renewal here.
func (r *Renewer) endIfSilent(tx lifecycle.Tx, id string, keyHash []byte, last store.Renewal) error {
	if _, err := r.store.LockAttempt(tx.Tx, id); err != nil {
		return err
	}
	silent, err := r.store.Unrenewed(tx.Reader, keyHash, last)
	if err == nil && len(silent) > 0 {
		_, err = tx.Apply(id, attempt.Silence{Container: silent[0]})
	}
	return err
}
