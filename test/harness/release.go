package harness

import (
	"cmp"
	"path/filepath"
	"testing"
)

// Release is a chart, and the images that go with it.
type Release struct {
	Chart, ServerImage, ExecutorImage string
}

// Checkout is the directory of the product's module.
func Checkout(t testing.TB) string {
	t.Helper()
	dir, err := productDir()
	Check(t, err)
	return dir
}

// ThisRelease is built from this checkout, once for all tests.
func ThisRelease(t testing.TB) Release {
	t.Helper()
	server, serverErr := pushServer()
	executor, executorErr := pushExecutor()
	Check(t, cmp.Or(serverErr, executorErr))
	return Release{filepath.Join(cmp.Or(source, Checkout(t)), "deploy", "chart"), server, executor}
}

// BuildRelease is built from any checkout, and its programs report the version.
func BuildRelease(t testing.TB, checkout, version string) Release {
	t.Helper()
	server, serverErr := pushImage(checkout, version, "landfall")
	executor, executorErr := pushImage(checkout, version, "executor")
	Check(t, cmp.Or(serverErr, executorErr))
	return Release{filepath.Join(checkout, "deploy", "chart"), server, executor}
}
