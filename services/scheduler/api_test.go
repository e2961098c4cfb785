package scheduler_test

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"google.golang.org/grpc/codes"

	"github.com/landfall-workflows/landfall/pkg/client"
	"github.com/landfall-workflows/landfall/pkg/platform/database"
	"github.com/landfall-workflows/landfall/pkg/platform/database/databasetest"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
)

// onRealClock serves the tests that also run on PostgreSQL.
func onRealClock(t *testing.T, ledgerSize int) *fixture {
	t.Parallel()
	f := newFixture(t, databasetest.New(t))
	f.config.LedgerSize = ledgerSize
	f.stepsTake(0)
	f.start()
	return f
}

func (f *fixture) await(what string, holds func() bool) {
	f.t.Helper()
	for deadline := time.Now().Add(5 * time.Minute); !holds(); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			f.t.Fatalf("gave up waiting for %s", what)
		}
	}
}

func (f *fixture) count(rows string) int {
	count, err := database.Column[int](f.db.Read(f.t.Context()).Get(`SELECT COUNT(*) FROM ` + rows))
	f.check(err)
	return count
}

func TestCronWorkflowRunsIsPrunedAndLeavesNothingWhenDeleted(t *testing.T) {
	f := onRealClock(t, 2)
	// The manual run comes first, since so short a ledger could lose it before its trigger is answered.
	f.create(`schedules: ["0 0 30 2 *"]`)
	_, err := f.TriggerCron(t.Context(), &landfallv1.TriggerCronRequest{Namespace: namespace, Name: name, IdempotencyKey: "key"})
	f.check(err)
	f.update(`schedules: ["@every 1s"], successfulJobsHistoryLimit: 1, startingDeadlineSeconds: 600`)
	_, err = f.backfill("0s", "3s", false)
	f.check(err)
	f.await("runs, and the backfill to be pruned", func() bool {
		return f.cron().Status.Succeeded >= 5 && f.slots()[0].Instant.AsTime().Year() > 2000 && f.count("orchestrator_crons WHERE pruned_from IS NOT NULL") == 1
	})
	_, err = f.DeleteCron(t.Context(), &landfallv1.DeleteCronRequest{Namespace: namespace, Name: name})
	f.check(err)
	f.create(`schedules: ["0 0 30 2 *"]`)
	f.await("the runs and the ledger to go", func() bool {
		return len(f.runs()) == 0 && f.count("scheduler_slots") == 0 && f.count("scheduler_crons") == 1
	})
}

func TestBadCronWorkflowsAreRefusedOnSaveWithTheirCause(t *testing.T) {
	f := onRealClock(t, 0)
	for text, want := range map[string]string{
		manifest("name: a", `schedules: ["@daily"], timezone: Mars/Base`):                   `spec.timezone: there is no time zone "Mars/Base"`,
		manifest("name: a", `schedules: ["@daily", "61 * * * *"]`):                          `spec.schedules[1]: "61 * * * *" is not a schedule: end of range (61)`,
		manifest("name: a", `timezone: UTC`):                                                "spec.schedules: is missing",
		manifest("name: a", everyMinute+`, concurrencyPolicy: forbid`):                      "spec.concurrencyPolicy",
		manifest("name: a", everyMinute+`, startingDeadlineSeconds: -1`):                    "is negative",
		manifest("name: a", everyMinute+`, when: "{{cronworkflow.fails}} > 1"`):             `spec.when: "cronworkflow.fails" is not known`,
		manifest("name: a", everyMinute+`, stopStrategy: {expression: "failed >"}`):         "does not compile",
		manifest("name: a", everyMinute+`, workflowMetadata: {labels: {a: "b c"}}`):         "spec.workflowMetadata.labels.a",
		manifest("name: a, annotations: {landfall.io/catch-up: most}", everyMinute):         "is not latest, all",
		manifest("name: a, namespace: other", everyMinute):                                  "metadata.namespace",
		manifest(fmt.Sprintf("name: a%052d", 0), everyMinute):                               "the limit is 52",
		`{apiVersion: argoproj.io/v1alpha1, kind: Workflow, metadata: {name: a}, spec: {}}`: "of kind CronWorkflow",
	} {
		_, err := f.CreateCron(t.Context(), &landfallv1.CreateCronRequest{Namespace: namespace, Manifest: text})
		f.wantError(err, codes.InvalidArgument, want)
	}
}

func TestCreateMayBeRepeatedOnlyWithItsKey(t *testing.T) {
	f := onRealClock(t, 0)
	request := &landfallv1.CreateCronRequest{Namespace: namespace, Manifest: manifest("generateName: job-", `schedule: "@yearly"`), IdempotencyKey: "key"}
	first, err := f.CreateCron(t.Context(), request)
	f.check(err)
	again, err := f.CreateCron(t.Context(), request)
	if err != nil || again.Cron.Uid != first.Cron.Uid || len(first.Warnings) != 1 {
		t.Errorf("got %v and then %v, %v", first, again, err)
	}
	_, err = f.CreateCron(t.Context(), &landfallv1.CreateCronRequest{Namespace: namespace, Manifest: manifest("name: "+first.Cron.Name, everyMinute)})
	f.wantError(err, codes.AlreadyExists, first.Cron.Name)
}

func TestListPagesThroughWhatTheSelectorPicks(t *testing.T) {
	f := onRealClock(t, 0)
	var want []string
	for i := range 105 {
		f.createWith(fmt.Sprintf("name: job-%03d, labels: {rest: r%d}", i, i%50), `schedules: ["0 0 30 2 *"]`)
		if i%50 == 3 {
			want = append(want, fmt.Sprintf("job-%03d", i))
		}
	}
	for scope, want := range map[string][]string{namespace: want, "": want, "other": nil} {
		var got []string
		for cron, err := range client.New(f.conn).ListCrons(t.Context(), scope, "rest=r3") {
			f.check(err)
			got = append(got, cron.Name)
		}
		if !slices.Equal(got, want) {
			t.Errorf("in %q: got %v, want %v", scope, got, want)
		}
	}
}
