package lockmanager

import (
	"cmp"
	"context"
	"log/slog"
	"maps"
	"slices"
	"time"

	podmanagerv1 "github.com/landfall-workflows/landfall/proto/landfall/podmanager/v1"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/locks"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/store"
)

// A namespace's own limit on parallel workflows comes from its label, and is kept in the lock table. So a
// submission makes no call for it, and the last limits apply while the pod-manager or the API server is down.
const (
	labelInterval = 2 * time.Second
	// unreadableInterval is for an installation that has no namespaces, or no permission to read them.
	unreadableInterval = time.Minute
)

// LoadNamespaceLimits reads from the lock table which namespaces have limits of their own.
func (m *Manager) LoadNamespaceLimits(ctx context.Context) error {
	stored, err := store.NamespaceLimits(m.DB.Read(ctx))
	if err == nil {
		m.labelLimits.Store(&stored)
	}
	return err
}

// NamespaceLimit is the limit on parallel workflows that a run in a namespace must queue for, or 0.
func (m *Manager) NamespaceLimit(namespace string) int32 {
	if limits := m.labelLimits.Load(); limits != nil {
		if limit, found := (*limits)[namespace]; found {
			return cmp.Or(limit, locks.Unlimited)
		}
	}
	return m.NamespaceParallelism
}

// FollowNamespaceLimits copies the namespaces' labels into the lock table, until ctx ends.
func (m *Manager) FollowNamespaceLimits(ctx context.Context) {
	var unreadable bool
	for failures := 0; ctx.Err() == nil; {
		var err error
		pause := labelInterval
		if unreadable, err = m.refreshNamespaceLimits(ctx, unreadable); unreadable {
			pause = unreadableInterval
		}
		if failures++; err == nil {
			failures = 0
		} else if failures%30 == 5 && ctx.Err() == nil { // A restart of the pod-manager is not worth a warning.
			slog.WarnContext(ctx, "cannot read the namespaces' limits on parallel workflows, so the last ones stay in force", "error", err)
		}
		select {
		case <-ctx.Done():
		case <-time.After(pause):
		}
	}
}

// refreshNamespaceLimits lifts the limits only when the labels are unreadable twice in a row. A brief
// refusal, as while a role is replaced, would otherwise start every workflow that waits.
func (m *Manager) refreshNamespaceLimits(ctx context.Context, wasUnreadable bool) (unreadable bool, _ error) {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	response, err := m.PodManager.ListNamespaceLimits(ctx, &podmanagerv1.ListNamespaceLimitsRequest{})
	if err != nil || response.GetUnreadable() && !wasUnreadable {
		return response.GetUnreadable(), err
	}
	return response.GetUnreadable(), m.setNamespaceLimits(ctx, response.GetLimits())
}

// setNamespaceLimits writes only what has changed.
func (m *Manager) setNamespaceLimits(ctx context.Context, limits map[string]int32) error {
	m.labelLimits.Store(&limits)
	stored, err := store.NamespaceLimits(m.DB.Read(ctx))
	if err != nil {
		return err
	}
	taken, err := store.RunningWithoutTicket(m.DB.Read(ctx), slices.Collect(maps.Keys(limits)))
	if err != nil {
		return err
	}
	wanted := make(map[string]int32, len(limits))
	for namespace, limit := range limits {
		wanted[namespace] = locks.Unlimited
		if limit > 0 {
			wanted[namespace] = max(limit-taken[namespace], 0)
		}
	}
	if maps.Equal(stored, wanted) {
		return nil
	}
	return m.write(ctx, func(table *store.LockTable) error { return m.changeQuotas(table, stored, wanted) })
}

func (m *Manager) changeQuotas(table *store.LockTable, stored, wanted map[string]int32) (err error) {
	var changed []string
	for namespace, limit := range wanted {
		if old, found := stored[namespace]; !found || old != limit {
			changed = append(changed, locks.Quota(namespace))
			err = cmp.Or(err, table.SetLimit(locks.Quota(namespace), limit))
		}
	}
	for namespace := range stored {
		if _, found := wanted[namespace]; !found {
			changed = append(changed, locks.Quota(namespace))
			err = cmp.Or(err, table.UnsetLimit(locks.Quota(namespace), cmp.Or(m.NamespaceParallelism, locks.Unlimited)))
		}
	}
	if err != nil {
		return err
	}
	return locks.Advance(table, changed...)
}
