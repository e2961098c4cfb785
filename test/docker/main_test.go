// Package docker_test runs Landfall on the real Docker and Podman engines of test/testbed.
package docker_test

import (
	"flag"
	"testing"

	"github.com/landfall-workflows/landfall/test/harness"
)

var all = flag.Bool("docker.all", false, "also run on Podman the tests that are slow there, and repeat what Docker shows")

func TestMain(m *testing.M) { harness.Main(m) }

// onEachEngine runs a test on Docker and on Podman, side by side.
func onEachEngine(t *testing.T, test func(*testing.T, *harness.Engine)) {
	onEngines(t, harness.EngineKinds, harness.StartEngine, test)
}

// onUsualEngines leaves Podman to -docker.all.
func onUsualEngines(t *testing.T, test func(*testing.T, *harness.Engine)) {
	onEngines(t, usualKinds(), harness.StartEngine, test)
}

func usualKinds() []string {
	if *all {
		return harness.EngineKinds
	}
	return []string{"docker"}
}

func onEngines(t *testing.T, kinds []string, start func(testing.TB, string) *harness.Engine, test func(*testing.T, *harness.Engine)) {
	t.Parallel()
	for _, kind := range kinds {
		t.Run(kind, func(t *testing.T) {
			t.Parallel()
			test(t, start(t, kind))
		})
	}
}
