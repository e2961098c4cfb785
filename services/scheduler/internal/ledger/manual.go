package ledger

import (
	"cmp"
	"errors"
	"fmt"
	"time"

	"google.golang.org/protobuf/proto"

	"github.com/landfall-workflows/landfall/pkg/spec"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
)

// Trigger adds a slot at this moment. It is never on a whole second, where those of the schedule are.
// Any slot of the last second has been loaded.
func (c *Cron) Trigger(request *landfallv1.TriggerCronRequest) *Slot {
	instant := c.Now.Truncate(time.Microsecond)
	for instant.Nanosecond() == 0 || c.at(instant) != nil {
		instant = instant.Add(time.Microsecond)
	}
	slot := c.add(instant, byTrigger)
	slot.Options, slot.Overlaps, slot.Key = request.Options, !request.ObeyPolicy, request.IdempotencyKey
	return slot
}

// BackfillInstants returns the slots of a backfill's period, or says why it is refused.
func (c *Cron) BackfillInstants(request *landfallv1.BackfillCronRequest, limit int) (instants []time.Time, err error) {
	if c.schedule == nil {
		return nil, errors.New(c.Record.Status.SpecError)
	}
	end := c.Record.Watermark.AsTime()
	if request.End != nil && request.End.AsTime().Before(end) {
		end = request.End.AsTime()
	}
	for instant := range c.schedule.After(request.Start.AsTime()) {
		switch {
		case instant.After(end):
			return instants, nil
		case len(instants) == limit:
			return nil, fmt.Errorf("the period has more than %d slots: shorten it, or raise the limit", limit)
		case c.isPruned(instant):
			return nil, fmt.Errorf("the ledger no longer says which slots from %s through %s have run: leave them out",
				c.Record.Pruned.From.AsTime().Format(time.RFC3339), c.Record.Pruned.Through.AsTime().Format(time.RFC3339))
		}
		instants = append(instants, instant)
	}
	return instants, nil
}

// Backfill queues those of the slots that have had no run. The stored ones have been loaded.
func (c *Cron) Backfill(instants []time.Time, request *landfallv1.BackfillCronRequest) *landfallv1.BackfillCronResponse {
	response := &landfallv1.BackfillCronResponse{}
	for _, instant := range instants {
		before := c.at(instant)
		if before != nil && (before.Slot.Fate == pending || before.Slot.Fate == started) {
			response.PassedOver++
			continue
		}
		response.Queued++
		c.uncountMissed(before)
		slot := c.add(instant, byBackfill)
		slot.Round, slot.Overlaps = before.GetRound()+1, request.Parallel
		slot.Options = &landfallv1.SubmitOptions{Labels: map[string]string{spec.LabelBackfill: cmp.Or(request.Label, c.Manifest.Name)}}
		if request.Parameter != "" {
			slot.Options.Parameters = []*landfallv1.Parameter{{Name: request.Parameter, Value: instant.String()}}
		}
	}
	return response
}

// uncountMissed takes a slot, which may be nil, out of the status when a backfill reopens it.
func (c *Cron) uncountMissed(slot *Slot) {
	if !slot.GetCountsAsMissed() {
		return
	}
	status := c.Record.Status
	if status.Missed--; proto.Equal(status.LastMissed.GetInstant(), slot.Slot.Instant) {
		status.LastMissed = nil
	}
}
