//go:build unix

package supervisor

import (
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/landfall-workflows/landfall/executor/startup"
)

// Package pathlock deletes the outputs that it is given, so one in a volume must never reach it.
func TestNormalizeOrdersMountsAndDropsTheOutputsInThem(t *testing.T) {
	containers := []startup.Container{{
		Mounts:  []startup.Mount{{Target: "/data/inner"}, {Target: "/data"}},
		Outputs: []string{"/data", "/data/inner/result", "/database", "/proc/version", "/sys/x", "/tmp/result"},
	}, {
		Outputs: []string{"/data/result"},
	}}
	normalize(containers)
	want := []startup.Container{{
		Mounts:  []startup.Mount{{Target: "/data"}, {Target: "/data/inner"}},
		Outputs: []string{"/database", "/tmp/result"},
	}, {
		Outputs: []string{"/data/result"},
	}}
	if diff := cmp.Diff(want, containers); diff != "" {
		t.Error(diff)
	}
}
