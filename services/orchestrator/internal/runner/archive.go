package runner

import (
	"cmp"
	"context"
	"time"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/landfall-workflows/landfall/pkg/platform/database"
	orchestratorv1 "github.com/landfall-workflows/landfall/proto/landfall/orchestrator/v1"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/archive"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/engine"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/store"
)

// retire does what deleting a Workflow object does under Argo: the run goes, unless the archive keeps it.
func (r *Runner) retire(tx *database.Tx, record *orchestratorv1.RunRecord) error {
	if !r.options.Archive.Keeps(record, time.Now()) {
		return r.remove(tx, record)
	}
	// This cannot wait: the archive may keep it for ever, and the next run of its name may use the same keys.
	if err := r.collectForeignGarbage(tx, record.Workflow.Uid); err != nil {
		return err
	}
	if isArchived(record.Workflow) {
		return store.KeepUntil(tx, record.Workflow.Uid, time.Time{})
	}
	return r.archive(tx, record)
}

// Archive puts off the removal of an ended run, which spends that time in the archive. It fails as
// [engine.CheckRetries] does.
func (r *Runner) Archive(ctx context.Context, uid string, retries int32, keep time.Duration) error {
	var refusal error
	unchanged := func(workflow *landfallv1.Workflow) bool {
		refusal = engine.CheckRetries(workflow, &retries)
		return refusal == nil && isHistory(workflow)
	}
	err := r.removeIf(ctx, uid, unchanged, func(tx *database.Tx, record *orchestratorv1.RunRecord) error {
		stored, err := store.RunByUID(tx.Reader, uid)
		if err != nil {
			return err
		}
		until := time.Now().Add(keep)
		// The one timer of an ended run is that of its ttlStrategy, which its user did write.
		if expiry := time.UnixMicro(stored.WakeAt.Int64); stored.WakeAt.Valid && expiry.Before(until) {
			until = expiry
		}
		if err := r.archive(tx, record); err != nil {
			return err
		}
		return store.KeepUntil(tx, uid, until)
	})
	return cmp.Or(err, refusal)
}

func (r *Runner) archive(tx *database.Tx, record *orchestratorv1.RunRecord) error {
	record = proto.CloneOf(record)
	record.Workflow.ArchivedAt = timestamppb.Now()
	record.Workflow.Revision++
	if err := store.Archive(tx, record); err != nil {
		return err
	}
	attempts, err := store.AttemptIDs(tx.Reader, record.Workflow.Uid)
	if err != nil {
		return err
	}
	return r.orders.Put(tx, archive.Orders(record.Workflow, attempts)...)
}

// pruneArchive removes the archived runs whose time is up.
func (r *Runner) pruneArchive(ctx context.Context) error {
	now := time.Now()
	uids, err := store.KeptPast(r.db.Read(ctx), now)
	// One may have been retried since it was listed, and even archived again.
	stillDue := func(w *landfallv1.Workflow) bool { return isArchived(w) && !w.ArchivedAt.AsTime().After(now) }
	if err = cmp.Or(err, r.removeEach(ctx, uids, stillDue, r.retire)); err != nil {
		return err
	}
	cutoff := r.options.Archive.Cutoff(now)
	if cutoff.IsZero() {
		return nil
	}
	uids, err = store.ArchivedEndedBefore(r.db.Read(ctx), cutoff)
	return cmp.Or(err, r.removeEach(ctx, uids, stillDue, r.remove))
}

func isArchived(workflow *landfallv1.Workflow) bool { return workflow.ArchivedAt != nil }

// isHistory reports whether a run has ended, and is still listed.
func isHistory(workflow *landfallv1.Workflow) bool {
	return engine.Ended(workflow.Phase) && !isArchived(workflow)
}
