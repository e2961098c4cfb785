package lockmanager

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"time"

	"github.com/landfall-workflows/landfall/pkg/platform/database"
	orchestratorv1 "github.com/landfall-workflows/landfall/proto/landfall/orchestrator/v1"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/locks"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/store"
)

const (
	// searchInterval is how often a lock table that has changed is searched for deadlocks.
	searchInterval = time.Second
	// pauseFactor keeps the searches of a huge lock table to a small share of the time.
	pauseFactor = 10
	maxPause    = 15 * time.Second
	// maxVictims keeps one transaction short. The next search finds the rest.
	maxVictims = 1000
)

// NestingFunc returns what [engine.Run.Nesting] says of a run that holds some tickets.
type NestingFunc func(ctx context.Context, uid string, held map[int64]bool) (map[int64][]int64, error)

// DetectDeadlocks searches the lock table at the start and whenever it has changed, until ctx ends.
// No reconciliation waits for that.
func (m *Manager) DetectDeadlocks(ctx context.Context, nestingOf NestingFunc) {
	for searched := int64(-1); ; {
		began, ended := time.Now(), 0
		version, err := store.LockTableVersion(m.DB.Read(ctx))
		if err == nil && version != searched {
			ended, err = m.BreakDeadlocks(ctx, nestingOf)
		}
		if err == nil {
			searched = version
		} else if ctx.Err() == nil {
			slog.WarnContext(ctx, "the search for deadlocks will be run again", "error", err)
		}
		pause := min(max(searchInterval, pauseFactor*time.Since(began)), maxPause)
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

// nesting is what a NestingFunc says of some runs, by their UIDs. It may be read before the lock table,
// since the nesting of two tickets never changes, and a ticket that it lacks is taken to block nothing.
type nesting map[string]map[int64][]int64

// BreakDeadlocks removes the tickets of the victims of deadlocks, has their runs end them, and returns their number.
func (m *Manager) BreakDeadlocks(ctx context.Context, nestingOf NestingFunc) (ended int, err error) {
	// A run that cannot be read must not keep the deadlocks of others from being broken.
	nested, unread := m.readNesting(ctx, nestingOf)
	if len(nested) == 0 {
		return 0, unread
	}
	if found, err := nested.deadlocks(m.DB.Read(ctx)); err != nil || len(found) == 0 {
		return 0, cmp.Or(err, unread)
	}
	err = m.write(ctx, func(table *store.LockTable) error {
		// Search again, now that no other replica can be breaking them too.
		found, err := nested.deadlocks(table.Reader)
		for ended = 0; err == nil && len(found) > 0 && ended < maxVictims; found = found[1:] {
			deadlock := found[0]
			deadlock.Victims = deadlock.Victims[:min(len(deadlock.Victims), maxVictims)]
			ended += len(deadlock.Victims)
			err = m.endVictims(table, deadlock)
		}
		return err
	})
	if err != nil {
		return 0, err
	}
	return ended, unread
}

// readNesting reads only the runs that both hold and wait, since every cycle goes through one.
func (m *Manager) readNesting(ctx context.Context, nestingOf NestingFunc) (nesting, error) {
	holders, err := store.HoldersThatWait(m.DB.Read(ctx))
	nested := nesting{}
	for uid, held := range holders {
		inside, runErr := nestingOf(ctx, uid, held)
		if runErr == nil && len(inside) > 0 {
			nested[uid] = inside
		} else if !errors.Is(runErr, store.ErrNotFound) {
			err = cmp.Or(err, runErr)
		}
	}
	return nested, err
}

func (n nesting) deadlocks(reader database.Reader) ([]locks.Deadlock, error) {
	limits, entries, err := store.AllTickets(reader)
	if err != nil {
		return nil, err
	}
	for i, entry := range entries {
		entries[i].Inside = n[entry.RunUID][entry.Number]
	}
	return locks.Deadlocks(limits, entries), nil
}

// endVictims removes their tickets at once, so that none is granted, or chosen again, while its event is in the inbox.
func (m *Manager) endVictims(table *store.LockTable, deadlock locks.Deadlock) (err error) {
	message := deadlock.Message(func(ticket locks.Ticket) locks.User {
		user, readErr := store.LockUser(table.Reader, ticket)
		err = cmp.Or(err, readErr)
		return locks.User{Namespace: user.Namespace, Name: user.Name}
	})
	if err != nil {
		return err
	}
	uid, numbers := deadlock.Victims[0].RunUID, []int64(nil)
	for _, victim := range deadlock.Victims {
		numbers = append(numbers, victim.Number)
		event := &orchestratorv1.Deadlock{NodeId: victim.NodeID, Ticket: victim.Number, Message: message}
		if err := m.Inbox.Send(table.Tx, uid, &orchestratorv1.InboxEvent{Kind: &orchestratorv1.InboxEvent_Deadlock{Deadlock: event}}); err != nil {
			return err
		}
	}
	return releaseAndAdvance(table, uid, numbers)
}
