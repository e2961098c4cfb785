package schedule

import (
	"time"

	"github.com/robfig/cron/v3"
)

// calendar is a schedule of five fields, in a zone.
//
// The library only ever sees readings of a wall clock, dressed as UTC. Changes of the zone's offset
// are dealt with here: a rule for every hour follows the clock through them, and so keeps its
// spacing. Any other names times of day, each of which happens once: at the first of two readings,
// or at the moment when the clock jumps over it.
type calendar struct {
	fields    *cron.SpecSchedule
	zone      *time.Location
	everyHour bool
}

func newCalendar(fields *cron.SpecSchedule, zone *time.Location) calendar {
	const allHours = 1<<24 - 1
	fields.Location = time.UTC
	return calendar{fields, zone, fields.Hour&allHours == allHours}
}

func (c calendar) next(after int64) (int64, bool) {
	for e := eraAt(after, c.zone); ; e = eraAt(e.end, c.zone) {
		reading := c.fields.Next(time.Unix(c.lastReading(after, e), 0).UTC())
		if reading.IsZero() {
			return 0, false
		}
		if slot := max(reading.Unix()-e.offset, e.start); slot < e.end {
			return slot, true
		}
	}
}

// lastReading is the latest reading of the clock that cannot give the next slot in an era.
func (c calendar) lastReading(after int64, e era) int64 {
	if c.everyHour {
		return max(after, e.start-1) + e.offset
	}
	beforeChange := e.start - 1 + e.offsetBefore
	if after < e.start {
		return beforeChange
	}
	return max(after+e.offset, beforeChange)
}
