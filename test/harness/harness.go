// Package harness runs real Landfall processes against a real Kubernetes cluster, for tests and
// benchmarks. Each test gets a namespace, ports and a database of its own.
//
// The cluster is the one that KUBECONFIG names. With none, tests are skipped, unless CI=true. The
// other settings default to the values of the cluster in test/testbed:
//
//	LANDFALL_TEST_REGISTRY  a registry that this machine can push to and the nodes can pull from
//	LANDFALL_TEST_HOST      the address at which pods reach this machine
//	LANDFALL_TEST_PLATFORM  the nodes' platform, such as linux/arm64
//
// LANDFALL_TEST_SOURCE names another checkout to take the programs and the chart from, such as a
// release that a new test should fail on.
package harness

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"runtime"
	"testing"
	"time"
)

// Timeout bounds every wait. It is far more than anything should take, even on a busy machine.
const Timeout = 5 * time.Minute

var (
	registry = cmp.Or(os.Getenv("LANDFALL_TEST_REGISTRY"), "127.0.0.1:5000")
	host     = cmp.Or(os.Getenv("LANDFALL_TEST_HOST"), "10.88.0.1")
	platform = cmp.Or(os.Getenv("LANDFALL_TEST_PLATFORM"), "linux/"+runtime.GOARCH)
	source   = os.Getenv("LANDFALL_TEST_SOURCE")

	// buildDir holds what is built once for all the tests of a package.
	buildDir string
)

// Main is the TestMain of every package that uses the harness.
func Main(m *testing.M) {
	var err error
	if buildDir, err = os.MkdirTemp("", "landfall-test-"); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	defer os.RemoveAll(buildDir)
	// The tests' runs stay out of the user's cache.
	if err := os.Setenv("LANDFALL_CACHE_DIR", buildDir); err != nil {
		panic(err)
	}
	m.Run()
}

// Check ends the test if there is an error.
func Check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// Await returns once the condition holds, and ends the test if it never does.
func Await(t testing.TB, what string, condition func() bool) {
	t.Helper()
	for deadline := time.Now().Add(Timeout); !condition(); time.Sleep(50 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("waited %v for %s", Timeout, what)
		}
	}
}

// Context ends after [Timeout]. Unlike the test's own, it can be used while cleaning up.
func Context(t testing.TB) context.Context {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(t.Context()), Timeout)
	t.Cleanup(cancel)
	return ctx
}

// Missing skips a test that lacks something it needs, such as a cluster. In CI it fails the test.
func Missing(t testing.TB, advice string) {
	t.Helper()
	if os.Getenv("CI") == "true" {
		t.Fatal(advice)
	}
	t.Skip(advice)
}
