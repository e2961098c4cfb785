package schedule_test

import (
	"go/build"
	"slices"
	"testing"
)

// Go finds zone files in too many places for a test to hide them all.
func TestZonesAreEmbedded(t *testing.T) {
	pkg, err := build.ImportDir(".", 0)
	if err != nil || !slices.Contains(pkg.Imports, "time/tzdata") {
		t.Fatalf("the package does not import time/tzdata: %v", err)
	}
}
