// Package fault names the points at which the chaos suite makes Landfall misbehave.
//
// They work only in a build with the tag "faults". In any other, [Hit] is the constant false, and no
// setting can change that.
package fault

import "os"

// Variable names the environment variable that gives each point its probability, as in
// "ambiguous-commit=0.02,no-lease=1". SeedVariable seeds the draws.
const (
	Variable     = "LANDFALL_FAULTS"
	SeedVariable = "LANDFALL_FAULT_SEED"
)

// Point is one way to misbehave.
type Point string

// Faults that Landfall must survive.
const (
	// AmbiguousCommit fails a write with a timeout after it has committed.
	AmbiguousCommit Point = "ambiguous-commit"
	// LostReply fails a gRPC call after it has been carried out.
	LostReply Point = "lost-reply"
	// RepeatedCall carries a gRPC call out again, a little later.
	RepeatedCall Point = "repeated-call"
)

// Switches, for a probability of 1. Those that remove a defence prove that a test depends on it.
const (
	NoLease      Point = "no-lease"
	NoComparison Point = "no-comparison"
	NoClaim      Point = "no-claim"
	// EagerSweep lets a process that lives for seconds audit workflows that last for seconds.
	EagerSweep Point = "eager-sweep"
)

// Moments in an executor's life, for [Crash].
const (
	BeforeClaim  Point = "before-claim"
	AfterClaim   Point = "after-claim"
	BeforeReport Point = "before-report"
	AfterReport  Point = "after-report"
)

// Crash ends the process at a point that is hit, with the exit code of SIGKILL and as little warning.
func Crash(point Point) {
	if Hit(point) {
		os.Exit(137)
	}
}
