package bench_test

import (
	"os/exec"
	"testing"
	"time"

	"github.com/landfall-workflows/landfall/test/harness"
)

func BenchmarkLaptopRun(b *testing.B) {
	for _, runtime := range []string{"process", "confined"} {
		b.Run(runtime, func(b *testing.B) {
			binary, s := harness.Binary(b), samples{}
			b.Setenv("XDG_CACHE_HOME", b.TempDir())
			for b.Loop() {
				s.time("s", func() {
					run := exec.CommandContext(b.Context(), binary, "run", "--runtime", runtime, "../../docs/examples/hello.yaml")
					if output, err := run.CombinedOutput(); err != nil {
						b.Fatalf("%v\n%s", err, output)
					}
				})
			}
			s.report(b)
		})
	}
}

// BenchmarkLaptopTest times the whole command, for a workflow that spends three hours in its backoff.
func BenchmarkLaptopTest(b *testing.B) {
	binary, s := harness.Binary(b), samples{}
	for b.Loop() {
		s.time("s", func() {
			if output, err := exec.CommandContext(b.Context(), binary, "test", "testdata/backoff.test.yaml").CombinedOutput(); err != nil {
				b.Fatalf("%v\n%s", err, output)
			}
		})
	}
	s.report(b)
}

func BenchmarkLaptopIdleServer(b *testing.B) {
	const idleFor = 20 * time.Second // Each background loop runs at least once.
	s := samples{}
	for b.Loop() {
		server := harness.StartIdle(b)
		time.Sleep(idleFor)
		s.add("MB", server.PeakMegabytes(b))
		server.Stop(b)
	}
	s.report(b)
}
