// Package lockmanager keeps the lock table, in which runs queue for mutexes, semaphores and limits on
// parallel workflows. Package locks has the rules, and this package the transactions and loops that apply them.
//
// Transactions that change the table are serialized. A grant reaches its run through the inbox.
package lockmanager

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"sync/atomic"
	"time"

	"github.com/landfall-workflows/landfall/pkg/platform/database"
	orchestratorv1 "github.com/landfall-workflows/landfall/proto/landfall/orchestrator/v1"
	podmanagerv1 "github.com/landfall-workflows/landfall/proto/landfall/podmanager/v1"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/engine"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/engine/tickets"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/inbox"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/locks"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/store"
)

// ErrInUse means that a semaphore is held or waited for.
var ErrInUse = errors.New("the semaphore is held or waited for")

// callTimeout bounds a call to the pod-manager.
const callTimeout = 15 * time.Second

// Manager changes the lock table.
type Manager struct {
	DB         *database.DB
	PodManager podmanagerv1.PodManagerServiceClient
	Inbox      *inbox.Inbox
	// Parallelism and NamespaceParallelism are the config's limits on parallel workflows. Zero means none.
	Parallelism, NamespaceParallelism int32

	// labelLimits are the limits that namespaces' labels set, by namespace.
	labelLimits atomic.Pointer[map[string]int32]
}

// change changes the lock table within tx, and notifies the runs whose tickets that grants.
func (m *Manager) change(tx *database.Tx, change func(*store.LockTable) error) error {
	table, err := store.OpenLockTable(tx)
	if err == nil {
		err = change(table)
	}
	for i := 0; err == nil && i < len(table.Granted); i++ {
		ticket := table.Granted[i]
		grant := &orchestratorv1.Grant{NodeId: ticket.NodeID, Ticket: ticket.Number}
		err = m.Inbox.Send(tx, ticket.RunUID, &orchestratorv1.InboxEvent{Kind: &orchestratorv1.InboxEvent_Grant{Grant: grant}})
	}
	return err
}

// write is change in a transaction of its own.
func (m *Manager) write(ctx context.Context, change func(*store.LockTable) error) error {
	return m.DB.Write(ctx, func(tx *database.Tx) error { return m.change(tx, change) })
}

// Apply queues a reconciliation's new tickets and releases its returned ones, in the transaction that stores it.
func (m *Manager) Apply(tx *database.Tx, changes engine.Changes) error {
	if len(changes.Tickets)+len(changes.Returned) == 0 {
		return nil
	}
	workflow, returned := changes.Run.Workflow, map[int64]bool{}
	for _, number := range changes.Returned {
		returned[number] = true
	}
	added := slices.DeleteFunc(slices.Clone(changes.Tickets), func(t *orchestratorv1.Ticket) bool { return returned[t.Number] })
	for _, release := range changes.DeferredReleases {
		delete(returned, release.Ticket)
	}
	return m.change(tx, func(table *store.LockTable) error {
		if err := table.DeferReleases(workflow, changes.DeferredReleases); err != nil {
			return err
		}
		unblocked, err := release(table, workflow.Uid, slices.Sorted(maps.Keys(returned)))
		if err != nil {
			return err
		}
		for _, ticket := range added {
			resized, err := table.Enqueue(workflow, ticket)
			if err == nil && len(resized)+len(unblocked) == 0 {
				_, err = locks.Offer(table, store.TicketOf(workflow.Uid, ticket))
			} else {
				unblocked = append(unblocked, store.TicketOf(workflow.Uid, ticket).Locks...)
			}
			if err != nil {
				return err
			}
		}
		return locks.Advance(table, unblocked...)
	})
}

// ReturnAll returns the changes that Apply needs for a run that is about to be deleted: all of its tickets are
// released, but each only once the attempts that run under it have ended.
func ReturnAll(reader database.Reader, record *orchestratorv1.RunRecord) (engine.Changes, error) {
	numbers, err := store.UndeferredTickets(reader, record.Workflow.Uid)
	if err != nil || len(numbers) == 0 {
		return engine.Changes{}, err
	}
	nodes, err := store.UnsettledNodes(reader, record.Workflow.Uid)
	return engine.Changes{Run: record, Returned: numbers, DeferredReleases: tickets.DeferredReleases(record, nodes)}, err
}

