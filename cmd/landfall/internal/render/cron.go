package render

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/landfall-workflows/landfall/pkg/argo/argojson"
	"github.com/landfall-workflows/landfall/pkg/language/schedule"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
)

// Cron is a cron workflow to show.
type Cron struct {
	*argojson.CronWorkflow

	// last and next are the times of those slots, or nil.
	last, next *timestamppb.Timestamp
	// missed is how many slots should have run and have not.
	missed int64
}

// NewCron reads a cron workflow as the API gives it.
func NewCron(cron *landfallv1.Cron) (Cron, error) {
	object, err := argojson.Cron(cron)
	return Cron{object, cron.GetStatus().GetLastScheduledAt(), cron.GetNextSlot(), cron.GetStatus().GetMissed()}, err
}

// Zone is the zone in which its times are shown: the schedule's, or else this machine's.
func (c Cron) Zone() *time.Location {
	zone, _ := schedule.Zone(c.Spec.Timezone) // The server may know one that this build does not.
	return cmp.Or(zone, time.Local)
}

// Details gives its facts, one a line.
func (c Cron) Details(now time.Time) string {
	now = now.In(c.Zone())
	var deadline, next string
	if seconds := c.Spec.StartingDeadlineSeconds; seconds != nil {
		deadline = fmt.Sprint(*seconds)
	}
	if c.next != nil {
		next = fmt.Sprintf("%s (in %s)", c.next.AsTime().In(c.Zone()).Format(time.RFC3339), elapsed(timestamppb.New(now), c.next, now))
	}
	var active []string
	for _, run := range c.Status.Active {
		active = append(active, run.Name)
	}
	rows := [][]line{
		cells("Name:", c.Name),
		cells("Namespace:", c.Namespace),
		cells("Created:", timeAgo(timestamppb.New(c.CreationTimestamp.Time), now)),
		cells("Schedules:", strings.Join(c.Spec.Schedules, ", ")),
		cells("Timezone:", c.Spec.Timezone),
		cells("Suspended:", fmt.Sprint(c.Spec.Suspend)),
		cells("StartingDeadlineSeconds:", deadline),
		cells("ConcurrencyPolicy:", c.Spec.ConcurrencyPolicy),
		cells("Status:", fmt.Sprintf("%s, %d succeeded, %d failed, %d missed", c.Status.Phase, c.Status.Succeeded, c.Status.Failed, c.missed)),
		cells("LastScheduledTime:", timeAgo(c.last, now)),
		cells("NextScheduledTime:", next),
		cells("Active Workflows:", strings.Join(active, ", ")),
	}
	for _, condition := range c.Status.Conditions {
		rows = append(rows, cells(condition.Type+":", condition.Message))
	}
	return plainTable(append(withValues(rows), parameters("Parameters:", c.Spec.WorkflowSpec.Arguments.Parameters)...))
}

// Crons gives a line for each cron workflow.
func (l Listing) Crons(crons []Cron, now time.Time) string {
	rows := [][]line{cells("NAMESPACE", "NAME", "AGE", "LAST RUN", "NEXT RUN", "SCHEDULES", "TIMEZONE", "SUSPENDED", "MISSED")}
	for _, c := range crons {
		last, next := cmp.Or(elapsed(c.last, nil, now), "N/A"), "N/A"
		if c.next != nil {
			next = elapsed(timestamppb.New(now), c.next, now)
		}
		rows = append(rows, cells(c.Namespace, c.Name, elapsed(timestamppb.New(c.CreationTimestamp.Time), nil, now), last, next,
			strings.Join(c.Spec.Schedules, ", "), c.Spec.Timezone, fmt.Sprint(c.Spec.Suspend), fmt.Sprint(c.missed)))
	}
	return l.text(rows)
}

// Slot is an entry of the ledger, in plain words.
type Slot struct {
	ScheduledTime string `json:"scheduledTime"`
	Origin        string `json:"origin"`
	Fate          string `json:"fate"`
	Reason        string `json:"reason,omitempty"`
	Workflow      string `json:"workflow,omitempty"`
	Phase         string `json:"phase,omitempty"`
	ReplacedBy    string `json:"replacedBy,omitempty"`
	DecidedAt     string `json:"decidedAt,omitempty"`
}

// NewSlot describes a slot, with its times in a zone.
func NewSlot(slot *landfallv1.Slot, zone *time.Location) Slot {
	entry := Slot{
		ScheduledTime: slot.GetInstant().AsTime().In(zone).Format(time.RFC3339Nano),
		Origin:        strings.ToLower(strings.TrimPrefix(slot.GetOrigin().String(), "SLOT_ORIGIN_")),
		Fate:          strings.ToLower(strings.TrimPrefix(slot.GetFate().String(), "FATE_")),
		Reason:        slot.GetReason(), Workflow: slot.GetRunName(), ReplacedBy: slot.GetReplacedBy(),
	}
	if slot.GetDecidedAt() != nil {
		entry.DecidedAt = slot.GetDecidedAt().AsTime().In(zone).Format(time.RFC3339Nano)
	}
	if slot.GetRunEndedAt() != nil {
		entry.Phase = cmp.Or(argojson.Phase(slot.GetRunPhase()), "Deleted")
	} else if entry.Workflow != "" {
		entry.Phase = "Running"
	}
	return entry
}

// Ledger gives a line for each slot.
func Ledger(slots []Slot) string {
	rows := [][]line{cells("SLOT", "ORIGIN", "FATE", "WORKFLOW", "STATUS", "REASON")}
	for _, slot := range slots {
		if slot.ReplacedBy != "" {
			slot.Reason = "replaced by " + slot.ReplacedBy
		}
		rows = append(rows, cells(slot.ScheduledTime, slot.Origin, slot.Fate, slot.Workflow, slot.Phase, slot.Reason))
	}
	return plainTable(rows)
}
