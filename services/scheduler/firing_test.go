package scheduler_test

import (
	"sync/atomic"
	"testing"
	"time"

	"google.golang.org/grpc/codes"

	"github.com/landfall-workflows/landfall/pkg/platform/database"
	"github.com/landfall-workflows/landfall/pkg/spec"
	orchestratorv1 "github.com/landfall-workflows/landfall/proto/landfall/orchestrator/v1"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
)

func TestSlotStartsOnTimeWithArgosNameAndMetadata(t *testing.T) {
	onFakeClock(t, func(f *fixture) {
		f.create(everyMinute + `, workflowMetadata: {labels: {tier: batch}}`)
		until("1m")
		run, cron := f.runs()[0], f.cron()
		if run.Name != "job-946684860" || !run.CreatedAt.AsTime().Equal(at("1m")) || run.Labels["tier"] != "batch" ||
			run.Labels[spec.LabelCronWorkflow] != name || run.Annotations[spec.AnnotationScheduledTime] != "2000-01-01T00:01:00Z" {
			f.t.Errorf("the run is %v", run)
		}
		if len(cron.Active) != 1 || !cron.Status.LastScheduledAt.AsTime().Equal(at("1m")) || !cron.NextSlot.AsTime().Equal(at("2m")) {
			f.t.Errorf("the cron workflow is %v", cron)
		}
		until("1m5s")
		if cron = f.cron(); len(cron.Active) != 0 || cron.Status.Succeeded != 1 {
			f.t.Errorf("after the run it is %v", cron)
		}
	})
}

func TestReplaceNeverEndsItsOwnRunWhenASlotIsHandledAgainAfterACrash(t *testing.T) {
	onFakeClock(t, func(f *fixture) {
		f.stepsTake(30 * time.Second)
		f.create(everyMinute + `, concurrencyPolicy: Replace, startingDeadlineSeconds: 60`)
		f.loseReplies()
		until("1m5s")
		f.wantLedger("1m0s pending")
		f.wantRuns("1m")
		f.intercept.Store(nil)
		f.downUntil("1m8s")
		f.wantLedger("1m0s started -")
		if runs := f.runs(); len(runs) != 1 || runs[0].Shutdown != landfallv1.Shutdown_SHUTDOWN_UNSPECIFIED {
			f.t.Errorf("the runs are %v", runs)
		}
	})
}

func TestSlotWhoseReplyWasLostIsStartedEvenIfThatIsLearntAfterItsDeadline(t *testing.T) {
	onFakeClock(t, func(f *fixture) {
		f.create(everyMinute + `, concurrencyPolicy: Forbid, successfulJobsHistoryLimit: 0`)
		f.loseReplies()
		until("1m40s")
		f.intercept.Store(nil)
		until("1m45s")
		f.wantLedger("1m0s started SUCCEEDED")
		f.wantRuns()
	})
}

func TestSlotHasOneRunEvenAfterTheRunAndTheLedgerEntryAreGone(t *testing.T) {
	onFakeClock(t, func(f *fixture) {
		f.config.LedgerSize = 2
		f.downUntil("0s")
		var first atomic.Pointer[orchestratorv1.StartSlotRequest]
		f.intercept.Store(new(func(request *orchestratorv1.StartSlotRequest, call func() error) error {
			first.CompareAndSwap(nil, request)
			return call()
		}))
		f.create(everyMinute + `, concurrencyPolicy: Forbid, successfulJobsHistoryLimit: 0, startingDeadlineSeconds: 3600`)
		for _, now := range []string{"1m30s", "4m30s"} {
			until(now)
			_, err := orchestratorv1.NewSlotServiceClient(f.conn).StartSlot(f.t.Context(), first.Load())
			f.check(err)
			f.wantRuns()
		}
		f.wantLedger("3m0s started SUCCEEDED", "4m0s started SUCCEEDED")
		_, err := f.backfill("0s", "4m", false)
		f.wantError(err, codes.FailedPrecondition, "from 2000-01-01T00:01:00Z through 2000-01-01T00:02:00Z")
		verdicts, err := database.Column[int](f.db.Read(f.t.Context()).Get(`SELECT COUNT(*) FROM orchestrator_verdicts`))
		if err != nil || verdicts != 2 {
			f.t.Errorf("the orchestrator keeps %d verdicts: %v", verdicts, err)
		}
	})
}

func TestResumeStartsAtMostOneRunAndThenFiresAsUsual(t *testing.T) {
	const suspended = " skipped the cron workflow was suspended"
	for fields, latest := range map[string]string{
		"":                               "3m0s" + suspended,
		", startingDeadlineSeconds: 10":  "3m0s" + suspended,
		", startingDeadlineSeconds: 600": "3m0s started SUCCEEDED",
	} {
		t.Run(fields, func(t *testing.T) {
			onFakeClock(t, func(f *fixture) {
				f.createWith(`name: job, annotations: {landfall.io/catch-up: all}`, everyMinute+fields)
				_, err := f.SuspendCron(f.t.Context(), &landfallv1.SuspendCronRequest{Namespace: namespace, Name: name})
				f.check(err)
				until("3m20s")
				f.wantRuns()
				_, err = f.ResumeCron(f.t.Context(), &landfallv1.ResumeCronRequest{Namespace: namespace, Name: name})
				f.check(err)
				until("4m5s")
				f.wantLedger("1m0s"+suspended, "2m0s"+suspended, latest, "4m0s started SUCCEEDED")
			})
		})
	}
}

