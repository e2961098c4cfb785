package engine

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/landfall-workflows/landfall/pkg/argo/nodeselector"
	"github.com/landfall-workflows/landfall/pkg/language/expression"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
)

// Refusal is the error of a request that the workflow's state does not allow. Nothing has changed.
type Refusal struct{ error }

func refuse(format string, args ...any) error { return Refusal{fmt.Errorf(format, args...)} }

// CheckRetries refuses a request that was meant for the run after another number of manual retries. Nil means any.
func CheckRetries(workflow *landfallv1.Workflow, meant *int32) error {
	if meant != nil && *meant != workflow.Retries {
		return refuse("the request is for workflow %q after %d retries, but it has had %d", workflow.Name, *meant, workflow.Retries)
	}
	return nil
}

// eventFunc is an event that has been checked against the run already.
type eventFunc func()

func (f eventFunc) apply(*Run) { f() }

// paused reports whether the workflow is suspended. A halt goes ahead all the same.
func (r *Run) paused() bool { return r.workflow.Suspended && r.record.Halt == nil }

func pausedWait() *landfallv1.Wait {
	return &landfallv1.Wait{Reason: landfallv1.WaitReason_WAIT_REASON_SUSPENDED, Message: "the workflow is suspended", Next: "it goes on when it is resumed"}
}

// Suspend lets the running steps finish, and starts no others.
func (r *Run) Suspend(now time.Time) (Changes, error) {
	if Ended(r.workflow.Phase) {
		return Changes{}, refuse("workflow %q has already ended", r.workflow.Name)
	}
	return r.Apply(now, eventFunc(func() { r.setSuspended(true) })), nil
}

func (r *Run) setSuspended(suspended bool) {
	if r.workflow.Suspended != suspended {
		r.workflow.Suspended, r.changed = suspended, true
		r.wakeLine(&r.held, runLimit)
	}
}

// Resume ends the Suspend nodes that a selector picks. With an empty one, it ends all of them and
// undoes Suspend.
func (r *Run) Resume(now time.Time, selector nodeselector.Selector) (Changes, error) {
	if Ended(r.workflow.Phase) {
		return Changes{}, refuse("workflow %q has already ended", r.workflow.Name)
	}
	if !selector.Empty() {
		return r.SetNodes(now, NodeUpdate{Selector: selector, Phase: succeeded})
	}
	set, err := r.checkSetting(r.suspendedNodes(selector), NodeUpdate{Phase: succeeded})
	if err != nil {
		return Changes{}, err
	}
	return r.Apply(now, set, eventFunc(func() { r.setSuspended(false) })), nil
}

// NodeUpdate is what a user gives to Suspend nodes.
type NodeUpdate struct {
	Selector nodeselector.Selector
	// Phase ends the nodes, if it is final.
	Phase   landfallv1.Phase
	Message string
	Outputs []*landfallv1.Parameter
}

// SetNodes applies a setting to the Suspend nodes that are waiting.
func (r *Run) SetNodes(now time.Time, setting NodeUpdate) (Changes, error) {
	nodes := r.suspendedNodes(setting.Selector)
	if len(nodes) == 0 {
		return Changes{}, refuse("the selector matches no suspend step of %q that is waiting", r.workflow.Name)
	}
	set, err := r.checkSetting(nodes, setting)
	if err != nil {
		return Changes{}, err
	}
	return r.Apply(now, set), nil
}

func (r *Run) suspendedNodes(selector nodeselector.Selector) []*node {
	return slices.DeleteFunc(r.unsettled(), func(n *node) bool {
		return n.Type != suspendNode || n.Phase != running || !selector.Matches(n.Node)
	})
}

