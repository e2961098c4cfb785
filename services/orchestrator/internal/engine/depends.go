package engine

import (
	"fmt"
	"slices"
	"strings"

	"github.com/landfall-workflows/landfall/pkg/language/expression"
)

// maxNamedDependencies is how many dependencies an omitted task's message describes.
const maxNamedDependencies = 5

// dependsMet decides whether a task whose dependencies have all settled is to run.
func dependsMet(f *frame, t *task) bool {
	if t.Depends != "" {
		return t.rule().Holds(func(term expression.Term) bool { return hasOutcome(f.node(term.Task), term.Outcome) })
	}
	return !slices.ContainsFunc(t.needs, func(need *task) bool { return !satisfies(f, need) })
}

// satisfies reports whether a task lets those that list it under `dependencies` run.
func satisfies(f *frame, need *task) bool {
	ended := f.node(need.Name)
	return hasOutcome(ended, expression.Passed) || tolerates(need.ContinueOn, ended.Phase)
}

func hasOutcome(n *node, outcome expression.Outcome) bool {
	switch outcome {
	case expression.Passed:
		return n.Phase == succeeded || n.Phase == skipped || hasOutcome(n, expression.Daemoned)
	case expression.Daemoned:
		return (n.record.Passed && !n.ended()) || (n.Type == taskGroupNode && slices.ContainsFunc(n.members, func(m *node) bool { return m.Daemoned }))
	case expression.Errored:
		return n.Phase == errored
	case expression.AnySucceeded:
		return n.Type == taskGroupNode && slices.ContainsFunc(n.members, (*node).succeeded)
	case expression.AllFailed:
		return n.Type == taskGroupNode && !slices.ContainsFunc(n.members, func(m *node) bool { return m.Phase != failed })
	default:
		return string(outcome) == phaseName(n.status())
	}
}

// omissionMessage says how the dependencies ended, after Argo's words for an omission.
func omissionMessage(f *frame, t *task) string {
	var facts []string
	for _, need := range t.needs {
		if len(facts) == maxNamedDependencies {
			facts = append(facts, "…")
			break
		}
		if t.Depends != "" || !satisfies(f, need) {
			facts = append(facts, need.Name+" is "+phaseName(f.node(need.Name).Phase))
		}
	}
	message := "omitted: depends condition not met: " + strings.Join(facts, ", ")
	if t.Depends != "" {
		message += fmt.Sprintf(", and it needs %.200q", t.Depends)
	}
	return message
}
