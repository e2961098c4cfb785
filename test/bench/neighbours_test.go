package bench_test

import (
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/landfall-workflows/landfall/pkg/client"
	"github.com/landfall-workflows/landfall/test/bench/simulated"
	"github.com/landfall-workflows/landfall/test/harness"
)

// passingOn gives one value of 2 MiB to each of 1,000 steps.
func passingOn(body string) string {
	main := `    steps: [[{name: each, template: step, withSequence: {count: "1000"}, arguments: {parameters: [{name: p, value: "{{workflow.parameters.large}}"}]}}]]`
	return workflow(main, `{name: step, inputs: {parameters: [{name: p}]}, `+body+`}`) +
		fmt.Sprintf("\n  arguments: {parameters: [{name: large, value: %s}]}\n", strings.Repeat("x", 2<<20))
}

// BenchmarkServicesNeighbour times a workflow of two steps, again and again, while a demanding one runs.
func BenchmarkServicesNeighbour(b *testing.B) {
	const endless = "{{= let r = 1..100000; count(r, count(r, # < 0) > 0) == 0 }}"
	measure := func(copies int, manifest string) func(*testing.B) {
		return func(b *testing.B) {
			cluster, s := simulated.Start(b, simulated.Succeed), samples{}
			for b.Loop() {
				l := harness.StartOnSQLite(b, cluster.Kubeconfig)
				neighbour := func() float64 {
					began := time.Now()
					runCopies(b, l, 1, loop(2, 1, podStep))
					return time.Since(began).Seconds()
				}
				neighbour() // The first also connects.
				alone, began, name := neighbour(), time.Now(), ""
				for range copies {
					name = submit(b, l, manifest)
				}
				var beside []float64
				for ended := false; !ended; {
					beside = append(beside, neighbour())
					summary, err := l.Client.Summary(b.Context(), "default", name)
					harness.Check(b, err)
					ended = client.Ended(summary.GetPhase())
				}
				s.add("s", time.Since(began).Seconds())
				s.add("worst-delay-s", slices.Max(beside)-alone)
				s.add("MB", l.Processes[0].PeakMegabytes(b))
				s.add("data-MB", megabytesIn(b, l.DataDir))
				l.Processes[0].Stop(b)
			}
			s.report(b)
		}
	}
	b.Run("LargeValue", measure(1, passingOn(`suspend: {duration: "1"}`)))
	b.Run("LargeValueInPods", measure(1, passingOn(`script: {image: "alpine:3.23", command: [sh], source: "# {{inputs.parameters.p}}"}`)))
	b.Run("EndlessExpressions", measure(3, workflow(fmt.Sprintf("    steps: [[{name: a, template: step}], [{name: b, template: step, when: %q}]]\n", endless), podStep)))
}

func megabytesIn(b *testing.B, dir string) (megabytes float64) {
	harness.Check(b, filepath.WalkDir(dir, func(_ string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		info, err := entry.Info()
		if err == nil {
			megabytes += float64(info.Size()) / 1e6
		}
		return err
	}))
	return megabytes
}
