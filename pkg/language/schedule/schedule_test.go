package schedule_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/landfall-workflows/landfall/pkg/language/schedule"
)

// Lord Howe shifts by half an hour, Havana and Santiago at midnight, and Troll by two hours.
var zones = []string{"UTC", "America/New_York", "Europe/Berlin", "Australia/Lord_Howe", "America/Havana", "America/Santiago", "Antarctica/Troll", "Asia/Kolkata"}

func parse(t *testing.T, zone string, lines ...string) *schedule.Schedule {
	t.Helper()
	s, err := schedule.Parse(lines, zone)
	if err != nil {
		t.Fatal(err)
	}
	return s
}

// year gives the slots of a year, and of the New Year's Day after it.
func year(s *schedule.Schedule, number int) (slots []time.Time) {
	for slot := range s.After(time.Date(number, 1, 1, 0, 0, -1, 0, s.Zone())) {
		if slot.Year() > number && slot.YearDay() > 1 {
			break
		}
		slots = append(slots, slot)
	}
	return slots
}

func TestDailyJobRunsOnceOnEachDayOfAYear(t *testing.T) {
	for _, zone := range zones {
		for _, line := range []string{"0 0 * * *", "30 0 * * *", "30 1 * * *", "45 1 * * *", "0 2 * * *", "15 2 * * *", "30 2 * * *", "0 3 * * *", "30 23 * * *"} {
			// 2040 is a leap year for which the zones have only rules.
			for number, days := range map[int]int{2026: 366, 2040: 367} {
				slots := year(parse(t, zone, line), number)
				for i, slot := range slots {
					if want := time.Date(number, 1, i+1, 0, 0, 0, 0, time.UTC); slot.YearDay() != want.YearDay() {
						t.Fatalf("%q in %s: slot %d is %v", line, zone, i, slot)
					}
				}
				if len(slots) != days {
					t.Errorf("%q in %s: %d slots in %d, want %d", line, zone, len(slots), number, days)
				}
			}
		}
	}
}

func TestJobForEveryHourKeepsItsSpacingAllYear(t *testing.T) {
	for _, zone := range zones {
		slots := year(parse(t, zone, "*/30 * * * *"), 2026)
		for i, slot := range slots[1:] {
			if gap := slot.Sub(slots[i]); gap != 30*time.Minute {
				t.Fatalf("in %s, %v is %v after the slot before it", zone, slot, gap)
			}
		}
	}
}

func TestSlotsDoNotDependOnWhereTheSearchStarts(t *testing.T) {
	for _, zone := range zones {
		s := parse(t, zone, "15,45 0-3 * * *", "0 2 * * *")
		slots := year(s, 2026)
		for from := slots[0]; from.Year() == 2026; from = from.Add(17*time.Minute + time.Millisecond) {
			i, _ := slices.BinarySearchFunc(slots, from.Add(time.Nanosecond), time.Time.Compare)
			if got := s.Next(from); !got.Equal(slots[i]) {
				t.Fatalf("in %s after %v: got %v, want %v", zone, from, got, slots[i])
			}
		}
	}
}

func TestSlots(t *testing.T) {
	for _, c := range []struct{ zone, lines, after, want string }{
		{"America/New_York", "30 2 * * *", "2026-03-07T12:00:00Z", "2026-03-08T03:00:00-04:00 2026-03-09T02:30:00-04:00"},
		{"America/New_York", "30 1 * * *", "2026-10-31T12:00:00Z", "2026-11-01T01:30:00-04:00 2026-11-02T01:30:00-05:00"},
		{"America/New_York", "@hourly", "2026-11-01T04:30:00Z", "2026-11-01T01:00:00-04:00 2026-11-01T01:00:00-05:00"},
		{"Australia/Lord_Howe", "15 2 * * *", "2026-10-03T00:00:00Z", "2026-10-04T02:30:00+11:00 2026-10-05T02:15:00+11:00"},
		{"CET", "@daily", "2026-07-01T12:00:00Z", "2026-07-02T00:00:00+02:00 2026-07-03T00:00:00+02:00"},
		{"UTC", "CRON_TZ=Asia/Tokyo 0 9 * * *", "2026-07-01T12:00:00Z", "2026-07-02T00:00:00Z 2026-07-03T00:00:00Z"},
		{"UTC", "@every 7s", "1970-01-01T00:00:08.5Z", "1970-01-01T00:00:14Z 1970-01-01T00:00:21Z"},
		{"UTC", "@every 2m|*/3 * * * *", "2026-07-01T12:04:00Z", "2026-07-01T12:06:00Z 2026-07-01T12:08:00Z"},
		{"Europe/Berlin", "0 0 29 2 *", "2026-07-01T12:00:00Z", "2028-02-29T00:00:00+01:00 2032-02-29T00:00:00+01:00"},
		{"Europe/Berlin", "0 0 30 2 *", "2026-07-01T12:00:00Z", ""},
	} {
		after, err := time.Parse(time.RFC3339, c.after)
		if err != nil {
			t.Fatal(err)
		}
		if got := strings.Join(parse(t, c.zone, strings.Split(c.lines, "|")...).Preview(after, 2), " "); got != c.want {
			t.Errorf("%q in %s: got %s, want %s", c.lines, c.zone, got, c.want)
		}
	}
}

func TestBadSchedulesAreRefusedWithTheirCause(t *testing.T) {
	for line, want := range map[string]string{
		"":                          "empty",
		"61 * * * *":                "above maximum",
		"* * * * * *":               "5 fields",
		", * * * *":                 "fields is empty",
		"@every -1h":                "more than zero",
		"@fortnightly":              "unrecognized descriptor",
		"TZ=UTC":                    "empty",
		"TZ=UTC TZ=UTC":             "two zones",
		"CRON_TZ=Mars/Base @hourly": `no time zone "Mars/Base"`,
	} {
		if _, err := schedule.Parse([]string{line}, "UTC"); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", line, err, want)
		}
	}
}
