package scheduler_test

import (
	"encoding/json"
	"slices"
	"testing"

	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
)

// threeDays has three slots before the fake clock starts, and none for months after.
const threeDays = `schedules: ["0 0 29-31 12 *"], timezone: UTC`

func (f *fixture) backfillThreeFailures() {
	f.t.Helper()
	f.stepsFail.Store(true)
	_, err := f.backfill("-96h", "0s", false)
	f.check(err)
	until("10s")
}

func (f *fixture) wantArchived(slots ...string) {
	f.t.Helper()
	response, err := f.ListWorkflows(f.t.Context(), &landfallv1.ListWorkflowsRequest{Namespace: namespace, IncludeArchived: true})
	f.check(err)
	var got, want []string
	for _, run := range slices.Backward(response.Workflows) {
		if run.ArchivedAt != nil {
			got = append(got, run.Name)
		}
	}
	for _, slot := range slots {
		want = append(want, runOf(slot))
	}
	if !slices.Equal(got, want) {
		f.t.Fatalf("the archive has %v, want %v", got, want)
	}
}

// sweptAt lets the time pass with the services down, which is quicker, and then gives them a sweep.
func (f *fixture) sweptAt(hours string) {
	f.downUntil(hours)
	until(hours + "20s")
}

func (f *fixture) configure(text string) {
	f.check(json.Unmarshal([]byte(text), &f.orchestratorConfig))
	f.downUntil("0s")
}

func TestRunsPastALimitThatNobodyWroteAreArchivedForThirtyDays(t *testing.T) {
	onFakeClock(t, func(f *fixture) {
		f.create(threeDays)
		f.backfillThreeFailures()
		f.wantRuns("-24h")
		f.wantArchived("-72h", "-48h")

		_, err := f.RetryWorkflow(f.t.Context(), &landfallv1.RetryWorkflowRequest{Namespace: namespace, Name: runOf("-48h")})
		f.check(err)
		until("20s")
		f.wantRuns("-48h") // It has failed again, and so is the one that ended last.
		f.stepsFail.Store(false)
		_, err = f.RetryWorkflow(f.t.Context(), &landfallv1.RetryWorkflowRequest{Namespace: namespace, Name: runOf("-72h")})
		f.check(err)
		until("30s")
		f.wantLedger("-72h0m0s started SUCCEEDED", "-48h0m0s started FAILED", "-24h0m0s started FAILED")

		f.sweptAt("719h")
		f.wantArchived("-24h")
		f.sweptAt("721h")
		f.wantArchived()
		f.wantRuns("-72h", "-48h")
	})
}

func TestHowLongTheArchiveKeepsRunsPastALimit(t *testing.T) {
	const written = ", failedJobsHistoryLimit: 1"
	for name, c := range map[string]struct{ config, fields, lastKept, firstGone string }{
		"a written limit deletes":               {`{}`, written, "", "1h"},
		"unless persistence archives":           {`{"persistence": {"archive": true, "archiveTTL": "2d"}}`, written, "47h", "49h"},
		"a short archiveTTL takes nothing":      {`{"persistence": {"archive": true, "archiveTTL": "1h"}}`, "", "719h", "721h"},
		"a long archiveTTL adds to thirty days": {`{"persistence": {"archive": true, "archiveTTL": "40d"}}`, "", "959h", "961h"},
		"a ttlStrategy still holds":             {`{"workflowDefaults": {"spec": {"ttlStrategy": {"secondsAfterFailure": 7200}}}}`, "", "1h", "3h"},
	} {
		t.Run(name, func(t *testing.T) {
			onFakeClock(t, func(f *fixture) {
				f.configure(c.config)
				f.create(threeDays + c.fields)
				f.backfillThreeFailures()
				if c.lastKept != "" {
					f.sweptAt(c.lastKept)
					f.wantArchived("-72h", "-48h")
				}
				f.sweptAt(c.firstGone)
				f.wantArchived()
			})
		})
	}
}

func TestRetentionPolicyArchivesAndDoesNotCountTheArchive(t *testing.T) {
	onFakeClock(t, func(f *fixture) {
		f.configure(`{"persistence": {"archive": true}, "retentionPolicy": {"failed": 1}}`)
		f.create(threeDays + ", failedJobsHistoryLimit: 10")
		f.backfillThreeFailures()
		until("20s")
		f.wantArchived("-72h", "-48h")
		_, err := f.DeleteWorkflow(f.t.Context(), &landfallv1.DeleteWorkflowRequest{Namespace: namespace, Name: runOf("-24h")})
		f.check(err)
		_, err = f.RetryWorkflow(f.t.Context(), &landfallv1.RetryWorkflowRequest{Namespace: namespace, Name: runOf("-72h")})
		f.check(err)
		until("1m")
		f.wantRuns("-72h")
	})
}

func TestDeletingACronWorkflowLeavesOnlyWhatPersistenceArchives(t *testing.T) {
	for config, want := range map[string][]string{`{}`: nil, `{"persistence": {"archive": true}}`: {"-72h", "-48h", "-24h"}} {
		t.Run(config, func(t *testing.T) {
			onFakeClock(t, func(f *fixture) {
				f.configure(config)
				f.create(threeDays)
				f.backfillThreeFailures()
				_, err := f.DeleteCron(f.t.Context(), &landfallv1.DeleteCronRequest{Namespace: namespace, Name: name})
				f.check(err)
				until("20s")
				f.wantRuns()
				f.wantArchived(want...)
			})
		})
	}
}
