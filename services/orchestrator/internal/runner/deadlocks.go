package runner

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"time"

	"github.com/landfall-workflows/landfall/pkg/language/expression/worker"
	"github.com/landfall-workflows/landfall/pkg/platform/database"
	orchestratorv1 "github.com/landfall-workflows/landfall/proto/landfall/orchestrator/v1"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/engine"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/locks"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/store"
)

const (
	// searchInterval is how often a board that has changed is searched for deadlocks.
	searchInterval = time.Second
	// restPerSearch keeps the searches of a huge board to a small share of the time.
	restPerSearch = 10
	// mostVictims keeps one transaction short. The next search finds the rest.
	mostVictims = 1000
)

// watchForDeadlocks searches the board at the start, and whenever it has changed. No turn waits for that.
func (r *Runner) watchForDeadlocks(ctx context.Context) {
	for searched := int64(-1); ; {
		began, ended := time.Now(), 0
		version, err := store.BoardVersion(r.db.Read(ctx))
		if err == nil && version != searched {
			ended, err = r.BreakDeadlocks(ctx)
		}
		if err == nil {
			searched = version
		} else if ctx.Err() == nil {
			slog.WarnContext(ctx, "the search for deadlocks will be run again", "error", err)
		}
		pause := min(max(searchInterval, restPerSearch*time.Since(began)), sweepInterval)
		if ended > 0 {
			pause = time.Since(began) // One deadlock may have hidden another.
		}
		select {
		case <-time.After(pause):
		case <-ctx.Done():
			return
		}
	}
}

// nesting is what [engine.Run.Nesting] says of some runs, by their UIDs. It may be read before the
// board, since how two tickets are nested never changes, and one that it lacks is taken to hold nobody up.
type nesting map[string]map[int64][]int64

// BreakDeadlocks takes the victims of deadlocks off the board, has their runs end them, and returns their number.
func (r *Runner) BreakDeadlocks(ctx context.Context) (ended int, err error) {
	// A run that cannot be read keeps no other from being helped.
	nested, unread := r.readNesting(ctx)
	if len(nested) == 0 {
		return 0, unread
	}
	if found, err := nested.deadlocks(r.db.Read(ctx)); err != nil || len(found) == 0 {
		return 0, cmp.Or(err, unread)
	}
	err = r.db.Write(ctx, func(tx *database.Tx) error {
		return r.withBoard(tx, func(board *store.Board) error {
			// Only now can nobody else, such as another replica, be breaking them too.
			found, err := nested.deadlocks(tx.Reader)
			for ended = 0; err == nil && len(found) > 0 && ended < mostVictims; found = found[1:] {
				deadlock := found[0]
				deadlock.Victims = deadlock.Victims[:min(len(deadlock.Victims), mostVictims)]
				ended += len(deadlock.Victims)
				err = r.endVictims(tx, board, deadlock)
			}
			return err
		})
	})
	if err != nil {
		return 0, err
	}
	return ended, unread
}

// readNesting asks only the runs that both hold and wait, since every cycle goes through one.
func (r *Runner) readNesting(ctx context.Context) (nesting, error) {
	holders, err := store.HoldersThatWait(r.db.Read(ctx))
	nested := nesting{}
	for uid, held := range holders {
		var inside map[int64][]int64
		_, turnErr := r.quickTurn(ctx, uid, r.commanding(func(run *engine.Run, now time.Time) (engine.Changes, error) {
			inside = run.Nesting(held)
			return run.Apply(now), nil
		}))
		if errors.Is(turnErr, worker.ErrSlow) {
			turnErr = nil // The nesting was read before that.
		}
		if turnErr == nil && len(inside) > 0 {
			nested[uid] = inside
		} else if !errors.Is(turnErr, store.ErrNotFound) {
			err = cmp.Or(err, turnErr)
		}
	}
	return nested, err
}

func (n nesting) deadlocks(reader database.Reader) ([]locks.Deadlock, error) {
	limits, entries, err := store.WholeBoard(reader)
	if err != nil {
		return nil, err
	}
	for i, entry := range entries {
		entries[i].Inside = n[entry.RunUID][entry.Number]
	}
	return locks.Deadlocks(limits, entries), nil
}

// endVictims removes their tickets at once, so that none is granted, or chosen again, while its mail is under way.
func (r *Runner) endVictims(tx *database.Tx, board *store.Board, deadlock locks.Deadlock) (err error) {
	message := deadlock.Message(func(ticket locks.Ticket) locks.User {
		user, readErr := store.LockUser(tx.Reader, ticket)
		err = cmp.Or(err, readErr)
		return locks.User{Namespace: user.Namespace, Name: user.Name}
	})
	if err != nil {
		return err
	}
	uid, numbers := deadlock.Victims[0].RunUID, []int64(nil)
	for _, victim := range deadlock.Victims {
		numbers = append(numbers, victim.Number)
		word := &orchestratorv1.Deadlock{NodeId: victim.NodeID, Ticket: victim.Number, Message: message}
		if err := r.post(tx, uid, &orchestratorv1.InboxEvent{Kind: &orchestratorv1.InboxEvent_Deadlock{Deadlock: word}}); err != nil {
			return err
		}
	}
	stirred, err := leave(board, uid, numbers)
	if err != nil {
		return err
	}
	return advance(board, stirred)
}
