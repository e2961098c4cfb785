package runner

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/landfall-workflows/landfall/pkg/platform/database"
	orchestratorv1 "github.com/landfall-workflows/landfall/proto/landfall/orchestrator/v1"
	podmanagerv1 "github.com/landfall-workflows/landfall/proto/landfall/podmanager/v1"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/engine"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/locks"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/store"
)

// ErrInUse means that a semaphore is held or waited for.
var ErrInUse = errors.New("the semaphore is held or waited for")

// withBoard changes locks, and gives the runs that get one a turn once tx has committed.
func (r *Runner) withBoard(tx *database.Tx, change func(*store.Board) error) error {
	board, err := store.OpenBoard(tx)
	if err == nil {
		err = change(board)
	}
	if board.Granted > 0 {
		tx.AfterCommit(r.alarm.ring)
	}
	return err
}

// moveTickets is part of the transaction that starts or ends the tickets' holders.
func (r *Runner) moveTickets(tx *database.Tx, changes engine.Changes) error {
	if len(changes.Tickets)+len(changes.Returned) == 0 {
		return nil
	}
	workflow, returned := changes.Run.Workflow, map[int64]bool{}
	for _, number := range changes.Returned {
		returned[number] = true
	}
	drawn := slices.DeleteFunc(slices.Clone(changes.Tickets), func(t *orchestratorv1.Ticket) bool { return returned[t.Number] })
	for _, hold := range changes.Holds {
		delete(returned, hold.Ticket)
	}
	return r.withBoard(tx, func(board *store.Board) error {
		if err := store.AddHolds(tx, workflow, changes.Holds); err != nil {
			return err
		}
		stirred, err := leave(board, workflow.Uid, slices.Sorted(maps.Keys(returned)))
		if err != nil {
			return err
		}
		for _, ticket := range drawn {
			resized, err := board.Join(workflow, ticket)
			if err == nil && len(resized)+len(stirred) == 0 {
				_, err = locks.Offer(board, store.TicketOf(workflow.Uid, ticket))
			} else {
				stirred = append(stirred, store.TicketOf(workflow.Uid, ticket).Locks...)
			}
			if err != nil {
				return err
			}
		}
		return advance(board, stirred)
	})
}

// leave takes some of a run's tickets off the board, and returns the locks whose queues may now move.
func leave(board *store.Board, uid string, numbers []int64) (stirred []string, err error) {
	for _, number := range numbers {
		names, err := board.Leave(uid, number)
		if err == nil {
			names, err = locks.Stirred(board, names)
		}
		if err != nil {
			return nil, err
		}
		stirred = append(stirred, names...)
	}
	return stirred, nil
}

func advance(board *store.Board, stirred []string) error {
	return locks.Advance(board, slices.Compact(slices.Sorted(slices.Values(stirred)))...)
}

// SetLimit creates or resizes a semaphore whose limit is kept in the database.
func (r *Runner) SetLimit(ctx context.Context, name string, limit int32) error {
	return r.db.Write(ctx, func(tx *database.Tx) error {
		return r.withBoard(tx, func(board *store.Board) error {
			if err := board.Keep(name, limit); err != nil {
				return err
			}
			return locks.Advance(board, name)
		})
	})
}

// DeleteLimit undoes SetLimit. It fails with store.ErrNotFound or ErrInUse.
func (r *Runner) DeleteLimit(ctx context.Context, name string) error {
	return r.db.Write(ctx, func(tx *database.Tx) error {
		return r.withBoard(tx, func(board *store.Board) error {
			if semaphore, err := store.KeptLock(tx.Reader, name); err != nil {
				return err
			} else if semaphore.Holders+semaphore.Waiters > 0 {
				return ErrInUse
			}
			return board.Drop(name)
		})
	})
}

// ReviewLocks reads anew the limit of each lock that is waited for, and moves its queue.
func (r *Runner) ReviewLocks(ctx context.Context) error {
	names, err := store.AwaitedLocks(r.db.Read(ctx))
	for _, name := range names {
		limit, known := r.currentLimit(ctx, name)
		err = cmp.Or(err, r.db.Write(ctx, func(tx *database.Tx) error {
			return r.withBoard(tx, func(board *store.Board) error {
				if known {
					// A limit that was none, and still is, holds nothing back, however long its queue is.
					if resized, err := board.Resize(name, limit); err != nil || !resized && limit == locks.Unlimited {
						return err
					}
				}
				return locks.Advance(board, name)
			})
		}))
	}
	return err
}

// currentLimit knows none for a ConfigMap that cannot be read now, whose last limit then stands.
func (r *Runner) currentLimit(ctx context.Context, name string) (limit int32, known bool) {
	if locks.IsQuota(name) {
		if limit = r.options.Settings.NamespaceParallelism; name == locks.Quota("") {
			limit = r.options.Settings.Parallelism
		}
		return cmp.Or(limit, locks.Unlimited), true
	}
	namespace, configMap, key, found := locks.Source(name)
	if !found {
		return 0, false
	}
	ctx, cancel := context.WithTimeout(ctx, sweepInterval)
	defer cancel()
	question := &podmanagerv1.Question{Kind: &podmanagerv1.Question_ConfigMapKey{ConfigMapKey: &podmanagerv1.ConfigMapKey{Name: configMap, Key: key}}}
	response, err := r.options.PodManager.Ask(ctx, &podmanagerv1.AskRequest{Namespace: namespace, Question: question})
	if err == nil {
		limit, err = locks.ParseLimit(response.GetAnswer().GetValue())
	}
	return limit, err == nil
}