// checkSetting works out every node's outputs before any node changes.
func (r *Run) checkSetting(nodes []*node, setting NodeUpdate) (Event, error) {
	outputs := make([]*landfallv1.Values, len(nodes))
	for i, n := range nodes {
		var err error
		if outputs[i], err = r.supply(n, setting.Outputs); err == nil && setting.Phase == succeeded {
			outputs[i], err = r.suspendOutputs(n, outputs[i])
		}
		if err != nil {
			return nil, refuse("%s: %w", n.DisplayName, err)
		}
	}
	return eventFunc(func() {
		for i, n := range nodes {
			n.Outputs, n.Message = outputs[i], cmp.Or(outcome{message: setting.Message}.shortMessage(), n.Message)
			r.touch(n)
			if setting.Phase == succeeded {
				r.end(n, outcome{phase: succeeded, message: n.Message})
			} else if bad(setting.Phase) {
				r.end(n, because(landfallv1.Cause_CAUSE_CANCELLED, cmp.Or(n.Message, "a user ended it")).withPhase(setting.Phase))
			}
			r.wake(n)
		}
	}), nil
}

// supply returns a node's outputs with some more values in them.
func (r *Run) supply(n *node, values []*landfallv1.Parameter) (*landfallv1.Values, error) {
	outputs := proto.CloneOf(n.Outputs)
	for _, value := range values {
		if declared := r.declaredOutputs(n).Parameter(value.Name); declared == nil || declared.ValueFrom == nil || declared.ValueFrom.Supplied == nil {
			return nil, fmt.Errorf("it has no output parameter %q that is to be supplied", value.Name)
		}
		outputs = cmp.Or(outputs, &landfallv1.Values{})
		outputs.Parameters = replaceNamed(outputs.Parameters, value)
	}
	return outputs, nil
}

// suspendOutputs lets a default, or else the input of the same name, stand in for a value that was
// not supplied.
func (r *Run) suspendOutputs(n *node, supplied *landfallv1.Values) (*landfallv1.Values, error) {
	all, inputs, known := r.declaredOutputs(n), parameterValues(n.Inputs), parameterValues(supplied)
	outputs := &landfallv1.Values{Parameters: slices.Clone(supplied.GetParameters())}
	for _, declared := range all.Parameters {
		from := declared.ValueFrom
		if _, found := known[declared.Name]; found || from == nil || from.Supplied == nil || from.Default != nil {
			continue
		}
		value, found := inputs[declared.Name]
		if declared.Default != nil {
			value, found = string(*declared.Default), true
		}
		if !found {
			return nil, fmt.Errorf("the output parameter %q has no default, and must be supplied with `node set`", declared.Name)
		}
		outputs.Parameters = append(outputs.Parameters, &landfallv1.Parameter{Name: declared.Name, Value: value})
	}
	if len(all.Parameters) == 0 {
		outputs = nil
	}
	return resolveOutputs(all, outputs, r.templateScope(n))
}

// advanceSuspend waits for the template's duration, or without limit.
func (r *Run) advanceSuspend(n *node) error {
	if halt := r.haltOf(n); halt != nil {
		r.end(n, halted(halt))
		return nil
	}
	r.begin(n)
	wait := &landfallv1.Wait{Reason: landfallv1.WaitReason_WAIT_REASON_SUSPENDED, Message: "it is a suspend step", Next: "it ends when it is resumed"}
	text, err := expression.SubstituteAll(r.template(n).Suspend.Duration, "suspend.duration", r.templateScope(n))
	if err != nil {
		return err
	}
	if text != "" {
		duration, err := optionalDuration("suspend.duration", text)
		if err != nil {
			return err
		}
		until := n.StartedAt.AsTime().Add(duration)
		if !r.now.Before(until) {
			if n.Outputs, err = r.suspendOutputs(n, n.Outputs); err == nil {
				r.end(n, outcome{phase: succeeded, message: n.Message})
			}
			return err
		}
		wait.Until, wait.Next = timestamppb.New(until), "it succeeds"
		r.wakeAt(n, until)
	}
	r.wait(n, wait, noLimit)
	return nil
}
