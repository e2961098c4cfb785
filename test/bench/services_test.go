package bench_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
	"github.com/landfall-workflows/landfall/test/bench/simulated"
	"github.com/landfall-workflows/landfall/test/harness"
)

const (
	podStep     = `{name: step, container: {image: "alpine:3.23", command: ["true"]}}`
	podlessStep = `{name: step, suspend: {duration: "0"}}`
)

func workflow(main, step string) string {
	return "apiVersion: argoproj.io/v1alpha1\nkind: Workflow\nmetadata: {generateName: bench-}\n" +
		"spec:\n  entrypoint: main\n  templates:\n  - " + step + "\n  - name: main\n" + main
}

func loop(steps, atOnce int, step string) string {
	return workflow(fmt.Sprintf("    parallelism: %d\n    steps: [[{name: each, template: step, withSequence: {count: \"%d\"}}]]\n", atOnce, steps), step)
}

// dag is atOnce chains of tasks, side by side.
func dag(steps, atOnce int, step string) string {
	var tasks strings.Builder
	for i := range steps {
		fmt.Fprintf(&tasks, "      - name: t%d\n        template: step\n", i)
		if i >= atOnce {
			fmt.Fprintf(&tasks, "        depends: t%d\n", i-atOnce)
		}
	}
	return workflow("    dag:\n      tasks:\n"+tasks.String(), step)
}

func submit(b *testing.B, l *harness.Replicas, manifest string) (name string) {
	response, err := l.Client.Submit(b.Context(), &landfallv1.SubmitWorkflowRequest{Namespace: "default", Manifest: manifest})
	harness.Check(b, err)
	return response.GetWorkflow().GetName()
}

// runCopies returns once so many copies of a workflow have succeeded.
func runCopies(b *testing.B, l *harness.Replicas, copies int, manifest string) {
	names := make([]string, copies)
	for i := range names {
		names[i] = submit(b, l, manifest)
	}
	for _, name := range names {
		if workflow, err := l.Client.Wait(b.Context(), "default", name); err != nil || workflow.GetPhase() != landfallv1.Phase_PHASE_SUCCEEDED {
			b.Fatalf("%s is %v: %s (error: %v)", name, workflow.GetPhase(), workflow.GetMessage(), err)
		}
	}
}

func cpuTime(b *testing.B, l *harness.Replicas) (total time.Duration) {
	for _, process := range l.Processes {
		total += process.CPU(b)
	}
	return total
}

func BenchmarkServicesThroughput(b *testing.B) {
	const workflows, stepsEach, atOnce = 10, 500, 50
	measure := func(start func(b *testing.B, kubeconfig string) *harness.Replicas) func(*testing.B) {
		return func(b *testing.B) {
			cluster := simulated.Start(b, simulated.Succeed)
			l, s := start(b, cluster.Kubeconfig), samples{}
			for b.Loop() {
				began, used, claims := time.Now(), cpuTime(b, l), cluster.Claims()
				runCopies(b, l, workflows, loop(stepsEach, atOnce, podStep))
				steps := float64(cluster.Claims() - claims)
				s.add("steps/s", steps/time.Since(began).Seconds())
				s.add("cpu-ms/step", (cpuTime(b, l)-used).Seconds()*1000/steps)
			}
			s.report(b)
		}
	}
	b.Run("SQLite", measure(func(b *testing.B, kubeconfig string) *harness.Replicas { return harness.StartOnSQLite(b, kubeconfig) }))
	for _, replicas := range []int{1, 3} {
		b.Run(fmt.Sprint("PostgreSQL-", replicas), measure(func(b *testing.B, kubeconfig string) *harness.Replicas {
			return harness.StartOnPostgres(b, kubeconfig, replicas)
		}))
	}
}

func BenchmarkServicesHandOver(b *testing.B) {
	cluster := simulated.Start(b, simulated.Succeed)
	l, s := harness.StartOnSQLite(b, cluster.Kubeconfig), samples{}
	for b.Loop() {
		earlier := len(cluster.HandOvers())
		runCopies(b, l, 1, loop(500, 1, podStep))
		handOvers := cluster.HandOvers()[earlier+1:] // The first may start at the last round's end.
		s.add("p50-ms", percentile(handOvers, 50).Seconds()*1000)
		s.add("p99-ms", percentile(handOvers, 99).Seconds()*1000)
	}
	s.report(b)
}

// BenchmarkServicesGrowth compares a workflow of 100,000 steps with one of 10,000, each on a new server.
func BenchmarkServicesGrowth(b *testing.B) {
	const atOnce = 500
	measure := func(shape func(steps, atOnce int, step string) string, step string) func(*testing.B) {
		return func(b *testing.B) {
			cluster, s := simulated.Start(b, simulated.Succeed), samples{}
			for b.Loop() {
				for size, steps := range map[string]int{"10k": 10_000, "100k": 100_000} {
					l, manifest := harness.StartOnSQLite(b, cluster.Kubeconfig), shape(steps, atOnce, step)
					s.time(size+"-s", func() { runCopies(b, l, 1, manifest) })
					s.add(size+"-MB", l.Processes[0].PeakMegabytes(b))
					l.Processes[0].Stop(b)
				}
			}
			s.ratio("x-time", "100k-s", "10k-s")
			s.ratio("x-memory", "100k-MB", "10k-MB")
			s.report(b)
		}
	}
	b.Run("PodlessLoop", measure(loop, podlessStep))
	b.Run("PodlessDAG", measure(dag, podlessStep))
	b.Run("PodLoop", measure(loop, podStep))
	b.Run("PodDAG", measure(dag, podStep))
}

// BenchmarkServicesHeartbeats gives all that the server uses, which includes comparing launches with pods.
func BenchmarkServicesHeartbeats(b *testing.B) {
	const attempts, interval = 10_000, 15 * time.Second
	cluster := simulated.Start(b, simulated.Linger)
	l, s := harness.StartOnSQLite(b, cluster.Kubeconfig), samples{}
	name := submit(b, l, loop(attempts, attempts, podStep))
	harness.Await(b, "every claim", func() bool { return cluster.Claims() == attempts })
	time.Sleep(interval) // The last snapshots are still being delivered.
	for b.Loop() {
		used := cpuTime(b, l)
		time.Sleep(interval)
		s.add("cores", (cpuTime(b, l)-used).Seconds()/interval.Seconds())
	}
	if summary, err := l.Client.Summary(b.Context(), "default", name); err != nil || summary.GetProgress().GetDone() > 0 {
		b.Fatalf("attempts were lost: %v (error: %v)", summary.GetProgress(), err)
	}
	s.add("MB", l.Processes[0].PeakMegabytes(b))
	s.report(b)
}
