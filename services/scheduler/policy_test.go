package scheduler_test

import (
	"strings"
	"testing"
	"time"

	"google.golang.org/protobuf/proto"

	"github.com/landfall-workflows/landfall/pkg/api/identity"
	"github.com/landfall-workflows/landfall/pkg/spec"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
)

const forbidden = " skipped concurrencyPolicy is Forbid"

func TestReplacedRunSaysByWhich(t *testing.T) {
	onFakeClock(t, func(f *fixture) {
		f.stepsTake(time.Hour)
		f.create(everyMinute + `, concurrencyPolicy: Replace`)
		until("2m5s")
		f.wantLedger("1m0s started FAILED "+runOf("2m"), "2m0s started -")
	})
}

func TestOnlyAnOpenRunBlocksForbid(t *testing.T) {
	onFakeClock(t, func(f *fixture) {
		f.stepsTake(90 * time.Second)
		f.create(everyMinute + `, concurrencyPolicy: Forbid`)
		until("3m10s")
		_, err := f.DeleteWorkflow(f.t.Context(), &landfallv1.DeleteWorkflowRequest{Namespace: namespace, Name: runOf("3m")})
		f.check(err)
		until("4m")
		f.wantLedger("1m0s started SUCCEEDED", "2m0s"+forbidden, "3m0s started -", "4m0s started -")
		if cron := f.cron(); len(cron.Active) != 1 || cron.Status.Succeeded != 1 || cron.Status.Failed != 0 {
			f.t.Errorf("the cron workflow is %v", cron)
		}
	})
}

func TestBlockedSlotStartsWithinItsDeadlineOrNever(t *testing.T) {
	onFakeClock(t, func(f *fixture) {
		f.stepsTake(70 * time.Second)
		f.create(everyMinute + `, concurrencyPolicy: Forbid, startingDeadlineSeconds: 15`)
		until("2m5s")
		f.wantLedger("1m0s started", "2m0s pending it waits for an earlier run")
		until("3m55s")
		f.wantLedger("1m0s started SUCCEEDED", "2m0s started SUCCEEDED", "3m0s"+forbidden)
		if began := f.runs()[1].CreatedAt.AsTime(); !began.Equal(at("2m10s")) {
			f.t.Errorf("the blocked slot started at %v", began)
		}
	})
}

func TestBlockedSlotDoesNotStartWhileSuspended(t *testing.T) {
	onFakeClock(t, func(f *fixture) {
		const fields = everyMinute + `, concurrencyPolicy: Forbid, startingDeadlineSeconds: 50`
		f.stepsTake(70 * time.Second)
		f.create(fields)
		until("2m5s")
		f.update(fields + `, suspend: true`)
		until("2m30s")
		f.wantLedger("1m0s started SUCCEEDED", "2m0s skipped the cron workflow was suspended")
	})
}

func TestTriggerMayObeyThePolicyAndLaterSlotsCountItsRun(t *testing.T) {
	onFakeClock(t, func(f *fixture) {
		f.stepsTake(time.Hour)
		f.create(everyMinute + `, concurrencyPolicy: Forbid`)
		trigger := func(key string, obey bool) *landfallv1.Slot {
			response, err := f.TriggerCron(f.t.Context(), &landfallv1.TriggerCronRequest{Namespace: namespace, Name: name, IdempotencyKey: key, ObeyPolicy: obey})
			f.check(err)
			return response.Slot
		}
		first := trigger("a", true)
		until("10s")
		trigger("b", true)
		until("20s")
		trigger("c", false)
		if again := trigger("a", true); !proto.Equal(first, again) {
			f.t.Errorf("a repeat gave %v, not %v", again, first)
		}
		until("1m")
		f.wantLedger("1µs started", "10.000001s"+forbidden, "20.000001s started", "1m0s"+forbidden)
	})
}

func TestCatchUpRunsMissedSlotsInOrderUpToItsBound(t *testing.T) {
	onFakeClock(t, func(f *fixture) {
		f.createWith(`name: job, annotations: {landfall.io/catch-up: "3"}`, everyMinute+`, concurrencyPolicy: Forbid`)
		f.downUntil("4m30s")
		f.wantRuns("2m")
		until("4m40s")
		f.wantLedger("1m0s missed catch-up is limited to the latest 3", "2m0s started SUCCEEDED", "3m0s started SUCCEEDED", "4m0s started SUCCEEDED")
		f.wantRuns("2m", "3m", "4m")
	})
}

