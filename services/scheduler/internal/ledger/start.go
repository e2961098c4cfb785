package ledger

import (
	"fmt"
	"time"

	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/landfall-workflows/landfall/pkg/language/overrides"
	"github.com/landfall-workflows/landfall/pkg/spec"
	orchestratorv1 "github.com/landfall-workflows/landfall/proto/landfall/orchestrator/v1"
	schedulerv1 "github.com/landfall-workflows/landfall/proto/landfall/scheduler/v1"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
)

// retryInterval is how often a blocked slot is requested again, in case no run's ending is reported.
const retryInterval = 30 * time.Second

// StartRequest asks the orchestrator to start a slot. It may be sent only once the reconciliation has committed.
type StartRequest struct {
	// Request lacks its manifest, which is Workflow.
	Request  *orchestratorv1.StartSlotRequest
	Workflow *spec.Workflow

	// runChanges is the record's count when the request was made.
	runChanges int64
}

// StartRequests returns a request for the oldest pending slot of each origin, unless that has to wait.
func (c *Cron) StartRequests() (requests []StartRequest) {
	for _, origin := range []landfallv1.SlotOrigin{bySchedule, byTrigger, byBackfill} {
		for _, slot := range c.queue(origin) {
			if c.waits(slot) {
				break
			}
			if slot.Asked || c.admit(slot) {
				requests = append(requests, c.startRequest(slot))
				break
			}
		}
	}
	return requests
}

// Due is when the cron workflow must be reconciled if nothing else happens: now or earlier if it
// has a request to send, and zero for never.
func (c *Cron) Due() time.Time {
	due := c.NextSlot()
	consider := func(t time.Time) {
		if due.IsZero() || t.Before(due) {
			due = t
		}
	}
	if c.schedule == nil {
		consider(c.Now.Add(retryInterval))
	}
	for _, origin := range []landfallv1.SlotOrigin{bySchedule, byTrigger, byBackfill} {
		switch queue := c.queue(origin); {
		case len(queue) == 0:
		case !c.waits(queue[0]):
			consider(c.Now)
		case queue[0].Blocked != nil:
			consider(queue[0].Blocked.Until.AsTime())
		default:
			consider(c.deadline(queue[0]).Add(time.Millisecond))
		}
	}
	return due
}

// waits reports whether a slot is blocked by an open run, or by a suspension.
func (c *Cron) waits(slot *Slot) bool {
	if blocked := slot.Blocked; blocked != nil {
		return blocked.RunChanges == c.Record.RunChanges && c.Now.Before(blocked.Until.AsTime())
	}
	return slot.Slot.Origin == bySchedule && c.Manifest.Spec.Suspend && !slot.Asked
}

// admit marks a slot as requested, or else settles it.
func (c *Cron) admit(slot *Slot) bool {
	if slot.Slot.Origin == bySchedule {
		switch met, err := c.when(); {
		case err != nil:
			c.Record.Status.SubmissionError = "when: " + err.Error()
			c.settle(slot, missed, c.Record.Status.SubmissionError)
			return false
		case !met:
			c.settle(slot, skipped, "its `when` condition was false")
			return false
		}
	}
	slot.Asked, slot.Slot.Reason = true, ""
	c.markChanged(slot)
	return true
}

var policies = map[string]orchestratorv1.Overlap{
	spec.ConcurrencyForbid:  orchestratorv1.Overlap_OVERLAP_FORBID,
	spec.ConcurrencyReplace: orchestratorv1.Overlap_OVERLAP_REPLACE,
}

