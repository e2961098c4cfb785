package schedule

import (
	"fmt"
	"math"
	"path"
	"sync"
	"time"
	_ "time/tzdata" // An image may have no zone files.
)

// zones holds each *time.Location by its name, since loading one reads and parses a file.
var zones sync.Map

// Zone finds a zone by its IANA name. An empty name is this machine's zone.
func Zone(name string) (*time.Location, error) {
	if name == "" {
		return time.Local, nil
	}
	if known, ok := zones.Load(name); ok {
		return known.(*time.Location), nil
	}
	zone, err := time.LoadLocation(name)
	if err != nil || path.Clean(name) != name {
		return nil, fmt.Errorf("there is no time zone %.80q", name)
	}
	zones.Store(name, zone)
	return zone, nil
}

// era is a time in which a zone has one offset, from start up to end. All are in seconds.
type era struct {
	start, end           int64
	offset, offsetBefore int64
}

func eraAt(instant int64, zone *time.Location) era {
	const day = 24 * 60 * 60
	t := time.Unix(instant, 0).In(zone)
	start, end := t.ZoneBounds()
	e := era{start: start.Unix(), end: end.Unix(), offset: offsetAt(t), offsetBefore: offsetAt(start.Add(-time.Second).In(zone))}
	if end.IsZero() {
		e.end = math.MaxInt64
	} else if e.end <= instant {
		// Where a zone goes on by rule, ZoneBounds takes every year to have 365 days.
		e.end += day
	}
	return e
}

func offsetAt(t time.Time) int64 {
	_, offset := t.Zone()
	return int64(offset)
}