func TestBackfillRunsEachSlotOnceInOrder(t *testing.T) {
	onFakeClock(t, func(f *fixture) {
		f.create(everyMinute + `, successfulJobsHistoryLimit: 10, startingDeadlineSeconds: 15`)
		until("1m5s")
		f.downUntil("2m30s")
		backfill := func(queued int32) {
			response, err := f.backfill("-2m", "1h", false)
			if err != nil || response.Queued != queued || response.PassedOver != 4-queued {
				f.t.Fatalf("got %v, %v, want %d queued", response, err, queued)
			}
		}
		backfill(3)
		backfill(0)
		until("2m30.5s")
		f.wantRuns("1m", "-1m")
		until("2m40s")
		backfill(0)
		f.wantRuns("1m", "-1m", "0s", "2m")
		run, err := f.GetWorkflow(f.t.Context(), &landfallv1.GetWorkflowRequest{Namespace: namespace, Name: runOf("-1m")})
		f.check(err)
		if run.Workflow.Annotations[spec.AnnotationScheduledTime] != "1999-12-31T23:59:00Z" || !strings.Contains(run.Manifest, "1999-12-31 23:59:00 +0000 UTC") {
			f.t.Errorf("the run is %s", run.Manifest)
		}
		if last := f.cron().Status.LastScheduledAt.AsTime(); !last.Equal(at("1m")) {
			f.t.Errorf("the backfill moved lastScheduledTime to %v", last)
		}
	})
}

func TestParallelBackfillNeitherWaitsNorMeetsThePolicy(t *testing.T) {
	onFakeClock(t, func(f *fixture) {
		f.stepsTake(time.Hour)
		f.create(everyMinute + `, concurrencyPolicy: Replace`)
		_, err := f.backfill("-3m", "0s", true)
		f.check(err)
		until("1m5s")
		f.wantLedger("-2m0s started - ", "-1m0s started - ", "0s started - ", "1m0s started - ")
	})
}

func TestHistoryLimitsKeepTheRunsThatEndedLast(t *testing.T) {
	onFakeClock(t, func(f *fixture) {
		f.create(`schedules: ["@every 10s"]`)
		until("45s")
		f.stepsFail.Store(true)
		until("65s")
		f.wantRuns("20s", "30s", "40s", "60s")
		f.update(`schedules: ["@every 10s"], successfulJobsHistoryLimit: 1, failedJobsHistoryLimit: 0`)
		until("66s")
		f.wantRuns("40s")
	})
}

func TestStopStrategyEndsTheSlotsUntilAnUpdateLiftsIt(t *testing.T) {
	onFakeClock(t, func(f *fixture) {
		f.create(everyMinute + `, stopStrategy: {expression: "cronworkflow.succeeded >= 2"}`)
		until("4m30s")
		if cron := f.cron(); !cron.Status.Stopped || cron.NextSlot != nil {
			f.t.Errorf("the cron workflow is %v", cron)
		}
		f.update(everyMinute + `, startingDeadlineSeconds: 600`)
		until("5m")
		f.wantLedger("1m0s started", "2m0s started", "5m0s started")
	})
}

func TestConditionsSkipASlotOrSayWhyTheyCannotBeDecided(t *testing.T) {
	const recent = `when: "{{= cronworkflow.lastScheduledTime == nil || (now() - cronworkflow.lastScheduledTime).Seconds() > 90 }}"`
	for fields, want := range map[string][]string{
		recent: {"1m0s started", "2m0s skipped its `when`", "3m0s started"},
		`when: "{{cronworkflow.name}} == job && {{cronworkflow.succeeded}} < 1"`: {"1m0s started", "2m0s skipped", "3m0s skipped"},
		`when: "{{= cronworkflow.failed }}"`:                                     {"1m0s missed when:", "2m0s missed", "3m0s missed"},
		`stopStrategy: {expression: cronworkflow.name}`:                          {"1m0s missed stopStrategy:", "2m0s missed", "3m0s missed"},
	} {
		t.Run(fields, func(t *testing.T) {
			onFakeClock(t, func(f *fixture) {
				f.create(everyMinute + ", " + fields)
				until("3m")
				f.wantLedger(want...)
			})
		})
	}
}

