package lint

import (
	"regexp"

	"github.com/landfall-workflows/landfall/pkg/spec"
)

// reach is how likely a run is to get to a place, if nothing fails.
type reach int

const (
	surely reach = iota
	perhaps
	never
)

// narrow notes a condition on the way to what is checked until the returned function is called.
func (l *linter) narrow(r reach) (restore func()) {
	before := l.reach
	l.reach = max(before, r)
	return func() { l.reach = before }
}

// leniently makes warnings of faults, if asked to, until the returned function is called.
func (l *linter) leniently(lenient bool) (restore func()) {
	before := l.lenient
	l.lenient = before || lenient
	return func() { l.lenient = before }
}

// atRunTime is leniently for faults that Argo meets only when a run gets to them, and on which the
// engine ends just that step in Error. They do not refuse a run that may pass them by.
func (l *linter) atRunTime() (restore func()) {
	return l.leniently(l.Purpose == Use && l.reach != surely)
}

func perhapsIf(conditional bool) reach {
	if conditional {
		return perhaps
	}
	return surely
}

func stepReach(step *spec.Step) reach { return perhapsIf(step.When != "") }
func hookReach(hook spec.Hook) reach  { return perhapsIf(hook.Expression != "") }

var asksForMishap = regexp.MustCompile(`!|\.(Failed|Errored|Skipped|Omitted|AllFailed)\b`).MatchString

func taskReach(dag *spec.DAG, task *spec.Task) reach {
	return perhapsIf(dag.Target != "" || asksForMishap(task.Depends))
}
