package engine

import (
	"cmp"
	"errors"
	"fmt"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/timestamppb"

	orchestratorv1 "github.com/landfall-workflows/landfall/proto/landfall/orchestrator/v1"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
)

// advance does whatever is due for a node.
func (r *Run) advance(n *node) {
	if n.record.Reopened && !r.rejoin(n) {
		return
	}
	if !n.ended() {
		if err := r.work(n); errors.Is(err, errUnanswered) {
			r.wait(n, lookupWait(n.record.LookupList), noLimit)
		} else if err != nil {
			r.endWithMembers(n, invalid(err))
		}
	}
	if !n.ended() {
		_ = r.fireHooks(r.stepHooks(n), ownStatus, false) // an answer wakes the node again
	} else if !n.record.Settled {
		r.settle(n)
	}
	r.forgetAnswers(n)
}

// work returns an error that ends the node only while no work inside the node is under way.
func (r *Run) work(n *node) error {
	switch n.Type {
	case podNode, httpNode:
		return r.advancePod(n)
	case containerNode:
		return nil // it follows its pod
	case stepGroupNode, taskGroupNode:
		return r.advanceGroup(n)
	}
	if passed, err := r.passGates(n); !passed {
		return err
	}
	switch n.Type {
	case stepsNode:
		return r.advanceSteps(n)
	case dagNode:
		return r.advanceDAG(n)
	case retryNode:
		return r.advanceRetry(n)
	case suspendNode:
		return r.advanceSuspend(n)
	default:
		return fmt.Errorf("a node of type %v has no work to do", n.Type)
	}
}

// begin marks a node that holds others as running.
func (r *Run) begin(n *node) {
	if !n.record.Begun {
		n.record.Begun, n.Phase = true, running
		r.touch(n)
	}
}

// end gives a node its final phase, and does what its template says of that. Its outputs must be in place.
func (r *Run) end(n *node, how outcome) {
	r.close(n, how)
	r.noteTolerance(n)
	r.publishOutputs(n)
	r.memorize(n)
	r.measureEnd(n)
}

func (r *Run) close(n *node, how outcome) {
	n.close(how, r.stamp())
	r.returnTicket(&n.record.Ticket)
	r.touch(n)
}

func (n *node) close(how outcome, at *timestamppb.Timestamp) {
	n.Phase, n.Cause, n.Message, n.FinishedAt = how.phase, how.cause, how.shortMessage(), at
	n.BlamedId, n.Wait, n.record.WakeAt, n.record.HeldBy = how.blamed, nil, nil, noLimit
	n.Daemoned = false
	n.sumUsage()
}

// conclude adds a node that has no work to do.
func (r *Run) conclude(at placement, target callee, how outcome) {
	n := r.create(at, skippedNode)
	n.runs(target)
	r.end(n, how)
	r.advance(n)
}

// settle lets what follows an ended node go on, once its hooks have ended.
func (r *Run) settle(n *node) {
	if !r.finishHooks(r.stepHooks(n)) {
		return
	}
	n.record.Settled, n.record.LookupList = true, nil
	r.changes.Settled = append(r.changes.Settled, n.Node)
	r.touch(n)
	r.wakeAround(n)
}

// wakeAround wakes the nodes that may have waited for this one.
func (r *Run) wakeAround(n *node) {
	r.wake(n.parent)
	if !n.isCall() {
		return
	}
	r.wakeLine(&n.boundary.frame.held, templateLimit)
	if n.record.Passed {
		r.wake(n.boundary) // a daemon outlives its group
	}
}

// since keeps the start of a wait for as long as its reason stays the same.
func (r *Run) since(wait, earlier *landfallv1.Wait) *timestamppb.Timestamp {
	if wait.Since == nil && wait.Reason == earlier.GetReason() {
		return earlier.Since
	}
	return cmp.Or(wait.Since, r.stamp())
}

// wait says what a node waits for.
func (r *Run) wait(n *node, wait *landfallv1.Wait, heldBy orchestratorv1.Limit) {
	wait.Since = r.since(wait, n.Wait)
	if heldBy != n.record.HeldBy || !proto.Equal(wait, n.Wait) {
		n.Wait, n.record.HeldBy = wait, heldBy
		r.touch(n)
	}
	r.joinLine(n)
}

func (r *Run) waitForMembers(n *node) {
	if n.Wait.GetReason() != landfallv1.WaitReason_WAIT_REASON_CHILDREN {
		r.wait(n, membersWait(), noLimit)
	}
}

func membersWait() *landfallv1.Wait {
	return &landfallv1.Wait{Reason: landfallv1.WaitReason_WAIT_REASON_CHILDREN, Message: "the nodes inside it are running", Next: "it goes on as they end"}
}
