package ledger_test

import (
	"testing"
	"time"

	"github.com/landfall-workflows/landfall/pkg/spec"
	orchestratorv1 "github.com/landfall-workflows/landfall/proto/landfall/orchestrator/v1"
	"github.com/landfall-workflows/landfall/services/scheduler/internal/ledger"
)

// simulateYear reconciles a cron workflow whenever it is due, all through 2026, and returns when its runs started.
func simulateYear(t *testing.T, line, zoneName string) (starts []time.Time) {
	zone, err := time.LoadLocation(zoneName)
	if err != nil {
		t.Fatal(err)
	}
	manifest := &spec.CronWorkflow{Spec: spec.CronWorkflowSpec{Schedules: []string{line}, Timezone: zoneName}}
	now := time.Date(2026, 1, 1, 0, 0, -1, 0, zone)
	for record := ledger.NewRecord(now); now.Year() <= 2026; {
		cron := ledger.Open(manifest, record, now)
		cron.Size = 10
		cron.Tick()
		for _, request := range cron.StartRequests() {
			starts = append(starts, now)
			cron.RecordVerdict(request, &orchestratorv1.Verdict{Kind: orchestratorv1.VerdictKind_VERDICT_KIND_STARTED})
		}
		now = cron.Due().In(zone)
	}
	return starts
}

func TestDaylightSavingNeitherSkipsNorDoublesARunInAYear(t *testing.T) {
	for _, zone := range []string{"America/New_York", "Europe/Berlin", "Australia/Lord_Howe", "America/Havana"} {
		for _, line := range []string{"30 0 * * *", "45 1 * * *", "15 2 * * *"} {
			starts := simulateYear(t, line, zone)
			for i, start := range starts {
				if start.YearDay() != i+1 {
					t.Fatalf("%q in %s: run %d starts at %v", line, zone, i+1, start)
				}
			}
			if len(starts) != 365 {
				t.Errorf("%q in %s: %d runs", line, zone, len(starts))
			}
		}
	}
	if starts := simulateYear(t, "0,30 * * * *", "Australia/Lord_Howe"); len(starts) != 365*48 {
		t.Errorf("every half hour: %d runs", len(starts))
	}
}
