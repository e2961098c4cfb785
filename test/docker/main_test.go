// Package docker_test runs Landfall on the real Docker and Podman engines of test/testbed.
package docker_test

import (
	"testing"

	"github.com/landfall-workflows/landfall/test/harness"
)

func TestMain(m *testing.M) { harness.Main(m) }

// onEachEngine runs a test on Docker and on Podman, side by side.
func onEachEngine(t *testing.T, test func(*testing.T, *harness.Engine)) {
	t.Parallel()
	for _, kind := range harness.EngineKinds {
		t.Run(kind, func(t *testing.T) {
			t.Parallel()
			test(t, harness.StartEngine(t, kind))
		})
	}
}
