package scheduler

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

// surplus finds some of them, among the slots as they are stored.
func (t *turn) surplus() (runs []surplusRun, _ error) {
	succeeded, failed := t.HistoryLimits()
	for stage, limit := range map[store.Stage]ledger.HistoryLimit{store.Succeeded: succeeded, store.Failed: failed} {
		slots, err := store.Surplus(t.tx.Reader, t.uid, stage, limit.Runs, deletionsAtOnce)
		if err != nil {
			return nil, err
		}
		for _, slot := range slots {
			runs = append(runs, surplusRun{slot, limit})
		}
	}
	return runs, nil
}

// removeSurplus spares a run that has been retried by hand since the ending that the ledger knows of.
func (s *Service) removeSurplus(ctx context.Context, namespace string, surplus surplusRun) (result, error) {
	slot := surplus.slot.Slot
	found, err := s.workflows.GetWorkflow(ctx, &landfallv1.GetWorkflowRequest{Namespace: namespace, Uid: slot.RunUid, SummaryOnly: true})
	run := found.GetWorkflow()
	retried := err == nil && run.Retries >= surplus.slot.Endings
	if err == nil && !retried {
		err = s.removeRun(ctx, run, surplus.limit)
	}
	if err != nil && status.Code(err) != codes.NotFound {
		return nil, fmt.Errorf("remove %s: %w", slot.RunName, err)
	}
	return func(t *turn) error {
		err := t.fetch(slot.Instant.AsTime())
		if retried {
			t.NoteRetry(slot.Instant.AsTime(), run.Retries)
		} else {
			t.NoteGone(slot.Instant.AsTime(), surplus.slot.Endings)
		}
		return err
	}, nil
}

func (s *Service) removeRun(ctx context.Context, run *landfallv1.Workflow, limit ledger.HistoryLimit) (err error) {
	if limit.ArchiveFor > 0 {
		_, err = s.slots.ArchiveRun(ctx, &orchestratorv1.ArchiveRunRequest{RunUid: run.Uid, Retries: run.Retries, Keep: durationpb.New(limit.ArchiveFor)})
	} else {
		_, err = s.workflows.DeleteWorkflow(ctx, &landfallv1.DeleteWorkflowRequest{Namespace: run.Namespace, Name: run.Name, Uid: run.Uid, IfRetries: &run.Retries})
	}
	return err
}
