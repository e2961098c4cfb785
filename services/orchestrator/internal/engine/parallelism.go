package engine

import (
	"fmt"

	orchestratorv1 "github.com/landfall-workflows/landfall/proto/landfall/orchestrator/v1"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
)

// waitingLine holds the nodes that one limit keeps from starting work. Those that have since gone
// on are passed over when their turn comes.
type waitingLine []*node

func (r *Run) joinLine(n *node) {
	limit := n.record.HeldBy
	if limit == noLimit || n.inLine[limit] {
		return
	}
	line := &r.held
	if limit == templateLimit {
		line = &n.limitedBy().frame.held
	}
	n.inLine[limit] = true
	*line = append(*line, n)
}

// limitedBy returns the Steps or DAG node whose parallelism holds a node: the one whose steps it
// starts or, if it is coming back after a manual retry, the one that it is a step of.
func (n *node) limitedBy() *node {
	if n.frame != nil && !n.record.Reopened {
		return n
	}
	return n.boundary
}

// wakeFirst wakes the first node that is still waiting, if there is one.
func (r *Run) wakeFirst(line *waitingLine, limit orchestratorv1.Limit) bool {
	for len(*line) > 0 {
		n := (*line)[0]
		*line, n.inLine[limit] = (*line)[1:], false
		if n.record.HeldBy == limit {
			r.wake(n)
			return true
		}
	}
	return false
}

func (r *Run) wakeLine(line *waitingLine, limit orchestratorv1.Limit) {
	for r.wakeFirst(line, limit) { // the condition does the work
	}
}

// wakeHeld gives the run's spare room to one node at a time, so that a long line costs nothing.
func (r *Run) wakeHeld() bool {
	return !r.spent() && r.roomForPod() && !r.paused() && r.wakeFirst(&r.held, runLimit)
}

func (r *Run) roomForPod() bool {
	return below(r.busyPods, r.plan.spec.Parallelism) && r.unclaimedBytes < maxUnclaimedBytes
}

// below takes a limit that is unset, or not positive, as none.
func below(count int, limit *int64) bool { return limit == nil || *limit <= 0 || int64(count) < *limit }

// mayCreate reports whether n may add a node in this turn. If not, n waits for the next.
func (r *Run) mayCreate(n *node) bool {
	if r.spent() {
		r.hold(n, runLimit, "the rest of its nodes are about to be created")
	}
	return !r.spent()
}

// mayLaunch reports whether the workflow has room for another pod. If not, n waits for room.
func (r *Run) mayLaunch(n *node) bool {
	if r.paused() {
		r.wait(n, pausedWait(), runLimit)
		return false
	}
	if limit := r.plan.spec.Parallelism; !below(r.busyPods, limit) {
		r.hold(n, runLimit, fmt.Sprintf("the workflow runs as many pods as its parallelism allows, %d", *limit))
	} else if !r.roomForPod() {
		r.hold(n, runLimit, fmt.Sprintf("steps whose templates take %d MiB together have yet to start", maxUnclaimedBytes>>20))
	}
	return r.roomForPod()
}

// mayStart reports whether n may start another step of a template. If not, n waits for room.
func (r *Run) mayStart(n *node) bool { return r.roomInTemplate(n) && r.mayLaunch(n) && r.mayCreate(n) }

func (r *Run) roomInTemplate(n *node) bool {
	limit := r.template(n.limitedBy()).Parallelism
	room := below(n.limitedBy().frame.active, limit)
	if !room {
		r.hold(n, templateLimit, fmt.Sprintf("the template runs as many steps as its parallelism allows, %d", *limit))
	}
	return room
}

func (r *Run) hold(n *node, limit orchestratorv1.Limit, message string) {
	r.wait(n, &landfallv1.Wait{
		Reason: landfallv1.WaitReason_WAIT_REASON_PARALLELISM, Message: message, Next: "more starts as soon as there is room",
	}, limit)
}
