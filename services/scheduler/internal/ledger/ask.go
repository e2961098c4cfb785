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

// askAgainAfter is how often a blocked slot is asked about, should no run's ending be heard of.
const askAgainAfter = 30 * time.Second

// Question asks the orchestrator to start a slot. It may be put only once the turn has committed.
type Question struct {
	// Request lacks its manifest, which is Workflow.
	Request  *orchestratorv1.StartSlotRequest
	Workflow *spec.Workflow

	stirs int64
}

// Ask gives a question about the oldest pending slot of each origin, unless that has to wait.
func (c *Cron) Ask() (questions []Question) {
	for _, origin := range []landfallv1.SlotOrigin{bySchedule, byHand, byBackfill} {
		for _, slot := range c.queue(origin) {
			if c.waits(slot) {
				break
			}
			if slot.Asked || c.admit(slot) {
				questions = append(questions, c.question(slot))
				break
			}
		}
	}
	return questions
}

// Due is when the cron workflow needs a turn if nothing else happens: now or earlier if it has a
// question to ask, and zero for never.
func (c *Cron) Due() time.Time {
	due := c.NextSlot()
	consider := func(t time.Time) {
		if due.IsZero() || t.Before(due) {
			due = t
		}
	}
	if c.schedule == nil {
		consider(c.now.Add(askAgainAfter))
	}
	for _, origin := range []landfallv1.SlotOrigin{bySchedule, byHand, byBackfill} {
		switch queue := c.queue(origin); {
		case len(queue) == 0:
		case !c.waits(queue[0]):
			consider(c.now)
		case queue[0].Blocked != nil:
			consider(queue[0].Blocked.Until.AsTime())
		default:
			consider(c.deadline(queue[0]).Add(time.Millisecond))
		}
	}
	return due
}

func (c *Cron) waits(slot *Slot) bool {
	if blocked := slot.Blocked; blocked != nil {
		return blocked.RunChanges == c.Record.RunChanges && c.now.Before(blocked.Until.AsTime())
	}
	return slot.Slot.Origin == bySchedule && c.Manifest.Spec.Suspend && !slot.Asked
}

// admit marks a slot as asked about, or else settles it.
func (c *Cron) admit(slot *Slot) bool {
	if slot.Slot.Origin == bySchedule {
		switch holds, err := c.when(); {
		case err != nil:
			c.Record.Status.SubmissionError = "when: " + err.Error()
			c.settle(slot, missed, c.Record.Status.SubmissionError)
			return false
		case !holds:
			c.settle(slot, skipped, "its `when` condition was false")
			return false
		}
	}
	slot.Asked, slot.Slot.Reason = true, ""
	c.touch(slot)
	return true
}

var policies = map[string]orchestratorv1.Overlap{
	spec.ConcurrencyForbid:  orchestratorv1.Overlap_OVERLAP_FORBID,
	spec.ConcurrencyReplace: orchestratorv1.Overlap_OVERLAP_REPLACE,
}

func (c *Cron) question(slot *Slot) Question {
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
	return Question{request, c.Workflow(slot), c.Record.RunChanges}
}

// Workflow is what a slot runs.
func (c *Cron) Workflow(slot *Slot) *spec.Workflow {
	workflow, instant := c.Manifest.Workflow(), instantOf(slot)
	workflow.Annotations[spec.AnnotationScheduledTime] = instant.Format(time.RFC3339)
	if slot.Slot.Origin != byHand {
		workflow.Name, workflow.GenerateName = fmt.Sprintf("%s-%d", c.Manifest.Name, instant.Unix()), ""
	}
	return overrides.Apply(*workflow, slot.Options)
}

// Answer is the orchestrator's reply to a question. Its verdict is nil if an open run is in the way.
type Answer struct {
	Question

	Verdict *orchestratorv1.Verdict
}

// Concerns gives the slots that must be loaded for [Cron.Hear].
func (a Answer) Concerns() []time.Time {
	instants := []time.Time{a.Request.Slot.Instant.AsTime()}
	for _, replaced := range a.Verdict.GetReplaced() {
		instants = append(instants, replaced.AsTime())
	}
	return instants
}

// Hear records an answer, unless another replica has been first.
func (c *Cron) Hear(answer Answer) {
	slot, verdict := c.at(answer.Request.Slot.Instant.AsTime()), answer.Verdict
	if slot == nil || slot.Slot.Fate != pending || slot.Round != answer.Request.Round {
		return
	}
	switch {
	case verdict == nil:
		c.block(slot, answer.stirs)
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

func (c *Cron) block(slot *Slot, stirs int64) {
	if isWithdrawn(slot) {
		return
	}
	until := c.now.Add(askAgainAfter)
	if deadline := c.deadline(slot); deadline.Before(until) {
		until = deadline
	}
	slot.Blocked = &schedulerv1.Blocked{Until: timestamppb.New(until), RunChanges: stirs}
	slot.Slot.Reason = "it waits for an earlier run to end"
	c.touch(slot)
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
			c.touch(replaced)
		}
	}
}
