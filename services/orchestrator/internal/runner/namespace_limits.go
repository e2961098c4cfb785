package runner

import (
	"cmp"
	"context"
	"log/slog"
	"maps"
	"slices"
	"time"

	"github.com/landfall-workflows/landfall/pkg/platform/database"
	orchestratorv1 "github.com/landfall-workflows/landfall/proto/landfall/orchestrator/v1"
	podmanagerv1 "github.com/landfall-workflows/landfall/proto/landfall/podmanager/v1"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/engine"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/locks"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/store"
)

// A namespace's own limit on parallel workflows comes from its label, and is kept on the board. So a
// submission asks nobody, and the last limits hold while the pod-manager or the API server is away.
const (
	labelInterval = 2 * time.Second
	// unreadableInterval is for an installation that has no namespaces, or no right to them.
	unreadableInterval = time.Minute
)

// LoadNamespaceLimits reads from the board which namespaces have limits of their own.
func (r *Runner) LoadNamespaceLimits(ctx context.Context) error {
	kept, err := store.KeptQuotas(r.db.Read(ctx))
	if err == nil {
		r.ownLimits.Store(&kept)
	}
	return err
}

// settingsFor has a run join its namespace's queue if that has a limit of its own. The board knows how much room there is.
func (r *Runner) settingsFor(record *orchestratorv1.RunRecord) engine.Settings {
	settings := r.options.Settings
	if own := r.ownLimits.Load(); own != nil {
		if limit, found := (*own)[record.Workflow.Namespace]; found {
			settings.NamespaceParallelism = cmp.Or(limit, locks.Unlimited)
		}
	}
	return settings
}

func (r *Runner) followNamespaceLimits(ctx context.Context) {
	var unreadable bool
	for failures := 0; ctx.Err() == nil; {
		var err error
		pause := labelInterval
		if unreadable, err = r.reviewNamespaceLimits(ctx, unreadable); unreadable {
			pause = unreadableInterval
		}
		if failures++; err == nil {
			failures = 0
		} else if failures%30 == 5 && ctx.Err() == nil { // A pod-manager that restarts is worth no line.
			slog.WarnContext(ctx, "cannot read the namespaces' limits on parallel workflows, so the last ones stand", "error", err)
		}
		select {
		case <-ctx.Done():
		case <-time.After(pause):
		}
	}
}

// reviewNamespaceLimits lifts the limits only when the labels are unreadable twice in a row. A brief
// refusal, as while a role is replaced, would otherwise start every workflow that waits.
func (r *Runner) reviewNamespaceLimits(ctx context.Context, wasUnreadable bool) (unreadable bool, _ error) {
	ctx, cancel := context.WithTimeout(ctx, sweepInterval)
	defer cancel()
	response, err := r.options.PodManager.ListNamespaceLimits(ctx, &podmanagerv1.ListNamespaceLimitsRequest{})
	if err != nil || response.GetUnreadable() && !wasUnreadable {
		return response.GetUnreadable(), err
	}
	return response.GetUnreadable(), r.setNamespaceLimits(ctx, response.GetLimits())
}

// setNamespaceLimits writes only what has changed.
func (r *Runner) setNamespaceLimits(ctx context.Context, limits map[string]int32) error {
	r.ownLimits.Store(&limits)
	kept, err := store.KeptQuotas(r.db.Read(ctx))
	if err != nil {
		return err
	}
	taken, err := store.RunningWithoutPlace(r.db.Read(ctx), slices.Collect(maps.Keys(limits)))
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
	if maps.Equal(kept, wanted) {
		return nil
	}
	return r.db.Write(ctx, func(tx *database.Tx) error {
		return r.withBoard(tx, func(board *store.Board) error { return r.changeQuotas(board, kept, wanted) })
	})
}

func (r *Runner) changeQuotas(board *store.Board, kept, wanted map[string]int32) (err error) {
	var changed []string
	for namespace, places := range wanted {
		if old, found := kept[namespace]; !found || old != places {
			changed = append(changed, locks.Quota(namespace))
			err = cmp.Or(err, board.Keep(locks.Quota(namespace), places))
		}
	}
	for namespace := range kept {
		if _, found := wanted[namespace]; !found {
			changed = append(changed, locks.Quota(namespace))
			err = cmp.Or(err, board.Unkeep(locks.Quota(namespace), cmp.Or(r.options.Settings.NamespaceParallelism, locks.Unlimited)))
		}
	}
	if err != nil {
		return err
	}
	return advance(board, changed)
}
