package store

import (
	"context"
	"errors"
	"math"
	"time"

	"github.com/landfall-workflows/landfall/pkg/platform/database"
	podmanagerv1 "github.com/landfall-workflows/landfall/proto/landfall/podmanager/v1"
)

// ErrRunEnded says that a provision was overtaken by the end or the deletion of its run.
var ErrRunEnded = errors.New("the workflow has ended")

// The ends of the range of Provision.BudgetEnded and Provision.ClaimsEnded.
const (
	NotEnded     = -1
	endedForGood = math.MaxInt32
)

// Provision is the objects that a run has asked for, and how many of them it still needs.
type Provision struct {
	RunUID, Namespace string
	Requested         *podmanagerv1.Provision
	// BusyUntil is how long some replica may still be creating them.
	BusyUntil time.Time
	// BudgetEnded and ClaimsEnded are the run's manual retries when it last gave those objects up.
	BudgetEnded, ClaimsEnded int32
	hasOwner, ownerEnded     bool
	version                  int64
}

// Provision stores a provision whose objects are about to be created, or returns ErrRunEnded.
func (s *Store) Provision(ctx context.Context, request *podmanagerv1.AskRequest, busyUntil time.Time) error {
	requested := request.GetQuestion().GetProvision()
	return s.provision(ctx, request.GetRunUid(), `
		INSERT INTO podmanager_provisions AS p (run_uid, namespace, asked, busy_until) VALUES ($1, $2, $3, $4)
		ON CONFLICT (run_uid) DO UPDATE SET asked = excluded.asked, busy_until = excluded.busy_until, version = p.version + 1
		WHERE p.budget_ended < $5`,
		request.GetNamespace(), requested, busyUntil.UnixMicro(), requested.GetRetries())
}

// RecordOwner notes that a run's owner object is about to be created, or returns ErrRunEnded if the run is deleted.
// The columns call that object an anchor.
func (s *Store) RecordOwner(ctx context.Context, runUID, namespace string, retries int32, busyUntil time.Time) error {
	return s.provision(ctx, runUID, `
		INSERT INTO podmanager_provisions AS p (run_uid, namespace, anchored, anchor_needed, busy_until) VALUES ($1, $2, TRUE, $3, $4)
		ON CONFLICT (run_uid) DO UPDATE SET anchored = TRUE, busy_until = excluded.busy_until, version = p.version + 1,
			anchor_needed = CASE WHEN p.anchor_needed > $3 THEN p.anchor_needed ELSE $3 END`,
		namespace, retries, busyUntil.UnixMicro())
}

// provision runs a statement with the run's UID as $1. It returns ErrRunEnded if the run is deleted, or no row changes.
func (s *Store) provision(ctx context.Context, runUID, statement string, rest ...any) error {
	var stored int64
	err := s.db.Write(ctx, func(tx *database.Tx) error {
		stored = 0
		deleted, err := lockRun(tx, runUID)
		if !deleted && err == nil {
			stored, err = tx.Count(statement, append([]any{runUID}, rest...)...)
		}
		return err
	})
	if err == nil && stored == 0 {
		return ErrRunEnded
	}
	return err
}

// endProvision leaves a row even for a run that has asked for nothing, since its lookup may be on its way.
func (b *batch) endProvision(order *podmanagerv1.Order, budget, claims int32) error {
	var hasObjects bool
	err := b.tx.Get(`
		INSERT INTO podmanager_provisions AS p (run_uid, namespace, budget_ended, claims_ended) VALUES ($1, $2, $3, $4)
		ON CONFLICT (run_uid) DO UPDATE SET
			budget_ended = CASE WHEN p.budget_ended > $3 THEN p.budget_ended ELSE $3 END,
			claims_ended = CASE WHEN p.claims_ended > $4 THEN p.claims_ended ELSE $4 END,
			due_at = CASE WHEN p.asked IS NOT NULL OR p.anchored THEN CAST($5 AS BIGINT) END, version = p.version + 1
		RETURNING asked IS NOT NULL OR anchored`, order.GetRunUid(), order.GetNamespace(), budget, claims, b.due).Scan(&hasObjects)
	if hasObjects {
		b.work.Provisions = append(b.work.Provisions, order.GetRunUid())
	}
	return err
}

// DueProvision returns a run's provision, unless none of it is waiting to be removed.
func (s *Store) DueProvision(ctx context.Context, runUID string) (p Provision, due bool, err error) {
	p = Provision{RunUID: runUID, Requested: new(podmanagerv1.Provision)}
	var busyUntil int64
	err = s.db.Read(ctx).Get(`
		SELECT namespace, asked, busy_until, anchored, anchor_ended >= anchor_needed, budget_ended, claims_ended, version
		FROM podmanager_provisions WHERE run_uid = $1 AND due_at IS NOT NULL`, runUID,
	).Scan(&p.Namespace, p.Requested, &busyUntil, &p.hasOwner, &p.ownerEnded, &p.BudgetEnded, &p.ClaimsEnded, &p.version)
	if errors.Is(err, database.ErrNoRows) {
		return p, false, nil
	}
	p.BusyUntil = time.UnixMicro(busyUntil)
	return p, err == nil, err
}

// FinishProvision notes that a removal is done, unless the provision has changed since it was read.
func (s *Store) FinishProvision(ctx context.Context, p Provision) error {
	if p.ClaimsEnded == endedForGood {
		return s.exec(ctx, `DELETE FROM podmanager_provisions WHERE run_uid = $1`, p.RunUID)
	}
	return s.exec(ctx, `UPDATE podmanager_provisions SET due_at = NULL WHERE run_uid = $1 AND version = $2`, p.RunUID, p.version)
}

// PostponeProvision postpones a removal, unless the provision has changed since it was read.
func (s *Store) PostponeProvision(ctx context.Context, p Provision, due time.Time) error {
	return s.exec(ctx, `UPDATE podmanager_provisions SET due_at = $3 WHERE run_uid = $1 AND version = $2 AND due_at IS NOT NULL`,
		p.RunUID, p.version, due.UnixMicro())
}

// endOwner gives up the owner object of an archived run, whose provision has a row by now.
func (b *batch) endOwner(runUID string, retries int32) error {
	return b.tx.Exec(`UPDATE podmanager_provisions SET anchor_ended = $2 WHERE run_uid = $1 AND anchor_ended < $2`, runUID, retries)
}

// DropsOwner reports whether the run has an owner object, and is deleted or has not needed that since it
// was archived. Until then its objects stay.
func (p Provision) DropsOwner() bool {
	return p.hasOwner && (p.ClaimsEnded == endedForGood || p.ownerEnded)
}
