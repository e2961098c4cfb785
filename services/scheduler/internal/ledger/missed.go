package ledger

import "google.golang.org/protobuf/proto"

// countMissed adds a slot to the status. One that was asked for by hand is left out: its caller was
// told, and no backfill could make up for it.
func (c *Cron) countMissed(slot *Slot) {
	if slot.Slot.Origin == byHand {
		return
	}
	slot.CountsAsMissed = true
	c.Record.Status.Missed++
	c.Record.Status.LastMissed = proto.CloneOf(slot.Slot)
}

// uncountMissed takes a slot, which may be nil, out of the status as a backfill takes it up.
func (c *Cron) uncountMissed(slot *Slot) {
	if !slot.GetCountsAsMissed() {
		return
	}
	status := c.Record.Status
	if status.Missed--; proto.Equal(status.LastMissed.GetInstant(), slot.Slot.Instant) {
		status.LastMissed = nil
	}
}