func TestASlowConditionIsStopped(t *testing.T) {
	onFakeClock(t, func(f *fixture) {
		f.create(everyMinute + `, when: "{{= len(uniq(1..1000000)) > 0 }}"`)
		until("1m")
		f.wantLedger("1m0s missed when: `len(uniq(1..1000000)) > 0` was stopped")
	})
}

func TestQueuedRunCountsAsOpen(t *testing.T) {
	for policy, want := range map[string][]string{
		"Forbid":  {"1m0s started -", "2m0s" + forbidden},
		"Replace": {"1m0s started FAILED " + runOf("2m"), "2m0s started -"},
	} {
		t.Run(policy, func(t *testing.T) {
			onFakeClock(t, func(f *fixture) {
				_, err := landfallv1.NewSemaphoreServiceClient(f.conn).SetSemaphore(f.t.Context(), &landfallv1.SetSemaphoreRequest{Namespace: namespace, Key: "shut"})
				f.check(err)
				text := strings.Replace(manifest("name: job", everyMinute+", concurrencyPolicy: "+policy),
					"entrypoint:", "synchronization: {semaphores: [{database: {key: shut}}]}, entrypoint:", 1)
				_, err = f.CreateCron(f.t.Context(), &landfallv1.CreateCronRequest{Namespace: namespace, Manifest: text})
				f.check(err)
				until("2m5s")
				f.wantLedger(want...)
			})
		})
	}
}

func TestRunThatIsRetriedManuallyIsNotHistoryUntilItEndsAgain(t *testing.T) {
	onFakeClock(t, func(f *fixture) {
		f.stepsFail.Store(true)
		f.create(everyMinute)
		until("1m30s")
		f.stepsFail.Store(false)
		f.stepsTake(time.Minute)
		_, err := f.RetryWorkflow(f.t.Context(), &landfallv1.RetryWorkflowRequest{Namespace: namespace, Name: runOf("1m")})
		f.check(err)
		until("1m40s")
		f.stepsFail.Store(true)
		f.stepsTake(time.Second)
		until("2m10s")
		f.wantLedger("1m0s started -", "2m0s started FAILED")
		until("2m40s")
		f.wantLedger("1m0s started SUCCEEDED", "2m0s started FAILED")
		f.wantRuns("1m", "2m")
	})
}

func TestAResumeDoesNotRepeatTheSlotThatAnotherEngineRan(t *testing.T) {
	const theirs = "1m0s skipped the cron workflow was suspended while another engine had it"
	for name, c := range map[string]struct{ annotations, want string }{
		"imported":               {`landfall.io/imported: "true"`, theirs},
		"released by the intake": {`landfall.io/object: job`, theirs},
		"followed by the intake": {`landfall.io/object: job, landfall.io/object-digest: a`, "1m0s started SUCCEEDED"},
		"made here":              {``, "1m0s started SUCCEEDED"},
	} {
		t.Run(name, func(t *testing.T) {
			onFakeClock(t, func(f *fixture) {
				intake, err := identity.Forward(f.t.Context(), &landfallv1.User{Subject: identity.Intake})
				f.check(err)
				_, err = f.CreateCron(intake, &landfallv1.CreateCronRequest{
					Namespace: namespace,
					Manifest:  manifest(`name: job, annotations: {`+c.annotations+`}`, everyMinute+`, startingDeadlineSeconds: 50, suspend: true`),
				})
				f.check(err)
				until("1m10s")
				f.update(everyMinute + `, startingDeadlineSeconds: 50, suspend: false`)
				until("1m30s")
				f.wantLedger(c.want)
			})
		})
	}
}

func TestAnImportedCronWorkflowThatHasRunHereKeepsItsSlotForAResume(t *testing.T) {
	onFakeClock(t, func(f *fixture) {
		f.createWith(`name: job, annotations: {landfall.io/imported: "true"}`, everyMinute+`, startingDeadlineSeconds: 50`)
		until("1m30s")
		_, err := f.SuspendCron(f.t.Context(), &landfallv1.SuspendCronRequest{Namespace: namespace, Name: name})
		f.check(err)
		until("2m10s")
		_, err = f.ResumeCron(f.t.Context(), &landfallv1.ResumeCronRequest{Namespace: namespace, Name: name})
		f.check(err)
		until("2m30s")
		f.wantLedger("1m0s started SUCCEEDED", "2m0s started SUCCEEDED")
	})
}
