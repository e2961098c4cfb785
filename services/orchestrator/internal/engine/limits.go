package engine

import (
	"fmt"
	"time"

	"github.com/landfall-workflows/landfall/pkg/language/expression"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/engine/tree"
)

// A reconciliation adds no more nodes once it has reached one of these. They bound the size of a
// transaction and the wait of other runs, and let a huge loop be stopped halfway.
const (
	maxAddedNodes = 1000
	maxAddedBytes = 8 << 20
	maxEvaluation = 25 * time.Millisecond
)

// A launch is copied from service to service until it is claimed, so a run has only maxUnclaimedBytes of
// large ones under way.
const (
	largeLaunch       = 32 << 10
	maxUnclaimedBytes = 8 << 20
)

// Evaluator carries out the costly expressions of one reconciliation.
type Evaluator interface {
	expression.Evaluator
	// Took is how long they have taken so far.
	Took() time.Duration
}

// overBudget reports whether the reconciliation has reached one of its limits. It may always add one node.
func (r *Run) overBudget() bool {
	nodes, bytes := r.tree.AddedNodes, r.tree.AddedBytes
	return nodes > 0 && (nodes >= maxAddedNodes || bytes >= maxAddedBytes || (r.Evaluator != nil && r.Evaluator.Took() >= maxEvaluation))
}

// mayStart reports whether n may start another step of a template. If not, n waits for room.
func (r *Run) mayStart(n *tree.Node) bool { return roomInTemplate(n) && r.mayLaunch(n) && r.mayAdd(n) }

// roomInTemplate reports whether a template's parallelism allows another step. If not, n waits for room.
func roomInTemplate(n *tree.Node) bool {
	boundary := n.LimitedBy()
	limit := boundary.Template().Parallelism
	room := below(boundary.Steps.Active, limit)
	if !room {
		n.Hold(tree.TemplateLimit, roomWait(fmt.Sprintf("the template runs as many steps as its parallelism allows, %d", *limit)))
	}
	return room
}

// mayLaunch reports whether the workflow has room for another pod. If not, n waits for room.
func (r *Run) mayLaunch(n *tree.Node) bool {
	switch {
	case r.paused():
		n.Hold(tree.RunLimit, pausedWait())
	case !below(r.tree.BusyPods, r.spec.Parallelism):
		n.Hold(tree.RunLimit, roomWait(fmt.Sprintf("the workflow runs as many pods as its parallelism allows, %d", *r.spec.Parallelism)))
	case r.tree.UnclaimedBytes >= maxUnclaimedBytes:
		n.Hold(tree.RunLimit, roomWait(fmt.Sprintf("steps whose templates take %d MiB together have yet to start", maxUnclaimedBytes>>20)))
	default:
		return true
	}
	return false
}

// mayAdd reports whether n may add a node in this reconciliation. If not, n waits for the next.
func (r *Run) mayAdd(n *tree.Node) bool {
	over := r.overBudget()
	if over {
		n.Hold(tree.RunLimit, roomWait("the rest of its nodes are about to be created"))
	}
	return !over
}

// wakeHeld gives the run's spare room to one node at a time, so that a long queue costs nothing.
func (r *Run) wakeHeld() bool {
	room := !r.paused() && below(r.tree.BusyPods, r.spec.Parallelism) && r.tree.UnclaimedBytes < maxUnclaimedBytes
	return room && !r.overBudget() && r.tree.WakeFirstHeld()
}

// below takes a limit that is unset, or not positive, as none.
func below(count int, limit *int64) bool { return limit == nil || *limit <= 0 || int64(count) < *limit }

func roomWait(message string) *landfallv1.Wait {
	return &landfallv1.Wait{Reason: landfallv1.WaitReason_WAIT_REASON_PARALLELISM, Message: message, Next: "more starts as soon as there is room"}
}
