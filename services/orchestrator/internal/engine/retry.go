package engine

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"

	"google.golang.org/protobuf/types/known/durationpb"
	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/landfall-workflows/landfall/pkg/language/expression"
	"github.com/landfall-workflows/landfall/pkg/spec"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
)

func (r *Run) retryStrategy(template *spec.Template) *spec.RetryStrategy {
	return cmp.Or(template.RetryStrategy, r.plan.spec.RetryStrategy)
}

// advanceRetry runs tries of a template, one at a time, until one succeeds or no more is allowed.
func (r *Run) advanceRetry(n *node) error {
	r.begin(n)
	for last := n.lastMember(); last == nil || last.record.Settled; last = n.lastMember() {
		r.showDaemoned(n, false)
		if due, err := r.tryIsDue(n); err != nil || !due {
			return err
		}
		if !r.mayCreate(n) {
			return nil
		}
		name := tryName(n, len(n.members))
		inputs, err := r.tryInputs(n, len(n.members), r.freeID(name), r.oracle(n))
		if err != nil {
			return err
		}
		n.record.RetryAt, n.Message = nil, ""
		r.touch(n)
		r.start(inside(n, name), bodyType(r.template(n)), n.callee(), inputs)
	}
	r.showDaemoned(n, n.lastMember().Daemoned)
	if r.dismissed(n) && n.lastMember().record.Pod.GetStopping() == nil {
		r.wake(n.lastMember())
	}
	r.waitForMembers(n)
	return nil
}

// lastTry returns the last try of a Retry node that has one, and any other node itself.
func (n *node) lastTry() *node {
	if n.Type == retryNode && len(n.members) > 0 {
		return n.lastMember()
	}
	return n
}

func tryName(n *node, earlier int) string { return fmt.Sprintf("%s(%d)", n.Name, earlier) }

// tryInputs are the Retry node's own, unless they refer to something that differs between tries.
func (r *Run) tryInputs(n *node, earlier int, id string, ask oracle) (*landfallv1.Values, error) {
	if n.Inputs == nil {
		return nil, nil // no inputs
	}
	c, varies := r.invocationOf(n), false
	expression.Walk([]spec.Arguments{c.arguments, r.template(n).Inputs}, "", func(_, text string) {
		for _, path := range expression.TextReferences(text) {
			varies = varies || (len(path) > 0 && slices.Contains([]string{"retries", "lastRetry", "pod", "node"}, path[0]))
		}
	})
	if !varies {
		return n.Inputs, nil
	}
	c.try = retryVars(n, earlier)
	_, inputs, err := r.prepareCall(placement{name: tryName(n, earlier), boundary: n.boundary, step: n.record.Step}, id, c, ask)
	return inputs, err
}

// tryIsDue reports whether a try is to start now. If not, the node has ended or waits for its backoff.
func (r *Run) tryIsDue(n *node) (bool, error) {
	last := n.lastMember()
	switch halt := r.haltOf(n); {
	case last != nil && !bad(last.Phase):
		r.endRetry(n, success)
		return false, nil
	case halt != nil:
		r.endRetry(n, halted(halt))
		return false, nil
	case last == nil:
		return true, nil
	case r.dismissed(n):
		r.endRetry(n, last.outcome())
		return false, nil
	case n.record.RetryAt == nil:
		if err := r.planRetry(n, last); err != nil {
			r.giveUp(n, invalid(err))
		}
		if n.ended() {
			return false, nil
		}
	}
	if r.now.Before(n.record.RetryAt.AsTime()) {
		r.backOff(n, last)
		return false, nil
	}
	return true, nil
}

// planRetry sets the time of the next try, or ends the node with the reason why there is none.
func (r *Run) planRetry(n, last *node) error {
	scope := r.retryScope(n, len(n.members))
	strategy, err := expression.SubstituteAll(r.retryStrategy(r.template(n)), "retryStrategy", scope)
	if err != nil {
		return err
	}
	refusal, err := refuseRetry(strategy, last, len(n.members), scope)
	if err != nil {
		return fmt.Errorf("retryStrategy.%w", err)
	}
	pause, window, err := backoff(strategy.Backoff, len(n.members))
	if err != nil {
		return fmt.Errorf("retryStrategy.backoff.%w", err)
	}
	retryAt := last.FinishedAt.AsTime().Add(max(pause, idlePause(n.members)))
	if closes := n.members[0].StartedAt.AsTime().Add(window); window > 0 {
		n.record.RetryWindow = durationpb.New(window)
		refusal = cmp.Or(refusal, refuseLateRetry(r.now, retryAt, closes))
	}
	if refusal != "" {
		r.giveUp(n, outcome{last.Phase, last.Cause, refusal, last.Id})
		return nil
	}
	n.record.RetryAt = timestamppb.New(retryAt)
	r.touch(n)
	return nil
}

func (r *Run) backOff(n, last *node) {
	retryAt := n.record.RetryAt.AsTime()
	n.Message = "Backoff for " + retryAt.Sub(last.FinishedAt.AsTime()).String()
	r.wait(n, &landfallv1.Wait{
		Reason: landfallv1.WaitReason_WAIT_REASON_BACKOFF, Message: "the last try ended with: " + last.Message,
		Since: last.FinishedAt, Until: n.record.RetryAt, Next: fmt.Sprintf("retry %d starts", len(n.members)),
	}, noLimit)
	r.wakeAt(n, retryAt)
}

// giveUp ends a node with why no try follows, which must not hide what went wrong.
func (r *Run) giveUp(n *node, how outcome) {
	how.message += "; the last try ended with: " + n.lastMember().culprit().Message
	r.endRetry(n, how)
}

func (r *Run) endRetry(n *node, how outcome) {
	if last := n.lastMember(); last != nil {
		n.Outputs = last.Outputs
	}
	r.end(n, how)
}

// retryVars are the variables of a try that follows so many others.
func retryVars(n *node, earlier int) expression.Vars {
	lastRetry := expression.Strings{"exitCode": "0", "status": "", "duration": "0", "message": ""}
	if earlier > 0 {
		last := n.members[earlier-1]
		lastRetry = expression.Strings{
			"exitCode": cmp.Or(exitCodeText(last.culprit()), "-1"), "status": phaseName(last.Phase), "message": last.Message,
			"duration": strconv.Itoa(int(last.FinishedAt.AsTime().Sub(last.StartedAt.AsTime()).Seconds())),
		}
	}
	return expression.Vars{"retries": strconv.Itoa(earlier), "lastRetry": lastRetry}
}

// culprit returns the innermost node whose bad ending decided this one's, which may be itself.
func (n *node) culprit() *node {
	for _, member := range n.members {
		if member.Id == n.BlamedId {
			return member.culprit()
		}
	}
	return n
}

// retryScope is what a retryStrategy sees after so many tries. There, `retries` is the last try's.
func (r *Run) retryScope(n *node, tries int) expression.Scope {
	vars := retryVars(n, tries)
	vars["retries"] = strconv.Itoa(tries - 1)
	return expression.Layers{vars, r.templateScope(n)}
}
