package engine

import (
	"fmt"

	"google.golang.org/protobuf/types/known/durationpb"
	"google.golang.org/protobuf/types/known/timestamppb"

	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/engine/outcome"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/engine/retry"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/engine/status"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/engine/tree"
)

// advanceRetry runs tries of a template, one at a time, until one succeeds or no more is allowed.
func (r *Run) advanceRetry(n *tree.Node) error {
	n.Begin()
	for last := n.LastMember(); last == nil || last.Record.Settled; last = n.LastMember() {
		n.SetDaemoned(false)
		if how, ends := r.planTry(n); ends {
			if last != nil {
				n.Outputs = last.Outputs
			}
			r.end(n, how)
			return nil
		}
		if retryAt := tree.TimeOf(n.Record.RetryAt); r.now.Before(retryAt) {
			n.Message = "Backoff for " + retryAt.Sub(last.FinishedAt.AsTime()).String()
			n.WaitFor(&landfallv1.Wait{
				Reason: landfallv1.WaitReason_WAIT_REASON_BACKOFF, Message: "the last try ended with: " + last.Message,
				Since: last.FinishedAt, Until: n.Record.RetryAt, Next: fmt.Sprintf("retry %d starts", len(n.Members)),
			})
			n.SetTimer(retryAt)
			return nil
		}
		if !r.mayAdd(n) {
			return nil
		}
		name := n.TryName(len(n.Members))
		inputs, err := r.calls.TryInputs(n, len(n.Members), r.tree.FreeID(name), r.lookUpFor(n))
		if err != nil {
			return err
		}
		n.Record.RetryAt, n.Message = nil, ""
		n.Touch()
		r.start(n.Inside(name), bodyType(n.Template()), n.Callee(), inputs)
	}
	n.SetDaemoned(n.LastMember().Daemoned)
	if unneededDaemon(n) && n.LastMember().Record.Pod.GetStopping() == nil {
		n.LastMember().Wake()
	}
	n.WaitForMembers()
	return nil
}

// planTry records when the next try starts, or says how the Retry node ends if none is to.
func (r *Run) planTry(n *tree.Node) (how status.Outcome, ends bool) {
	last := n.LastMember()
	switch halt := r.haltOf(n.Record.InHandler); {
	case last != nil && !last.EndedBadly():
		return status.Success, true
	case halt != nil:
		return status.Halted(halt), true
	case last != nil && unneededDaemon(n):
		return outcome.Of(last.Node), true
	case last == nil || n.Record.RetryAt != nil:
		return how, false
	}
	next, err := retry.Decide(r.tree.Library.RetryStrategy(n.Template()), n.Members, r.now, r.scopes.RetryStrategy(n))
	if next.Window > 0 {
		n.Record.RetryWindow = durationpb.New(next.Window)
	}
	switch {
	case err != nil:
		how = status.Invalid(err)
	case next.Refusal != "":
		how = status.Outcome{Phase: last.Phase, Cause: last.Cause, Message: next.Refusal, BlamedID: last.Id}
	default:
		n.Record.RetryAt = timestamppb.New(next.At)
		n.Touch()
		return how, false
	}
	how.Message += "; the last try ended with: " + last.RootCause().Message // the refusal must not hide what went wrong
	return how, true
}
