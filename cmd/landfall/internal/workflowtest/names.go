package workflowtest

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/landfall-workflows/landfall/cmd/landfall/internal/testfile"
	"github.com/landfall-workflows/landfall/pkg/spec"
)

// checkNames fails the test for each mock, approval or expectation that can mean no step.
func (t *trial) checkNames() {
	for _, r := range slices.Concat(t.rules.mocks, t.rules.approvals) {
		before := len(t.result.Failures)
		if t.checkName(r.selector) {
			t.checkKind(r)
		}
		r.faulty = len(t.result.Failures) > before
	}
	checkAll := func(field string, names []string) {
		for i, name := range names {
			t.checkName(t.parse(testfile.Selector{Step: name, Field: fmt.Sprintf("%s[%d]", field, i)}))
		}
	}
	checkAll(t.test.Field+".expect.order", t.test.Expect.Order)
	for _, expected := range t.test.Expect.Steps {
		t.checkName(t.parse(expected.Selector))
		checkAll(expected.Field+".after", expected.After)
	}
}

// names reports whether a selector can mean a step. It also goes by those that ran, since a tag may give a name.
func (t *trial) names(s selector) bool {
	_, callees := t.declarations(s)
	return len(callees) > 0 || s.Step == testfile.Every && s.Template == "" || slices.ContainsFunc(t.steps.All, s.isAbout)
}

func (t *trial) checkName(s selector) bool {
	if t.names(s) {
		return true
	}
	var steps, templates []string
	for _, d := range t.outline.steps {
		steps = append(steps, d.name)
	}
	for _, template := range t.outline.templates {
		templates = append(templates, template.Name)
	}
	switch {
	case s.path != nil && len(t.outline.find(s.path)) == 0:
		t.fail(s.Field+".step", "the workflow has no step %q: %s", s.Step, advise(s.path[len(s.path)-1].Name, "step", steps, "template", templates))
	case !slices.Contains(templates, s.Template):
		t.fail(s.Field+".template", "the workflow has no template %q: %s", s.Template, advise(s.Template, "template", templates, "step", steps))
	default:
		t.fail(s.Field, "step %s does not call the template %s", s.Step, s.Template)
	}
	return false
}

// advise helps with a name that is none of one kind, and may be of the other.
func advise(name, kind string, names []string, otherKind string, others []string) string {
	switch {
	case slices.Contains(names, name):
		return "no " + kind + " of that name is inside the one before it"
	case slices.Contains(others, name):
		return fmt.Sprintf(`that is a %s, so write "%[1]s: %s"`, otherKind, name)
	}
	return suggest(name, names)
}

// suggest names what is near a name, or else some of what there is.
func suggest(name string, names []string) string {
	const most = 20
	names = slices.DeleteFunc(slices.Compact(slices.Sorted(slices.Values(names))), func(name string) bool { return name == "" })
	switch near := spec.Suggest(name, slices.Values(names)); {
	case near != "":
		return near
	case len(names) == 0:
		return "it has none"
	case len(names) > most:
		return fmt.Sprintf("it has %s and %d more", strings.Join(names[:most], ", "), len(names)-most)
	}
	return "it has " + strings.Join(names, ", ")
}

// checkKind fails a rule that could serve none of the steps that it names.
func (t *trial) checkKind(r *rule) {
	steps, callees := t.declarations(r.selector)
	every := func(holds func(*template) bool) bool {
		return len(callees) > 0 && !slices.ContainsFunc(callees, func(t *template) bool { return t == nil || !holds(t) })
	}
	switch {
	case len(steps) > 0 && !slices.ContainsFunc(steps, func(d *declared) bool { return !d.isContainer }):
		t.fail(r.Field, `%s is a container: mock its step, and put it under "containers:"`, r)
	case r.mock != nil && every(func(t *template) bool { return t.Suspend != nil }):
		t.fail(r.Field, `%s is a suspend step: answer it under "approvals:"`, r)
	case r.approval != nil && every(func(t *template) bool { return t.Suspend == nil }):
		t.fail(r.Field, "%s is no suspend step", r)
	}
}

// checkUse fails the test for each of its own mocks, approvals and requests that had no effect, since the workflow
// has then taken another course than the test means to show.
func (t *trial) checkUse() {
	for _, r := range slices.Concat(t.rules.mocks, t.rules.approvals) {
		switch {
		case r.shared || r.used > 0 || r.faulty || r.Step == testfile.Every:
		case slices.ContainsFunc(t.steps.All, func(s *Step) bool { return s.Ran() && r.isAbout(s) }):
			t.fail(r.Field, "this was never used: no item or try of %s fits it, or another was chosen each time", cmp.Or(r.Step, r.Template))
		default:
			t.fail(r.Field, "this was never used: %s did not run; if it should not, remove this", r)
		}
	}
	for _, field := range slices.Sorted(maps.Keys(t.pending)) {
		t.fail(t.test.Field+"."+field, "the workflow ended before its %s: give a mock a longer duration", field)
	}
}