func TestNoSlotBeforeAnEditOfTheScheduleOrZoneFires(t *testing.T) {
	for _, edit := range []string{`schedules: ["1,4 * * * *"], timezone: UTC`, `schedules: ["2,34 * * * *"], timezone: Asia/Kolkata`} {
		t.Run(edit, func(t *testing.T) {
			onFakeClock(t, func(f *fixture) {
				f.create(`schedules: ["2,34 * * * *"], timezone: UTC, suspend: true, startingDeadlineSeconds: 7200`)
				until("3m")
				f.update(edit + `, suspend: false, startingDeadlineSeconds: 7200`)
				until("4m5s")
				f.wantLedger("2m0s skipped the schedule was changed", "4m0s started")
			})
		})
	}
}

func TestCatchUpChoosesTheSameInstantsAsFiringOnTime(t *testing.T) {
	for zone, slot := range map[string]string{"Asia/Kolkata": "3h30m0s", "America/New_York": "14h0m0s", "Australia/Lord_Howe": "22h0m0s", "CET": "8h0m0s"} {
		t.Run(zone, func(t *testing.T) {
			onFakeClock(t, func(f *fixture) {
				f.create(`schedules: ["0 9 * * *"], startingDeadlineSeconds: 7200, timezone: ` + zone)
				for restart := 97 * time.Minute; restart < 25*time.Hour; restart += 97 * time.Minute {
					f.downUntil(restart.String())
				}
				f.wantLedger(slot + " started")
			})
		})
	}
}

func TestOnlyTheLatestSlotIsCaughtUpAndOnlyWithinItsDeadline(t *testing.T) {
	onFakeClock(t, func(f *fixture) {
		f.create(everyMinute + `, startingDeadlineSeconds: 100`)
		f.downUntil("3m30s")
		f.update(everyMinute + `, startingDeadlineSeconds: 15`)
		f.downUntil("4m30s")
		f.wantLedger("1m0s missed it could not be started by its deadline", "2m0s missed a later slot came", "3m0s started", "4m0s missed it could not")
	})
}

func TestOutageOfTheStoreMakesASlotLateOrMissed(t *testing.T) {
	for fields, want := range map[string]string{
		", startingDeadlineSeconds: 45": "1m0s started",
		"":                              "1m0s started",
		", startingDeadlineSeconds: 15": "1m0s missed it could not be started by its deadline, 2000-01-01T00:01:15Z",
	} {
		t.Run(fields, func(t *testing.T) {
			onFakeClock(t, func(f *fixture) {
				rename := func(from, to string) {
					f.check(f.db.Write(f.t.Context(), func(tx *database.Tx) error { return tx.Exec(`ALTER TABLE ` + from + ` RENAME TO ` + to) }))
				}
				f.create(everyMinute + fields)
				until("55s")
				rename("scheduler_crons", "away")
				until("1m25s")
				f.wantRuns()
				rename("away", "scheduler_crons")
				until("2m")
				f.wantLedger(want, "2m0s started")
			})
		})
	}
}

func TestOutageLongerThanTheLedgerWritesOnlyWhatItKeeps(t *testing.T) {
	onFakeClock(t, func(f *fixture) {
		f.config.LedgerSize = 2
		f.create(`schedules: ["@every 1s"]`)
		f.downUntil("24h0.5s")
		f.wantLedger("23h59m59s missed", "24h0m0s started")
		if missed := f.cron().Status.Missed; missed != 86399 {
			f.t.Errorf("%d slots count as missed", missed)
		}
		_, err := f.backfill("1h", "1h1s", false)
		f.wantError(err, codes.FailedPrecondition, "from 2000-01-01T00:00:01Z through 2000-01-01T23:59:58Z")
	})
}

func TestSlotWithNoDeadlineRunsUpToFifteenMinutesLateAndIsOtherwiseCountedAsMissed(t *testing.T) {
	onFakeClock(t, func(f *fixture) {
		f.create(`schedules: ["@hourly"], timezone: UTC`)
		f.downUntil("1h14m59s")
		until("1h16m")
		f.downUntil("3h15m1s")
		f.wantLedger("1h0m0s started SUCCEEDED", "2h0m0s missed", "3h0m0s missed it could not be started by its deadline, 2000-01-01T03:15:00Z")
		if status := f.cron().Status; status.Missed != 2 || !status.LastMissed.GetInstant().AsTime().Equal(at("3h")) || status.LastMissed.Reason == "" {
			f.t.Errorf("the status is %v", status)
		}
		_, err := f.backfill("0s", "3h", false)
		f.check(err)
		if status := f.cron().Status; status.Missed != 0 || status.LastMissed != nil {
			f.t.Errorf("after a backfill the status is %v", status)
		}
	})
}
