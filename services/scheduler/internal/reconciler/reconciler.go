// Package reconciler keeps each cron workflow's ledger up to date, and has the orchestrator start its slots.
//
// A reconciliation is one transaction, under the lock of the cron workflow's row, in which package
// ledger decides. It stores when the next one is due. The calls to the orchestrator that it plans are
// made after its commit, and the next reconciliation records their results. Any replica may repeat any of them.
package reconciler

import (
	"context"
	"errors"
	"time"

	"github.com/google/uuid"
	"golang.org/x/sync/errgroup"
	"google.golang.org/grpc"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/landfall-workflows/landfall/pkg/api/idempotency"
	"github.com/landfall-workflows/landfall/pkg/language/expression"
	"github.com/landfall-workflows/landfall/pkg/language/expression/worker"
	"github.com/landfall-workflows/landfall/pkg/platform/database"
	"github.com/landfall-workflows/landfall/pkg/spec"
	orchestratorv1 "github.com/landfall-workflows/landfall/proto/landfall/orchestrator/v1"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
	"github.com/landfall-workflows/landfall/services/scheduler/internal/ledger"
	"github.com/landfall-workflows/landfall/services/scheduler/internal/store"
)

// Reconciler changes cron workflows, and makes the calls to the orchestrator that follow.
type Reconciler struct {
	db         *database.DB
	slots      orchestratorv1.SlotServiceClient
	workflows  landfallv1.WorkflowServiceClient
	ledgerSize int
	metrics    instruments
	workers    *worker.Pool
}

// New returns a Reconciler that keeps ledgerSize slots of each cron workflow.
func New(ctx context.Context, db *database.DB, orchestrator grpc.ClientConnInterface, ledgerSize int) *Reconciler {
	return &Reconciler{
		db: db, ledgerSize: ledgerSize, metrics: newInstruments(ctx), workers: worker.NewPool(),
		slots:     orchestratorv1.NewSlotServiceClient(orchestrator),
		workflows: landfallv1.NewWorkflowServiceClient(orchestrator),
	}
}

// Create stores a new cron workflow, and gives its manifest a UID. It fails with store.ErrExists if
// the name or the key is taken.
func (r *Reconciler) Create(ctx context.Context, document *spec.Document, key idempotency.Key) error {
	uid, err := uuid.NewV7()
	if err != nil {
		return err
	}
	return r.write(ctx, func(tx *database.Tx, evaluator expression.Evaluator) error {
		manifest, now := document.CronWorkflow, time.Now()
		manifest.UID, manifest.CreationTimestamp, manifest.Generation = types.UID(uid.String()), metav1.NewTime(now), 1
		record := ledger.NewRecord(now)
		record.RequestDigest, record.Schedule = key.Digest, document.Schedule()
		if err := store.Insert(tx, manifest, record, key.Text); err != nil {
			return err
		}
		t, err := r.begin(tx, evaluator, store.Cron{Manifest: manifest})
		if err != nil {
			return err
		}
		return t.end(t.Due())
	})
}

// Update changes a cron workflow, after recording its slots up to now. The calls that follow from
// the change are left to the timer.
func (r *Reconciler) Update(ctx context.Context, cron store.Cron, change func(*Tx) error) error {
	return r.write(ctx, func(tx *database.Tx, evaluator expression.Evaluator) error {
		t, err := r.begin(tx, evaluator, cron)
		if err != nil {
			return err
		}
		if t.Record.Deleted {
			return store.ErrNotFound
		}
		t.Tick()
		if err := change(t); err != nil {
			return err
		}
		t.Tick()
		if err := t.saveSlots(); err != nil {
			return err
		}
		due := t.Due()
		if calls, err := r.cleanupCalls(t); err != nil {
			return err
		} else if len(calls) > 0 || t.Record.Deleted {
			due = t.Now
		}
		return t.end(due)
	})
}

// RecordEndings records how the runs of some slots have ended. It ignores cron workflows that are gone.
func (r *Reconciler) RecordEndings(ctx context.Context, endings []*orchestratorv1.RunEnding) error {
	byCron := map[string][]*orchestratorv1.RunEnding{}
	for _, ending := range endings {
		uid := ending.GetSlot().GetCronUid()
		byCron[uid] = append(byCron[uid], ending)
	}
	var group errgroup.Group
	group.SetLimit(maxWorkers)
	for uid, endings := range byCron {
		group.Go(func() error {
			if err := r.recordEndings(ctx, uid, endings); !errors.Is(err, store.ErrNotFound) {
				return err
			}
			return nil
		})
	}
	return group.Wait()
}

func (r *Reconciler) recordEndings(ctx context.Context, uid string, endings []*orchestratorv1.RunEnding) error {
	cron, err := store.ByUID(r.db.Read(ctx), uid)
	if err != nil {
		return err
	}
	return r.Update(ctx, cron, func(t *Tx) error {
		for _, ending := range endings {
			if err := t.loadAt(ending.Slot.Instant.AsTime()); err != nil {
				return err
			}
			t.RecordEnding(ending)
		}
		return nil
	})
}
