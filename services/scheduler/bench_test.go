//go:build unix

package scheduler_test

import (
	"flag"
	"fmt"
	"slices"
	"syscall"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/landfall-workflows/landfall/pkg/platform/database"
	"github.com/landfall-workflows/landfall/pkg/platform/database/databasetest"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
)

const crowd = 10_000

var headStart = flag.Duration("head-start", 30*time.Second, "how long the creation of all cron workflows may take")

// durable is one scheduler and one orchestrator, on a database that flushes its commits.
func durable(b *testing.B) *fixture {
	db, err := database.Open(b.Context(), database.Options{URL: databasetest.URL(b)})
	if err != nil {
		b.Fatal(err)
	}
	b.Cleanup(func() { db.Close() })
	f := newFixture(b, db)
	f.replicas = 1
	f.stepsTake(time.Hour)
	f.start()
	return f
}

func (f *fixture) createCrowd(schedule string) {
	var group errgroup.Group
	group.SetLimit(64)
	for i := range crowd {
		group.Go(func() error {
			text := manifest(fmt.Sprint("name: job-", i), fmt.Sprintf("schedules: [%q], startingDeadlineSeconds: 3600", schedule))
			_, err := f.CreateCron(f.t.Context(), &landfallv1.CreateCronRequest{Namespace: namespace, Manifest: text})
			return err
		})
	}
	f.check(group.Wait())
}

func processorTime(b *testing.B) time.Duration {
	var usage syscall.Rusage
	if err := syscall.Getrusage(syscall.RUSAGE_SELF, &usage); err != nil {
		b.Fatal(err)
	}
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}

// The time from the slot until the last run is stored.
func BenchmarkTenThousandDueAtOnce(b *testing.B) {
	for b.Loop() {
		f := durable(b)
		slot := time.Now().Add(*headStart).Truncate(time.Second)
		f.createCrowd(fmt.Sprintf("@every %ds", slot.Unix())) // It counts from 1970, so this is one slot.
		if time.Now().After(slot) {
			b.Fatal("the cron workflows were not all there in time: raise -head-start")
		}
		time.Sleep(time.Until(slot))
		before := processorTime(b)
		f.await("every run", func() bool {
			time.Sleep(80 * time.Millisecond)
			return f.count("orchestrator_verdicts") == crowd
		})
		b.ReportMetric(time.Since(slot).Seconds(), "s")
		b.ReportMetric((processorTime(b) - before).Seconds(), "cpu-s")
		if runs := f.count("orchestrator_runs"); runs != crowd {
			b.Fatalf("there are %d runs", runs)
		}
		f.stop()
	}
}

// The time from a slot until the transaction that stores its run.
func BenchmarkLoneSlot(b *testing.B) {
	f := durable(b)
	f.create(`schedules: ["@every 1s"]`)
	for b.Loop() {
		time.Sleep(20 * time.Second)
	}
	var delays []time.Duration
	for _, slot := range f.slots() {
		if slot.DecidedAt != nil {
			delays = append(delays, slot.DecidedAt.AsTime().Sub(slot.Instant.AsTime()))
		}
	}
	slices.Sort(delays)
	b.ReportMetric(delays[len(delays)/2].Seconds()*1000, "median-ms")
	b.ReportMetric(delays[len(delays)-1].Seconds()*1000, "worst-ms")
}

// What the process uses, the orchestrator included.
func BenchmarkIdleWithTenThousand(b *testing.B) {
	durable(b).createCrowd("@every 100000h")
	start, before := time.Now(), processorTime(b)
	for b.Loop() {
		time.Sleep(30 * time.Second)
	}
	b.ReportMetric(100*(processorTime(b)-before).Seconds()/time.Since(start).Seconds(), "%core")
}