func (c *Cron) startRequest(slot *Slot) StartRequest {
	request := &orchestratorv1.StartSlotRequest{
		Slot:     &orchestratorv1.SlotKey{CronUid: string(c.Manifest.UID), Instant: slot.Slot.Instant},
		Round:    slot.Round,
		Overlap:  policies[c.Manifest.Spec.ConcurrencyPolicy],
		Deadline: timestamppb.New(c.deadline(slot)),
	}
	switch origin := slot.Slot.Origin; {
	case isWithdrawn(slot):
		request.Deadline = &timestamppb.Timestamp{}
	case origin == byBackfill:
		request.Lane, request.Overlap, request.WaitUntil = "backfill", orchestratorv1.Overlap_OVERLAP_FORBID, request.Deadline
	case origin == bySchedule && (c.Manifest.Spec.StartingDeadlineSeconds != nil || c.catchesUp()):
		request.WaitUntil = request.Deadline
	}
	if slot.Overlaps {
		request.Overlap = orchestratorv1.Overlap_OVERLAP_UNSPECIFIED
	}
	return StartRequest{request, c.workflow(slot), c.Record.RunChanges}
}

// workflow is what a slot runs.
func (c *Cron) workflow(slot *Slot) *spec.Workflow {
	workflow, instant := c.Manifest.Workflow(), instantOf(slot)
	workflow.Annotations[spec.AnnotationScheduledTime] = instant.Format(time.RFC3339)
	if slot.Slot.Origin != byTrigger {
		workflow.Name, workflow.GenerateName = fmt.Sprintf("%s-%d", c.Manifest.Name, instant.Unix()), ""
	}
	return overrides.Apply(*workflow, slot.Options)
}

// Affected returns the slots that must be loaded for [Cron.RecordVerdict].
func (s StartRequest) Affected(verdict *orchestratorv1.Verdict) []time.Time {
	instants := []time.Time{s.Request.Slot.Instant.AsTime()}
	for _, replaced := range verdict.GetReplaced() {
		instants = append(instants, replaced.AsTime())
	}
	return instants
}

// RecordVerdict records the orchestrator's reply, unless another replica has already done so. The
// verdict is nil if an open run blocks the slot.
func (c *Cron) RecordVerdict(start StartRequest, verdict *orchestratorv1.Verdict) {
	slot := c.at(start.Request.Slot.Instant.AsTime())
	if slot == nil || slot.Slot.Fate != pending || slot.Round != start.Request.Round {
		return
	}
	switch {
	case verdict == nil:
		c.block(slot, start.runChanges)
	case verdict.Kind == orchestratorv1.VerdictKind_VERDICT_KIND_STARTED:
		c.start(slot, verdict)
	case verdict.Kind == orchestratorv1.VerdictKind_VERDICT_KIND_SKIPPED && slot.Withdrawn != skipped:
		c.settle(slot, skipped, verdict.Reason)
	case isWithdrawn(slot):
		c.settle(slot, slot.Withdrawn, slot.Slot.Reason)
	default:
		c.Record.Status.SubmissionError = verdict.Reason
		c.settle(slot, missed, verdict.Reason)
	}
}

func (c *Cron) block(slot *Slot, runChanges int64) {
	if isWithdrawn(slot) {
		return
	}
	until := c.Now.Add(retryInterval)
	if deadline := c.deadline(slot); deadline.Before(until) {
		until = deadline
	}
	slot.Blocked = &schedulerv1.Blocked{Until: timestamppb.New(until), RunChanges: runChanges}
	slot.Slot.Reason = "it waits for an earlier run to end"
	c.markChanged(slot)
}

func (c *Cron) start(slot *Slot, verdict *orchestratorv1.Verdict) {
	c.settle(slot, started, "")
	slot.Slot.RunName, slot.Slot.RunUid, slot.Slot.DecidedAt = verdict.RunName, verdict.RunUid, verdict.DecidedAt
	c.Record.Status.SubmissionError = ""
	if slot.Slot.Origin == bySchedule {
		c.Record.Status.LastScheduledAt = slot.Slot.Instant
		c.Lateness = append(c.Lateness, verdict.DecidedAt.AsTime().Sub(instantOf(slot)))
	}
	if slot.Endings > 0 {
		c.Record.RunChanges++ // Its run has ended already, and only now joins the history.
	}
	for _, instant := range verdict.Replaced {
		if replaced := c.at(instant.AsTime()); replaced != nil && replaced.Slot.ReplacedBy == "" {
			replaced.Slot.ReplacedBy = verdict.RunName
			c.markChanged(replaced)
		}
	}
}
