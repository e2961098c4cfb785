package runner

import (
	"context"
	"slices"
	"time"

	"google.golang.org/protobuf/proto"
	k8srand "k8s.io/apimachinery/pkg/util/rand"

	"github.com/landfall-workflows/landfall/pkg/api/idempotency"
	"github.com/landfall-workflows/landfall/pkg/language/definition"
	"github.com/landfall-workflows/landfall/pkg/platform/database"
	"github.com/landfall-workflows/landfall/pkg/spec"
	orchestratorv1 "github.com/landfall-workflows/landfall/proto/landfall/orchestrator/v1"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/artifactgc"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/engine"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/monitoring"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/references"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/retention"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/store"
)

// commit stores a reconciliation's changes, with all that follows from them.
func (r *Runner) commit(tx *database.Tx, was store.Baseline, changes engine.Changes) error {
	workflow, now := changes.Run.Workflow, time.Now()
	if err := store.Save(tx, was, changes, now); err != nil {
		return err
	}
	monitoring.TraceLaunches(changes)
	tx.AfterCommit(func() {
		if !changes.WakeAt.IsZero() && time.Until(changes.WakeAt) < timerScanInterval {
			r.Inbox.Wake()
		}
		monitoring.Reconciled(changes)
	})
	if changes.Ended {
		if err := r.reportEnding(tx, changes.Run, false); err != nil {
			return err
		}
	}
	for _, memo := range changes.Memos {
		if err := store.SaveMemo(tx, workflow.Namespace, memo, now); err != nil {
			return err
		}
	}
	if err := r.orders.Put(tx, changes.Orders...); err != nil {
		return err
	}
	if err := r.lookups.Put(tx, changes.Lookups...); err != nil {
		return err
	}
	if err := r.trackArtifacts(tx, changes); err != nil {
		return err
	}
	return r.Locks.Apply(tx, changes)
}

// reportEnding tells the scheduler that the run of a slot has ended.
func (r *Runner) reportEnding(tx *database.Tx, record *orchestratorv1.RunRecord, deleted bool) error {
	if record.Slot == nil {
		return nil
	}
	return r.endings.Put(tx, &orchestratorv1.RunEnding{Slot: record.Slot, Workflow: proto.CloneOf(record.Workflow), Deleted: deleted})
}

// trackArtifacts records the new artifacts. At the run's end, it collects those under OnWorkflowCompletion.
func (r *Runner) trackArtifacts(tx *database.Tx, changes engine.Changes) error {
	workflow := changes.Run.Workflow
	if err := retention.Track(tx, changes); err != nil {
		return err
	}
	if err := r.copyLogs(tx, changes); err != nil {
		return err
	}
	if err := store.AddGarbage(tx, workflow.Uid, artifactgc.Find(changes.Nodes)); err != nil || !changes.Ended {
		return err
	}
	return r.collectGarbage(tx, workflow.Uid, false)
}

// copyLogs starts the helper workflows in the transaction that ends their steps, so that none is lost. Each refers
// to its log, since the workflow may be deleted before it has run.
func (r *Runner) copyLogs(tx *database.Tx, changes engine.Changes) error {
	owner := changes.Run.Workflow
	for _, c := range changes.LogCopies {
		helper, err := artifactgc.LogCopier(owner.Namespace, owner.Name, c.Log, c.Pod)
		if err != nil {
			return err
		}
		if err := r.startHelper(tx, helper, references.Set{c.Log.Stored.Key: false}); err != nil {
			return err
		}
	}
	return nil
}

// collectGarbage starts the helper workflows in the transaction that ends or deletes a run, so that none is lost.
// What is in Landfall's own store needs none.
func (r *Runner) collectGarbage(tx *database.Tx, uid string, deleted bool) error {
	if deleted {
		if err := retention.Release(r.DB, tx, uid); err != nil {
			return err
		}
	}
	definitions, err := store.TakeGarbage(tx, uid, deleted)
	if err != nil || len(definitions) == 0 {
		return err
	}
	owner, err := store.Definition(tx.Reader, uid)
	if err != nil {
		return err
	}
	if definitions, err = retention.Collect(tx, owner.Workflow.Namespace, definitions); err != nil {
		return err
	}
	helpers, err := artifactgc.Deleters(owner, definitions)
	for i := 0; err == nil && i < len(helpers); i++ {
		err = r.startHelper(tx, helpers[i], nil)
	}
	return err
}

// collectExternalGarbage collects what a deletion would, except the artifacts in Landfall's own store.
func (r *Runner) collectExternalGarbage(tx *database.Tx, uid string) error {
	items, err := store.GarbageAwaitingDeletion(tx.Reader, uid)
	if err != nil {
		return err
	}
	if err := store.CollectGarbageNow(tx, uid, slices.DeleteFunc(items, artifactgc.Item.InOwnStore)); err != nil {
		return err
	}
	return r.collectGarbage(tx, uid, false)
}

// startHelper creates a helper workflow, which refers to the keys in Landfall's own store that it will read.
func (r *Runner) startHelper(tx *database.Tx, helper *spec.Workflow, keys references.Set) error {
	helper.Name = helper.GenerateName + k8srand.String(10) // That is long enough for the name not to be taken.
	submission, err := NewSubmission(&definition.Resolved{Workflow: helper}, idempotency.Key{})
	if err != nil {
		return err
	}
	submission.helper = true
	created := r.reconcileNew(context.Background(), submission)
	created.keys = keys
	return r.Insert(tx, created)
}