// ReleaseDeferred releases the tickets that a deleted or abandoned run has kept for some attempts, which have ended.
// It must follow the reconciliation that applies those endings, since that may be the one to abandon the run.
func (m *Manager) ReleaseDeferred(ctx context.Context, uid string, attemptIDs []string) error {
	if len(attemptIDs) == 0 {
		return nil
	}
	if found, err := store.HasDeferredReleases(m.DB.Read(ctx), uid); err != nil || !found {
		return err
	}
	return m.write(ctx, func(table *store.LockTable) error {
		var returned []int64
		for _, id := range attemptIDs {
			numbers, err := table.EndAttempt(uid, id)
			if err != nil {
				return err
			}
			returned = append(returned, numbers...)
		}
		return releaseAndAdvance(table, uid, returned)
	})
}

// release removes some of a run's tickets, and returns the locks whose queues may now move.
func release(table *store.LockTable, uid string, numbers []int64) (unblocked []string, err error) {
	for _, number := range numbers {
		names, err := table.Release(uid, number)
		if err == nil {
			names, err = locks.Unblocked(table, names)
		}
		if err != nil {
			return nil, err
		}
		unblocked = append(unblocked, names...)
	}
	return unblocked, nil
}

func releaseAndAdvance(table *store.LockTable, uid string, numbers []int64) error {
	unblocked, err := release(table, uid, numbers)
	if err != nil {
		return err
	}
	return locks.Advance(table, unblocked...)
}

// SetLimit creates or resizes a semaphore whose limit is kept in the database.
func (m *Manager) SetLimit(ctx context.Context, name string, limit int32) error {
	return m.write(ctx, func(table *store.LockTable) error {
		if err := table.SetLimit(name, limit); err != nil {
			return err
		}
		return locks.Advance(table, name)
	})
}

// DeleteLimit undoes SetLimit. It fails with store.ErrNotFound or ErrInUse.
func (m *Manager) DeleteLimit(ctx context.Context, name string) error {
	return m.write(ctx, func(table *store.LockTable) error {
		if semaphore, err := store.Semaphore(table.Reader, name); err != nil {
			return err
		} else if semaphore.Holders+semaphore.Waiters > 0 {
			return ErrInUse
		}
		return table.Delete(name)
	})
}

// RefreshLimits reads again the limit of each lock that is waited for, and moves its queue.
func (m *Manager) RefreshLimits(ctx context.Context) error {
	names, err := store.AwaitedLocks(m.DB.Read(ctx))
	for _, name := range names {
		limit, known := m.currentLimit(ctx, name)
		err = cmp.Or(err, m.write(ctx, func(table *store.LockTable) error {
			if known {
				// A lock that was unlimited, and still is, blocks nothing, however long its queue is.
				if resized, err := table.Resize(name, limit); err != nil || !resized && limit == locks.Unlimited {
					return err
				}
			}
			return locks.Advance(table, name)
		}))
	}
	return err
}

// currentLimit reports false for a ConfigMap that cannot be read now, whose last limit then stays in force.
func (m *Manager) currentLimit(ctx context.Context, name string) (limit int32, known bool) {
	if locks.IsQuota(name) {
		if limit = m.NamespaceParallelism; name == locks.Quota("") {
			limit = m.Parallelism
		}
		return cmp.Or(limit, locks.Unlimited), true
	}
	namespace, configMap, key, found := locks.Source(name)
	if !found {
		return 0, false
	}
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	question := &podmanagerv1.Question{Kind: &podmanagerv1.Question_ConfigMapKey{ConfigMapKey: &podmanagerv1.ConfigMapKey{Name: configMap, Key: key}}}
	response, err := m.PodManager.Ask(ctx, &podmanagerv1.AskRequest{Namespace: namespace, Question: question})
	if err == nil {
		limit, err = locks.ParseLimit(response.GetAnswer().GetValue())
	}
	return limit, err == nil
}
