package lint

import (
	"regexp"

	"github.com/landfall-workflows/landfall/pkg/spec"
)

// reach is how likely a run is to get to a place, if nothing fails.
type reach int

const (
	always reach = iota
	maybe
	never
)

// narrow notes a condition on the way to what is checked until the returned function is called.
func (l *linter) narrow(r reach) (restore func()) {
	before := l.reach
	l.reach = max(before, r)
	return func() { l.reach = before }
}

// leniently makes warnings of problems, if asked to, until the returned function is called.
func (l *linter) leniently(lenient bool) (restore func()) {
	before := l.lenient
	l.lenient = before || lenient
	return func() { l.lenient = before }
}

// atRunTime is leniently for problems that Argo meets only when a run gets to them, and on which the
// engine ends just that step in Error. They do not refuse a run that may pass them by.
func (l *linter) atRunTime() (restore func()) {
	return l.leniently(l.Purpose == Submit && l.reach != always)
}

func maybeIf(conditional bool) reach {
	if conditional {
		return maybe
	}
	return always
}

func stepReach(step *spec.Step) reach { return maybeIf(step.When != "") }
func hookReach(hook spec.Hook) reach  { return maybeIf(hook.Expression != "") }

var dependsOnFailure = regexp.MustCompile(`!|\.(Failed|Errored|Skipped|Omitted|AllFailed)\b`).MatchString

func taskReach(dag *spec.DAG, task *spec.Task) reach {
	return maybeIf(dag.Target != "" || dependsOnFailure(task.Depends))
}
