package reconciler

import (
	"context"
	"fmt"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/durationpb"

	orchestratorv1 "github.com/landfall-workflows/landfall/proto/landfall/orchestrator/v1"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
	"github.com/landfall-workflows/landfall/services/scheduler/internal/ledger"
	"github.com/landfall-workflows/landfall/services/scheduler/internal/store"
)

// maxRemovals keeps a long history from delaying the next slot.
const maxRemovals = 10

// cleanupCalls plans the removal of runs that are over the history limits, and of the verdicts of
// pruned slots. It reads the slots as they are stored.
func (r *Reconciler) cleanupCalls(t *Tx) (calls []call, _ error) {
	if t.Record.Tidied != t.Record.RunChanges {
		succeeded, failed := t.HistoryLimits()
		for stage, limit := range map[store.Stage]ledger.HistoryLimit{store.Succeeded: succeeded, store.Failed: failed} {
			slots, err := store.Surplus(t.tx.Reader, t.uid, stage, limit.Runs, maxRemovals)
			if err != nil {
				return nil, err
			}
			for _, slot := range slots {
				calls = append(calls, r.removeSurplus(t.Manifest.Namespace, slot, limit))
			}
		}
		if len(calls) == 0 {
			t.Record.Tidied = t.Record.RunChanges
		}
	}
	if !t.Record.PruneUntold {
		return calls, nil
	}
	// The orchestrator must keep the verdict of any slot that is still pending here.
	pending, err := store.AnyPending(t.tx.Reader, t.uid, t.Record.Pruned)
	if !pending {
		calls = append(calls, r.pruneSlots(t.uid, t.Record.Pruned))
	}
	return calls, err
}

// removeSurplus keeps a run that has been retried manually since the ending that the ledger knows of.
func (r *Reconciler) removeSurplus(namespace string, record *ledger.Slot, limit ledger.HistoryLimit) call {
	return func(ctx context.Context) (result, error) {
		slot := record.Slot
		found, err := r.workflows.GetWorkflow(ctx, &landfallv1.GetWorkflowRequest{Namespace: namespace, Uid: slot.RunUid, SummaryOnly: true})
		run := found.GetWorkflow()
		retried := err == nil && run.Retries >= record.Endings
		if err == nil && !retried {
			err = r.removeRun(ctx, run, limit)
		}
		if err != nil && status.Code(err) != codes.NotFound {
			return nil, fmt.Errorf("remove %s: %w", slot.RunName, err)
		}
		return func(t *Tx) error {
			err := t.loadAt(slot.Instant.AsTime())
			if retried {
				t.RecordRetry(slot.Instant.AsTime(), run.Retries)
			} else {
				t.RecordRemoval(slot.Instant.AsTime(), record.Endings)
			}
			return err
		}, nil
	}
}

func (r *Reconciler) removeRun(ctx context.Context, run *landfallv1.Workflow, limit ledger.HistoryLimit) (err error) {
	if limit.ArchiveFor > 0 {
		_, err = r.slots.ArchiveRun(ctx, &orchestratorv1.ArchiveRunRequest{RunUid: run.Uid, Retries: run.Retries, Keep: durationpb.New(limit.ArchiveFor)})
	} else {
		_, err = r.workflows.DeleteWorkflow(ctx, &landfallv1.DeleteWorkflowRequest{Namespace: run.Namespace, Name: run.Name, Uid: run.Uid, IfRetries: &run.Retries})
	}
	return err
}

func (r *Reconciler) pruneSlots(uid string, period *landfallv1.Period) call {
	return func(ctx context.Context) (result, error) {
		if _, err := r.slots.PruneSlots(ctx, &orchestratorv1.PruneSlotsRequest{CronUid: uid, From: period.From, Through: period.Through}); err != nil {
			return nil, fmt.Errorf("prune slots: %w", err)
		}
		return func(t *Tx) error {
			t.Record.PruneUntold = !proto.Equal(t.Record.Pruned, period)
			return nil
		}, nil
	}
}
