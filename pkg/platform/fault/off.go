//go:build !faults

package fault

// Hit reports whether to misbehave at a point, which this build never does.
func Hit(Point) bool { return false }
