package bench_test

import (
	"testing"

	"github.com/landfall-workflows/landfall/test/harness"
)

// BenchmarkDockerChain times all of `landfall run`, from its start until it has cleaned up.
func BenchmarkDockerChain(b *testing.B) {
	for _, kind := range harness.EngineKinds {
		b.Run(kind, func(b *testing.B) {
			engine, s := harness.StartEngine(b, kind), samples{}
			chain := func() {
				harness.Output(b, engine.Command(b, harness.Binary(b), "run", "--runtime", "docker", "chain.yaml"))
			}
			chain() // The first run pulls the image, and fills the executor's volume.
			for b.Loop() {
				s.time("docker-run-s", func() {
					for range 10 {
						engine.Docker(b, "run", "--rm", "alpine:3.23", "true")
					}
				})
				s.time("landfall-s", chain)
			}
			s.ratio("ratio", "landfall-s", "docker-run-s")
			s.report(b)
		})
	}
}
