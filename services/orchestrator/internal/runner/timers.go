package runner

import (
	"context"
	"log/slog"
	"time"

	"github.com/landfall-workflows/landfall/services/orchestrator/internal/store"
)

const (
	// timerScanInterval bounds how late a timer fires when the replica that set it has died.
	timerScanInterval = time.Second
	maxTimerTurns     = 32
)

// alarm tells the timer loop of a timer that is due before its next scan.
type alarm chan struct{}

func newAlarm() alarm { return make(alarm, 1) }

func (a alarm) expect(at time.Time) {
	if !at.IsZero() && time.Until(at) < timerScanInterval {
		a.ring()
	}
}

func (a alarm) ring() {
	select {
	case a <- struct{}{}:
	default:
	}
}

// fireTimers gives each run a turn when its timer is due or it has mail. Turns run side by side,
// so that a slow run delays no other.
func (r *Runner) fireTimers(ctx context.Context) {
	busy, finished := map[string]bool{}, make(chan string, maxTimerTurns)
	for {
		pause := r.startDueTurns(ctx, busy, finished)
		select {
		case uid := <-finished:
			for delete(busy, uid); len(finished) > 0; {
				delete(busy, <-finished)
			}
		case <-r.alarm:
		case <-time.After(pause):
		case <-ctx.Done():
			for range busy {
				<-finished
			}
			return
		}
	}
}

// startDueTurns returns how long it is until the next timer.
func (r *Runner) startDueTurns(ctx context.Context, busy map[string]bool, finished chan<- string) time.Duration {
	room := maxTimerTurns + int(r.slowTurns.Load())
	timers, err := store.Timers(r.db.Read(ctx), 2*room)
	if err != nil && ctx.Err() == nil {
		slog.WarnContext(ctx, "cannot read the workflows' timers", "error", err)
	}
	for _, timer := range timers {
		if wait := time.Until(timer.At); wait > 0 {
			return min(wait, timerScanInterval)
		}
		if !busy[timer.UID] && len(busy) < room {
			busy[timer.UID] = true
			go func() {
				r.fire(ctx, timer.UID)
				finished <- timer.UID
			}()
		}
	}
	return timerScanInterval
}

func (r *Runner) fire(ctx context.Context, uid string) {
	err := r.applyMail(ctx, uid)
	if err == nil || ctx.Err() != nil {
		return
	}
	slog.WarnContext(ctx, "a workflow's timer will fire again", "uid", uid, "error", err)
	select {
	case <-time.After(timerScanInterval):
	case <-ctx.Done():
	}
}
