package reconciler

import (
	"context"
	"fmt"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/types/known/durationpb"

	orchestratorv1 "github.com/landfall-workflows/landfall/proto/landfall/orchestrator/v1"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
	"github.com/landfall-workflows/landfall/services/scheduler/internal/ledger"
	"github.com/landfall-workflows/landfall/services/scheduler/internal/store"
)

// surplusRun is the run of a slot that is over a history limit.
type surplusRun struct {
	slot  *ledger.Slot
	limit ledger.HistoryLimit
}

// surplus returns some of the runs that are over their limits. It reads the slots as they are stored.
func (t *Tx) surplus() (runs []surplusRun, _ error) {
	succeeded, failed := t.HistoryLimits()
	for stage, limit := range map[store.Stage]ledger.HistoryLimit{store.Succeeded: succeeded, store.Failed: failed} {
		slots, err := store.Surplus(t.tx.Reader, t.uid, stage, limit.Runs, maxRemovals)
		if err != nil {
			return nil, err
		}
		for _, slot := range slots {
			runs = append(runs, surplusRun{slot, limit})
		}
	}
	return runs, nil
}

// removeSurplus keeps a run that has been retried manually since the ending that the ledger knows of.
func (r *Reconciler) removeSurplus(ctx context.Context, namespace string, surplus surplusRun) (result, error) {
	slot := surplus.slot.Slot
	found, err := r.workflows.GetWorkflow(ctx, &landfallv1.GetWorkflowRequest{Namespace: namespace, Uid: slot.RunUid, SummaryOnly: true})
	run := found.GetWorkflow()
	retried := err == nil && run.Retries >= surplus.slot.Endings
	if err == nil && !retried {
		err = r.removeRun(ctx, run, surplus.limit)
	}
	if err != nil && status.Code(err) != codes.NotFound {
		return nil, fmt.Errorf("remove %s: %w", slot.RunName, err)
	}
	return func(t *Tx) error {
		err := t.loadAt(slot.Instant.AsTime())
		if retried {
			t.RecordRetry(slot.Instant.AsTime(), run.Retries)
		} else {
			t.RecordRemoval(slot.Instant.AsTime(), surplus.slot.Endings)
		}
		return err
	}, nil
}

func (r *Reconciler) removeRun(ctx context.Context, run *landfallv1.Workflow, limit ledger.HistoryLimit) (err error) {
	if limit.ArchiveFor > 0 {
		_, err = r.slots.ArchiveRun(ctx, &orchestratorv1.ArchiveRunRequest{RunUid: run.Uid, Retries: run.Retries, Keep: durationpb.New(limit.ArchiveFor)})
	} else {
		_, err = r.workflows.DeleteWorkflow(ctx, &landfallv1.DeleteWorkflowRequest{Namespace: run.Namespace, Name: run.Name, Uid: run.Uid, IfRetries: &run.Retries})
	}
	return err
}
