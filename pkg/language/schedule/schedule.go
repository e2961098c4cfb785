// Package schedule owns the one function from a cron workflow's schedules to its slots. Firing on
// time, catching up, backfill and preview all use it.
//
// The slots depend on nothing but the schedules and the zone, so every replica finds the same ones
// from any starting point. They fall on whole seconds.
package schedule

import (
	"cmp"
	"errors"
	"fmt"
	"iter"
	"strings"
	"time"

	"github.com/robfig/cron/v3"
)

// Schedule is the union of a cron workflow's schedules.
type Schedule struct {
	zone  *time.Location
	rules []rule
}

// rule is one line of a schedule.
type rule interface {
	// next gives the first slot after a time, or false if there is none. Both are in Unix seconds.
	next(after int64) (int64, bool)
}

// Parse reads schedules in a zone. An empty zone is this machine's.
func Parse(lines []string, zone string) (*Schedule, error) {
	location, err := Zone(zone)
	if err != nil {
		return nil, err
	}
	s := &Schedule{zone: location}
	for _, line := range lines {
		parsed, err := parseRule(strings.TrimSpace(line), location)
		if err != nil {
			return nil, fmt.Errorf("%.80q is not a schedule: %.200s", line, err.Error())
		}
		s.rules = append(s.rules, parsed)
	}
	return s, nil
}

// Zone is the zone in which the slots are given.
func (s *Schedule) Zone() *time.Location { return s.zone }

// After yields the slots that follow a time, in order and in the schedule's zone.
func (s *Schedule) After(t time.Time) iter.Seq[time.Time] {
	return func(yield func(time.Time) bool) {
		for slot := s.Next(t); !slot.IsZero() && yield(slot); {
			slot = s.Next(slot)
		}
	}
}

// Next gives the first slot after a time, or zero if none comes within five years.
func (s *Schedule) Next(t time.Time) (first time.Time) {
	for _, r := range s.rules {
		if slot, ok := r.next(t.Unix()); ok && (first.IsZero() || slot < first.Unix()) {
			first = time.Unix(slot, 0).In(s.zone)
		}
	}
	return first
}

// Preview gives up to count slots after a time, in RFC 3339.
func (s *Schedule) Preview(t time.Time, count int) (times []string) {
	for slot := range s.After(t) {
		if len(times) >= count {
			break
		}
		times = append(times, slot.Format(time.RFC3339))
	}
	return times
}

func parseRule(line string, zone *time.Location) (rule, error) {
	line, zone, err := cutZone(line, zone)
	if err != nil {
		return nil, err
	}
	parsed, err := cron.ParseStandard(line)
	if err != nil {
		return nil, err
	}
	if delay, ok := parsed.(cron.ConstantDelaySchedule); ok {
		// The library would turn such a mistake into a run every second.
		if asked, _ := time.ParseDuration(strings.TrimPrefix(line, "@every ")); asked <= 0 {
			return nil, errors.New("the interval must be more than zero")
		}
		return interval(delay.Delay / time.Second), nil
	}
	fields, ok := parsed.(*cron.SpecSchedule)
	if !ok || min(fields.Minute, fields.Hour, fields.Dom, fields.Month, fields.Dow) == 0 {
		return nil, errors.New("one of its fields is empty")
	}
	return newCalendar(fields, zone), nil
}

// cutZone takes off a prefix such as "CRON_TZ=Asia/Tokyo ", on which the library can panic.
func cutZone(line string, zone *time.Location) (string, *time.Location, error) {
	prefix, rest, _ := strings.Cut(line, " ")
	key, name, _ := strings.Cut(prefix, "=")
	if key != "TZ" && key != "CRON_TZ" {
		return line, zone, nil
	}
	if strings.Contains(rest, "TZ=") {
		return "", nil, errors.New("it names two zones")
	}
	zone, err := Zone(cmp.Or(name, "UTC"))
	return strings.TrimSpace(rest), zone, err
}

// interval is "@every", in seconds. It counts from 1970, so that it needs no memory.
type interval int64

func (i interval) next(after int64) (int64, bool) {
	step := int64(i)
	return after - (after%step+step)%step + step, true
}
