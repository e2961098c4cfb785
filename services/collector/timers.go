package collector

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/landfall-workflows/landfall/pkg/platform/database"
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

// stampInterval is the longest time between two rounds.
func (s *Service) stampInterval() time.Duration {
	return min(s.config.limits().Lease/15, 3*time.Second)
}

// gap is the time without a stamp that counts as Landfall being down. A shorter outage fits into
// the two thirds of a lease that every executor has in hand.
func (s *Service) gap() time.Duration { return 3 * s.stampInterval() }

// fireTimers stamps the shared row and ends what has run out. Every replica does so for all attempts.
func (s *Service) fireTimers(ctx context.Context) {
	s.letGapShow(ctx)
	for ctx.Err() == nil {
		wait, err := s.timerRound(ctx)
		if err != nil && ctx.Err() == nil {
			slog.WarnContext(ctx, "cannot check leases and deadlines", "error", err)
			wait = s.stampInterval()
		}
		pause(ctx, max(wait, minRoundPause), s.dueSoon)
	}
}

// letGapShow holds back a starting collector's first stamp until the last one is a gap old. Unless
// another replica stamps meanwhile, even a quick restart then counts as an outage: an executor could
// miss every short life of a collector that keeps crashing.
func (s *Service) letGapShow(ctx context.Context) {
	age, err := s.store.StampAge(ctx)
	if err != nil {
		age = 0
	}
	pause(ctx, s.gap()+minRoundPause-max(age, 0), nil)
}

// timerRound judges everything at the instant of its stamp, so that an outage in the middle of the
// round cannot pass for an executor's silence. It returns how long to wait for the next.
func (s *Service) timerRound(ctx context.Context) (time.Duration, error) {
	began := time.Now()
	var now, resumedAt time.Time
	err := s.write(ctx, func(c change) (err error) {
		now = c.now
		resumedAt, err = c.store.Stamp(c.tx, now, c.gap())
		return err
	})
	if err != nil {
		return 0, err
	}
	due, err := s.store.Due(s.db.Read(ctx), now, timersPerRound)
	if err != nil {
		return 0, err
	}
	var ticks errgroup.Group
	ticks.SetLimit(timersAtOnce)
	for _, id := range due {
		ticks.Go(func() error { return s.tick(ctx, id, now, resumedAt) })
	}
	if err := ticks.Wait(); err != nil {
		return 0, err
	}
	next, err := s.store.NextDue(s.db.Read(ctx), now.Add(s.stampInterval()))
	return next.Sub(now) - time.Since(began), err
}

func (s *Service) tick(ctx context.Context, id string, now, resumedAt time.Time) error {
	err := s.db.Write(ctx, func(tx *database.Tx) error {
		c := change{s, tx, now}
		before, err := c.store.LockAttempt(c.tx, id)
		if err != nil || before.Ended() {
			return err
		}
		silent, err := c.store.Silent(c.tx.Reader, id, now)
		if err != nil {
			return err
		}
		after, err := before.Apply(attempt.Tick{ResumedAt: resumedAt, Silent: silent}, now)
		if err != nil {
			return err
		}
		// Even if the state is the same, the stored deadline may date from another configuration.
		return c.update(before, after)
	})
	if err != nil && !errors.Is(err, store.ErrUnknown) {
		return fmt.Errorf("attempt %s: %w", id, err)
	}
	return nil
}

// pause returns after d, or sooner if ctx ends or wake is signalled.
func pause(ctx context.Context, d time.Duration, wake <-chan struct{}) {
	select {
	case <-ctx.Done():
	case <-wake:
	case <-time.After(d):
	}
}
