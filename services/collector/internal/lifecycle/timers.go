package lifecycle

import (
	"context"
	"fmt"
	"log/slog"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/landfall-workflows/landfall/services/collector/internal/attempt"
	"github.com/landfall-workflows/landfall/services/collector/internal/store"
)

const (
	// timersPerRound keeps a round short, so that a flood of deadlines does not look like a gap.
	timersPerRound = 100
	timersAtOnce   = 4
	// minRoundPause gathers deadlines that fall close together into one round.
	minRoundPause = 10 * time.Millisecond
)

// stampInterval is the longest time between two rounds. Each round writes a stamp: the time, in a row that all replicas share.
func (w *Writer) stampInterval() time.Duration {
	return min(w.store.Limits.Lease/15, 3*time.Second)
}

// gap is the time without a stamp that counts as Landfall being down. A shorter outage fits into
// the two thirds of a lease that every executor has to spare.
func (w *Writer) gap() time.Duration { return 3 * w.stampInterval() }

// RunTimers ends the attempts whose lease or deadline has run out. Every replica does so for all attempts.
func (w *Writer) RunTimers(ctx context.Context) {
	w.awaitGap(ctx)
	for ctx.Err() == nil {
		wait, err := w.timerRound(ctx)
		if err != nil && ctx.Err() == nil {
			slog.WarnContext(ctx, "cannot check leases and deadlines", "error", err)
			wait = w.stampInterval()
		}
		pause(ctx, max(wait, minRoundPause), w.dueSoon)
	}
}

// awaitGap holds back a starting collector's first stamp until the last one is a gap old. Unless
// another replica stamps meanwhile, even a quick restart then counts as an outage: an executor could
// miss every short life of a collector that keeps crashing.
func (w *Writer) awaitGap(ctx context.Context) {
	age, err := w.store.StampAge(ctx)
	if err != nil {
		age = 0
	}
	pause(ctx, w.gap()+minRoundPause-max(age, 0), nil)
}

// timerRound checks everything as of the instant of its stamp, so that an outage in the middle of the
// round cannot be mistaken for an executor's silence. It returns how long to wait for the next.
func (w *Writer) timerRound(ctx context.Context) (time.Duration, error) {
	began := time.Now()
	var now, resumedAt time.Time
	err := w.Write(ctx, func(tx Tx) (err error) {
		now = tx.Now
		resumedAt, err = tx.store.Stamp(tx.Tx, now, w.gap())
		return err
	})
	if err != nil {
		return 0, err
	}
	due, err := w.store.Due(w.store.Read(ctx), now, timersPerRound)
	if err != nil {
		return 0, err
	}
	var ticks errgroup.Group
	ticks.SetLimit(timersAtOnce)
	for _, id := range due {
		ticks.Go(func() error { return w.tick(ctx, id, now, resumedAt) })
	}
	if err := ticks.Wait(); err != nil {
		return 0, err
	}
	next, err := w.store.NextDue(w.store.Read(ctx), now.Add(w.stampInterval()))
	return next.Sub(now) - time.Since(began), err
}

func (w *Writer) tick(ctx context.Context, id string, now, resumedAt time.Time) error {
	err := w.writeAt(ctx, now, func(tx Tx) error {
		before, err := tx.store.LockAttempt(tx.Tx, id)
		if err != nil || before.Ended() {
			return err
		}
		silent, err := tx.store.Silent(tx.Reader, id, now)
		if err != nil {
			return err
		}
		after, err := before.Apply(attempt.Tick{ResumedAt: resumedAt, Silent: silent}, now)
		if err != nil {
			return err
		}
		// Even if the state is the same, the stored deadline may date from another configuration.
		return tx.Update(before, after)
	})
	if store.IgnoreUnknown(err) != nil {
		return fmt.Errorf("attempt %s: %w", id, err)
	}
	return nil
}

func (w *Writer) wakeTimers() {
	select {
	case w.dueSoon <- struct{}{}:
	default:
	}
}

// pause returns after d, or sooner if ctx ends or wake is signalled.
func pause(ctx context.Context, d time.Duration, wake <-chan struct{}) {
	select {
	case <-ctx.Done():
	case <-wake:
	case <-time.After(d):
	}
}
