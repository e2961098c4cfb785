package ledger

import (
	"fmt"
	"time"

	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/landfall-workflows/landfall/pkg/spec"
)

const (
	// A slot always has this long to start, so that a deadline of 0 does not mean never.
	minDeadline = 2 * time.Second
	// defaultDeadline lets a slot with no deadline of its own outlast a restart or an upgrade.
	defaultDeadline = 15 * time.Minute
	// triggerDeadline keeps a trigger whose caller has given up from starting a run much later.
	triggerDeadline = 30 * time.Second
	century         = 100 * 365 * 24 * time.Hour

	reasonSuspended = "the cron workflow was suspended"
)

// Tick moves the watermark to now, and withdraws the slots of the schedule that are no longer to start.
func (c *Cron) Tick() {
	due := c.dueSlots()
	if c.schedule != nil && c.Now.After(c.Record.Watermark.AsTime()) {
		c.Record.Watermark = timestamppb.New(c.Now)
	}
	for _, instant := range due {
		c.add(instant, bySchedule)
	}
	if len(due) > 0 {
		c.checkStop()
	}
	if c.Manifest.Spec.Suspend {
		c.trimSuspended()
	} else {
		c.trimBacklog()
	}
}

// dueSlots returns the slots between the watermark and now. If an outage has left more than the
// ledger keeps, the oldest are pruned without ever being written.
func (c *Cron) dueSlots() (due []time.Time) {
	first := c.NextSlot()
	if first.IsZero() || first.After(c.Now) {
		return nil
	}
	var dropped time.Time
	for instant := range c.schedule.After(c.Record.Watermark.AsTime()) {
		if instant.After(c.Now) {
			break
		}
		if due = append(due, instant); len(due) > max(c.Size, c.backlog()) {
			if dropped, due = due[0], due[1:]; !c.Manifest.Spec.Suspend {
				c.Record.Status.Missed++
			}
		}
	}
	if !dropped.IsZero() {
		c.Prune(first, dropped)
	}
	return due
}

// trimSuspended keeps at most the latest slot for a resume, until its deadline.
func (c *Cron) trimSuspended() {
	queue := c.queue(bySchedule)
	if c.runsElsewhere() {
		c.withdraw(queue, skipped, reasonSuspended+" while another engine had it")
		return
	}
	for i, slot := range queue {
		if i < len(queue)-1 || slot.Asked || c.Manifest.Spec.StartingDeadlineSeconds == nil || c.overdue(slot) {
			c.withdraw(queue[i:i+1], skipped, reasonSuspended)
		} else if slot.Slot.Reason == "" {
			slot.Slot.Reason = "it waits for the cron workflow to be resumed"
			c.markChanged(slot)
		}
	}
}

// runsElsewhere reports whether another engine runs the slots of this suspended cron workflow, so that a
// resume would repeat one. That holds for an import until its first run here, and after the intake's release.
func (c *Cron) runsElsewhere() bool {
	annotations := c.Manifest.Annotations
	imported := annotations[spec.AnnotationImported] != "" && c.Record.Status.LastScheduledAt == nil
	released := annotations[spec.AnnotationObject] != "" && annotations[spec.AnnotationObjectDigest] == ""
	return imported || released
}

func (c *Cron) trimBacklog() {
	queue := c.queue(bySchedule)
	excess := len(queue) - c.backlog()
	for i, slot := range queue {
		switch {
		case c.overdue(slot):
			c.withdraw(queue[i:i+1], missed, "it could not be started by its deadline, "+c.deadline(slot).Format(time.RFC3339))
		case i < excess && c.catchesUp():
			c.withdraw(queue[i:i+1], missed, fmt.Sprintf("catch-up is limited to the latest %d slots", c.backlog()))
		case i < excess:
			c.withdraw(queue[i:i+1], missed, "a later slot came before it could be started")
		}
	}
}

// backlog is how many slots of the schedule may be waiting to start.
func (c *Cron) backlog() int {
	count, _ := c.Manifest.CatchUp() // Lint has checked it.
	return max(count, 1)
}

func (c *Cron) catchesUp() bool {
	count, _ := c.Manifest.CatchUp() // Lint has checked it.
	return count > 0
}

func (c *Cron) overdue(slot *Slot) bool { return c.Now.After(c.deadline(slot)) }

// deadline is the last moment at which a slot may start.
func (c *Cron) deadline(slot *Slot) time.Time {
	limit := defaultDeadline
	switch seconds := c.Manifest.Spec.StartingDeadlineSeconds; {
	case slot.Slot.Origin == byTrigger:
		limit = triggerDeadline
	case slot.Slot.Origin == byBackfill, seconds == nil && c.catchesUp():
		limit = century
	case seconds != nil:
		limit = max(time.Duration(min(*seconds, int64(century/time.Second)))*time.Second, minDeadline)
	}
	return instantOf(slot).Add(limit)
}
