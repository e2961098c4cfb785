// Package ledger decides what becomes of a cron workflow's slots. It has no clock and does no I/O.
//
// A slot enters the ledger as pending when the watermark passes it, or by a backfill or a trigger.
// Until its start is requested, it can be given its fate here. After that, only the orchestrator's
// verdict settles it: to withdraw it, the request is repeated with a deadline that has passed. So
// the ledger never says "missed" of a slot that has a run.
//
// Slots of one origin are requested one at a time, oldest first.
package ledger

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/landfall-workflows/landfall/pkg/language/expression"
	"github.com/landfall-workflows/landfall/pkg/language/schedule"
	"github.com/landfall-workflows/landfall/pkg/spec"
	schedulerv1 "github.com/landfall-workflows/landfall/proto/landfall/scheduler/v1"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
)

const (
	pending = landfallv1.Fate_FATE_PENDING
	started = landfallv1.Fate_FATE_STARTED
	skipped = landfallv1.Fate_FATE_SKIPPED
	missed  = landfallv1.Fate_FATE_MISSED

	bySchedule = landfallv1.SlotOrigin_SLOT_ORIGIN_SCHEDULE
	byBackfill = landfallv1.SlotOrigin_SLOT_ORIGIN_BACKFILL
	byTrigger  = landfallv1.SlotOrigin_SLOT_ORIGIN_MANUAL
)

// Slot is a slot's record.
type Slot = schedulerv1.SlotRecord

// Cron is a cron workflow, and some of its slots, for the length of one reconciliation.
type Cron struct {
	Manifest *spec.CronWorkflow
	Record   *schedulerv1.CronRecord
	// Evaluator evaluates the costly expressions of `when` and `stopStrategy`.
	Evaluator expression.Evaluator
	// Now is the time of the reconciliation.
	Now time.Time
	// Size is how many slots the ledger keeps.
	Size int
	// Settled counts the fates that this reconciliation has given.
	Settled map[landfallv1.Fate]int64
	// Lateness is how late each scheduled slot started, of those whose start this reconciliation has recorded.
	Lateness []time.Duration

	schedule *schedule.Schedule
	slots    map[int64]*Slot
	changed  map[int64]*Slot
}

// NewRecord is the record of a cron workflow that is created now.
func NewRecord(now time.Time) *schedulerv1.CronRecord {
	return &schedulerv1.CronRecord{Status: &landfallv1.CronStatus{}, Watermark: timestamppb.New(now)}
}

// Open starts a reconciliation. The caller goes on to set Size and Evaluator, and to [Cron.Load] the pending slots.
func Open(manifest *spec.CronWorkflow, record *schedulerv1.CronRecord, now time.Time) *Cron {
	c := &Cron{
		Manifest: manifest, Record: record, Now: now, Settled: map[landfallv1.Fate]int64{},
		slots: map[int64]*Slot{}, changed: map[int64]*Slot{},
	}
	c.readSchedule()
	return c
}

// readSchedule can fail only on a replica that lacks a zone which another has.
func (c *Cron) readSchedule() {
	var err error
	if c.schedule, err = schedule.Parse(c.Manifest.Spec.Schedules, c.Manifest.Spec.Timezone); err != nil {
		c.schedule, c.Record.Status.SpecError = nil, err.Error()
	}
}

// Load adds stored slots. One that is loaded already is left as it is.
func (c *Cron) Load(slots ...*Slot) {
	for _, slot := range slots {
		if key := instantOf(slot).UnixMicro(); c.slots[key] == nil {
			c.slots[key] = slot
		}
	}
}

// Has reports whether the slot at an instant is loaded.
func (c *Cron) Has(instant time.Time) bool { return c.at(instant) != nil }

// Changed returns the slots to store.
func (c *Cron) Changed() []*Slot { return inOrder(c.changed) }

// NextSlot is the first slot past the watermark, or zero.
func (c *Cron) NextSlot() time.Time {
	if c.schedule == nil || c.Record.Status.Stopped {
		return time.Time{}
	}
	return c.schedule.Next(c.Record.Watermark.AsTime())
}

// Edit puts a new manifest in force. [Cron.Tick] has given the slots up to now to the old one.
func (c *Cron) Edit(manifest *spec.CronWorkflow) {
	old := c.Manifest.Spec
	c.Manifest = manifest
	c.Record.Status.SpecError = ""
	if !slices.Equal(old.Schedules, manifest.Spec.Schedules) || old.Timezone != manifest.Spec.Timezone {
		c.withdraw(c.queue(bySchedule), skipped, "the schedule was changed")
	}
	c.Record.Status.Stopped = false
	c.checkStop()
	c.readSchedule()
	c.Record.RunChanges++
}

func (c *Cron) at(instant time.Time) *Slot { return c.slots[instant.UnixMicro()] }

func (c *Cron) markChanged(slot *Slot) {
	key := instantOf(slot).UnixMicro()
	c.slots[key], c.changed[key] = slot, slot
}

func (c *Cron) add(instant time.Time, origin landfallv1.SlotOrigin) *Slot {
	slot := &Slot{Slot: &landfallv1.Slot{Instant: timestamppb.New(instant), Origin: origin, Fate: pending}}
	c.markChanged(slot)
	c.Record.Added++
	return slot
}

// queue returns the pending slots of one origin, oldest first.
func (c *Cron) queue(origin landfallv1.SlotOrigin) []*Slot {
	return slices.DeleteFunc(inOrder(c.slots), func(s *Slot) bool { return s.Slot.Fate != pending || s.Slot.Origin != origin })
}

func (c *Cron) settle(slot *Slot, fate landfallv1.Fate, reason string) {
	slot.Slot.Fate, slot.Slot.Reason, slot.Slot.DecidedAt = fate, reason, timestamppb.New(c.Now)
	slot.Blocked, slot.Options = nil, nil
	// A manual slot is not counted as missed: its caller was told, and no backfill could make up for it.
	if c.Settled[fate]++; fate == missed && slot.Slot.Origin != byTrigger {
		slot.CountsAsMissed = true
		c.Record.Status.Missed++
		c.Record.Status.LastMissed = proto.CloneOf(slot.Slot)
	}
	c.markChanged(slot)
}

// withdraw keeps slots from starting. One that has been requested gets the fate only if it has no run.
func (c *Cron) withdraw(slots []*Slot, fate landfallv1.Fate, reason string) {
	for _, slot := range slots {
		switch {
		case !slot.Asked:
			c.settle(slot, fate, reason)
		case !isWithdrawn(slot):
			slot.Withdrawn, slot.Slot.Reason, slot.Blocked = fate, reason, nil
			c.markChanged(slot)
		}
	}
}

func isWithdrawn(slot *Slot) bool { return slot.Withdrawn != landfallv1.Fate_FATE_UNSPECIFIED }

func instantOf(slot *Slot) time.Time { return slot.Slot.Instant.AsTime() }

func inOrder(slots map[int64]*Slot) []*Slot {
	return slices.SortedFunc(maps.Values(slots), func(a, b *Slot) int {
		return cmp.Compare(instantOf(a).UnixMicro(), instantOf(b).UnixMicro())
	})
}
