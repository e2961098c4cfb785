package runner

import (
	"cmp"
	"context"
	"errors"
	"time"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/landfall-workflows/landfall/pkg/platform/database"
	orchestratorv1 "github.com/landfall-workflows/landfall/proto/landfall/orchestrator/v1"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/overlap"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/store"
)

// StartSlot settles a cron slot in one transaction. A submission with no program gives a missed
// slot, with refusal as the reason. The verdict is nil if the slot is to wait.
func (r *Runner) StartSlot(
	ctx context.Context, request *orchestratorv1.StartSlotRequest, submission Submission, refusal string,
) (verdict *orchestratorv1.Verdict, err error) {
	var created *newRun
	if submission.Program != nil {
		if submission.estimate, err = r.estimate(ctx, submission.Program.Workflow); err != nil {
			return nil, err
		}
		submission.Slot, submission.Lane = request.Slot, request.Lane
		defer submission.trace(request.Traceparent)()
		created = r.firstTurn(ctx, submission)
	}
	err = r.db.Write(ctx, func(tx *database.Tx) error {
		cron, err := store.LockCron(tx, request.Slot.CronUid)
		if err != nil {
			return err
		}
		if verdict, err = store.Verdict(tx.Reader, request.Slot); err != nil || overlap.Stands(verdict, request) {
			return err
		}
		if verdict = overlap.Missed(refusal); created != nil {
			if verdict, err = r.judge(tx, request, cron, created); err != nil || verdict == nil {
				return err
			}
		}
		verdict.Round, verdict.DecidedAt = request.Round, timestamppb.Now()
		if cron.Closed(request.Slot.Instant.AsTime()) {
			return nil
		}
		return store.SaveVerdict(tx, request.Slot, verdict)
	})
	return verdict, err
}

// judge applies the overlap policy, and creates the run if that allows.
func (r *Runner) judge(tx *database.Tx, request *orchestratorv1.StartSlotRequest, cron overlap.Cron, created *newRun) (*orchestratorv1.Verdict, error) {
	var err error
	if request.Overlap != orchestratorv1.Overlap_OVERLAP_UNSPECIFIED {
		if cron.Open, err = store.OpenRuns(tx.Reader, request.Slot.CronUid, request.Lane); err != nil {
			return nil, err
		}
	}
	verdict, replaced := overlap.Judge(request, cron, time.Now())
	if verdict.GetKind() != orchestratorv1.VerdictKind_VERDICT_KIND_STARTED {
		return verdict, nil
	}
	workflow := created.changes.Run.Workflow
	if err := r.insert(tx, created); errors.Is(err, store.ErrExists) {
		return overlap.Missed("another workflow is named " + workflow.Name), nil
	} else if err != nil {
		return nil, err
	}
	verdict.RunName, verdict.RunUid = workflow.Name, workflow.Uid
	for _, run := range replaced {
		mail := &orchestratorv1.InboxEvent{Kind: &orchestratorv1.InboxEvent_Terminate{Terminate: "replaced by " + workflow.Name}}
		if err := r.post(tx, run.UID, mail); err != nil {
			return nil, err
		}
	}
	return verdict, nil
}

// ForgetCron closes a cron workflow to further slots, and then deletes its runs, but for those that the archive keeps.
func (r *Runner) ForgetCron(ctx context.Context, cronUID string) error {
	if err := r.db.Write(ctx, func(tx *database.Tx) error { return store.ForgetCron(tx, cronUID) }); err != nil {
		return err
	}
	uids, err := store.CronRuns(r.db.Read(ctx), cronUID)
	return cmp.Or(err, r.removeEach(ctx, uids, func(*landfallv1.Workflow) bool { return true }, r.retire))
}

// tellScheduler reports the end of a slot's run.
func (r *Runner) tellScheduler(tx *database.Tx, record *orchestratorv1.RunRecord, deleted bool) error {
	if record.Slot == nil {
		return nil
	}
	return r.endings.Put(tx, &orchestratorv1.RunEnding{Slot: record.Slot, Workflow: proto.CloneOf(record.Workflow), Deleted: deleted})
}
