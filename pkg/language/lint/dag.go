package lint

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/landfall-workflows/landfall/pkg/language/expression"
	"github.com/landfall-workflows/landfall/pkg/spec"
)

// dagLinter checks one dag template's body.
type dagLinter struct {
	*linter

	field       string
	tasks       []spec.Task
	all         siblings
	usesDepends bool
	// questions wait until all are known, to be answered together. asked[i] led to questions[i].
	questions []ancestry
	asked     []reference
}

// dag checks a dag template's body, and gives what its outputs may see.
func (l *linter) dag(field string, dag *spec.DAG, outer scope) siblings {
	d := &dagLinter{linter: l, field: field, tasks: dag.Tasks}
	d.all = siblings{callSet: &callSet{root: "tasks", calls: make(map[string]*call, len(dag.Tasks)), sees: d.ask}}
	d.usesDepends = slices.ContainsFunc(dag.Tasks, func(t spec.Task) bool { return t.Depends != "" })
	if len(dag.Tasks) == 0 {
		l.fail(field+".tasks", "is empty", "add a task")
	}
	names := make(uniqueNames, len(dag.Tasks))
	calls := make([]*call, len(dag.Tasks))
	for i := range dag.Tasks {
		task, at := &dag.Tasks[i], d.taskField(i)
		l.callName(at, task.Name, names)
		calls[i] = d.all.add(task.Name, l.newCall(at, &task.Step, i))
	}
	parents := make(graph, len(dag.Tasks))
	for i := range dag.Tasks {
		task, at := &dag.Tasks[i], d.taskField(i)
		parents[i] = append(d.dependencies(at, task, outer), d.depends(at, task, outer)...)
		restore := l.narrow(taskReach(dag, task))
		l.step(at, &task.Step, outer, d.all.seenBy(calls[i]))
		restore()
	}
	d.checkOrder(parents)
	d.targets(dag.Target, outer)
	return d.all
}

func (d *dagLinter) taskField(i int) string { return index(d.field+".tasks", i) }

// findTask gives nil if the task is missing, or if a tag chooses it.
func (d *dagLinter) findTask(field, name string) *call {
	task := d.all.calls[name]
	if task == nil && (d.all.uncertain || expression.HasTags(name)) {
		d.all.uncertain = true
	} else if task == nil {
		d.fail(field, "no task is named "+quoted(name), d.suggest(name, maps.Keys(d.all.calls), "name a task of this dag"))
	}
	return task
}

func (d *dagLinter) dependencies(field string, task *spec.Task, s scope) (parents []int) {
	if d.usesDepends && len(task.Dependencies) > 0 {
		d.fail(field+".dependencies", "cannot be used in a dag that uses depends",
			"write depends: "+quoted(strings.Join(task.Dependencies, " && ")))
	}
	for i, name := range task.Dependencies {
		at := index(field+".dependencies", i)
		d.tags(at, name, s)
		if parent := d.findTask(at, name); parent != nil {
			parents = append(parents, parent.position)
		}
	}
	return parents
}

func (d *dagLinter) depends(field string, task *spec.Task, s scope) (parents []int) {
	if d.usesDepends && task.ContinueOn != nil {
		d.fail(field+".continueOn", "cannot be used in a dag that uses depends",
			fmt.Sprintf(`let the tasks that follow depend on "%s || %[1]s.Failed"`, task.Name))
	}
	if task.Depends == "" {
		return nil
	}
	field += ".depends"
	if expression.HasTags(task.Depends) {
		d.tags(field, task.Depends, s)
		d.all.uncertain = true
		return nil
	}
	rule, err := expression.ParseDepends(task.Depends)
	if err != nil {
		d.failIf(field, err)
		return nil
	}
	for _, name := range rule.Tasks {
		if parent := d.findTask(field, name); parent != nil {
			parents = append(parents, parent.position)
		}
	}
	for _, term := range rule.Terms {
		parent := d.all.calls[term.Task]
		if parent != nil && !parent.loops && (term.Outcome == expression.AnySucceeded || term.Outcome == expression.AllFailed) {
			d.fail(field, fmt.Sprintf("%s asks about a loop, but %s has none", term.Outcome, quoted(term.Task)), "use Succeeded or Failed")
		}
	}
	return parents
}

func (d *dagLinter) targets(targets string, s scope) {
	if expression.HasTags(targets) {
		d.tags(d.field+".target", targets, s.with(d.all))
		return
	}
	for name := range strings.FieldsSeq(targets) {
		d.findTask(d.field+".target", name)
	}
}

// ask lets a reference pass for now. checkOrder reports it if the task is no ancestor.
func (d *dagLinter) ask(from, to *call, ref reference) string {
	if from == to {
		d.unseen(from.position, ref, "only its hooks see a task's own results", "name a task that this one depends on")
		return ""
	}
	d.questions = append(d.questions, ancestry{task: from.position, ancestor: to.position})
	d.asked = append(d.asked, ref)
	return ""
}

func (d *dagLinter) checkOrder(parents graph) {
	order, cycles := parents.sort()
	for _, cycle := range cycles {
		names := describeCycle(cycle, func(task int) string { return d.tasks[task].Name })
		d.fail(d.taskField(cycle[0]), "these tasks depend on each other in a cycle: "+names, "remove one of the dependencies")
	}
	if len(cycles) > 0 || d.all.uncertain {
		return
	}
	for i, holds := range parents.answer(order, d.questions) {
		if q := d.questions[i]; !holds {
			task, other := quoted(d.tasks[q.task].Name), quoted(d.tasks[q.ancestor].Name)
			d.unseen(q.task, d.asked[i], "a task sees only the tasks that it depends on", "make "+task+" depend on "+other)
		}
	}
}

// unseen reports a task's use of results that it cannot see. As in Argo, that need not stop a run
// that may skip the task, unless the results are an argument by themselves.
func (d *dagLinter) unseen(task int, ref reference, why, fix string) {
	if ref.mayBeSkipped && !ref.optional {
		ref.optional = !passesResult(&d.tasks[task].Arguments, strings.TrimPrefix(ref.field, d.taskField(task)))
	}
	d.unresolved(ref, why, fix)
}

// passesResult reports whether a field, counted from its task, is an argument that starts with a task's result.
func passesResult(arguments *spec.Arguments, field string) bool {
	const result = "{{tasks."
	var i int
	if _, err := fmt.Sscanf(field, ".arguments.parameters[%d].value", &i); err == nil {
		value := arguments.Parameters[i].Value
		return value != nil && strings.HasPrefix(string(*value), result)
	}
	_, err := fmt.Sscanf(field, ".arguments.artifacts[%d].from", &i)
	return err == nil && strings.HasPrefix(arguments.Artifacts[i].From, result)
}

func describeCycle(cycle []int, nameOf func(int) string) string {
	const shown = 10
	var names []string
	for _, member := range cycle[:min(len(cycle), shown)] {
		names = append(names, nameOf(member))
	}
	if len(cycle) > shown {
		names = append(names, fmt.Sprintf("(%d more)", len(cycle)-shown))
	}
	return strings.Join(append(names, names[0]), " -> ")
}
