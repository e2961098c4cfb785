package workflowtest

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/landfall-workflows/landfall/cmd/landfall/internal/testfile"
	"github.com/landfall-workflows/landfall/pkg/argo/nodeselector"
	"github.com/landfall-workflows/landfall/pkg/spec"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
)

// selector is one that has been parsed.
type selector struct {
	testfile.Selector

	// path is nil for any step, and names is the path without its items and tries.
	path, names nodeselector.Path
}

func (t *trial) parse(written testfile.Selector) selector {
	s := selector{Selector: written}
	if s.Step != "" && s.Step != testfile.Every {
		s.path = t.outline.parse(s.Step)
		s.names = withoutWhich(s.path)
	}
	return s
}

// isAbout reports whether the selector has a step's name and template, whatever its item or try.
func (s selector) isAbout(step *Step) bool {
	return (s.Template == "" || s.Template == step.Template) && (s.path == nil || s.names.Matches(step.Path))
}

// picks takes the path of the step, or of one of its tries.
func (s selector) picks(step *Step, path nodeselector.Path) bool {
	return s.isAbout(step) && (s.path == nil || s.path.Matches(path)) && (s.Item == nil || step.item != "" && s.HasItem(step.item))
}

func (s selector) String() string {
	name := cmp.Or(s.Step, "template "+s.Template)
	if s.Item != nil {
		return fmt.Sprintf("%s with the item %s", name, s.Item)
	}
	return name
}

// rule is a mock or an approval.
type rule struct {
	selector

	mock     *testfile.Mock
	approval *testfile.Approval
	times    *int
	shared   bool
	used     int
	// faulty says that the test has failed for what it names.
	faulty bool
	// passedOver is a step with its name that it did not serve.
	passedOver *landfallv1.Node
}

// precedence is greater for the rule that goes first.
func (r *rule) precedence() (rank int) {
	for _, element := range r.path {
		rank += 2 + 4*len(element.Which)
	}
	if r.Template != "" {
		rank++
	}
	if r.Item != nil {
		rank += 4
	}
	if r.times != nil {
		rank += 1 << 10
	}
	if !r.shared {
		rank += 1 << 20
	}
	return rank
}

// rules are in the order of their precedence.
type rules struct {
	mocks, approvals []*rule
	// chosen has the mock of each node, which also serves the pods that replace its first.
	chosen map[string]*rule
}

func (t *trial) newRules() rules {
	all := rules{chosen: map[string]*rule{}}
	for i, m := range slices.Concat(t.test.Mocks, t.file.Mocks) {
		all.mocks = append(all.mocks, &rule{selector: t.parse(m.Selector), mock: &m, times: m.Times, shared: i >= len(t.test.Mocks)})
	}
	for _, a := range t.test.Approvals {
		all.approvals = append(all.approvals, &rule{selector: t.parse(a.Selector), approval: &a, times: a.Times})
	}
	for _, list := range [][]*rule{all.mocks, all.approvals} {
		slices.SortStableFunc(list, func(a, b *rule) int { return b.precedence() - a.precedence() })
	}
	return all
}

// choose uses up the rule for a node that has a pod or is suspended, or returns nil. A rule that names its step
// comes first, then leave to run for a step around it, and then a rule for every step.
func (t *trial) choose(among []*rule, n *landfallv1.Node) (chosen *rule) {
	step, path := t.steps.nodes[n.Id].step, t.steps.PathOf(n)
	first := func(serves func(*rule) bool) {
		if i := slices.IndexFunc(among, func(r *rule) bool { return chosen == nil && (r.times == nil || r.used < *r.times) && serves(r) }); i >= 0 {
			chosen = among[i]
			chosen.used++
		}
	}
	first(func(r *rule) bool { return r.Step != testfile.Every && r.picks(step, path) })
	for outer := step.Around; outer != nil && chosen == nil; outer = outer.Around {
		first(func(r *rule) bool {
			return r.mock != nil && r.mock.Run && r.Step != testfile.Every && r.picks(outer, outer.Path)
		})
	}
	first(func(r *rule) bool { return r.Step == testfile.Every && r.picks(step, path) })
	for _, r := range among {
		if r != chosen && r.Step != testfile.Every && r.isAbout(step) {
			r.passedOver = n
		}
	}
	return chosen
}

// failUnmocked says what the test lacks for a node.
func (t *trial) failUnmocked(n *landfallv1.Node) {
	step := t.steps.nodes[n.Id].step
	name := "step: " + Spell(withoutWhich(step.Path[len(step.Path)-1:]))
	if len(step.Path) == 1 {
		name = "template: " + step.Template
	}
	advice := fmt.Sprintf(`add "- %s" to the mocks, with "run: true" if it may really run`, name)
	if i := slices.IndexFunc(t.rules.mocks, func(r *rule) bool { return r.passedOver == n }); i >= 0 {
		advice = fmt.Sprintf("the mock on line %d is for other items or tries, or has been used up", t.file.Line(t.rules.mocks[i].Field))
	}
	if failures := t.result.Failures; len(failures) < maxReports && !slices.ContainsFunc(failures, func(f Failure) bool { return strings.HasSuffix(f.Message, advice) }) {
		t.fail(t.test.Field, "step %s is neither mocked nor allowed to run: %s", t.steps.title(step.Node), advice)
	}
}

// declarations returns what a selector may mean in the files: steps, or else templates.
func (t *trial) declarations(s selector) (steps []*declared, callees []*template) {
	if s.path == nil {
		return nil, slices.DeleteFunc(slices.Clone(t.outline.templates), func(t *template) bool { return t.Name != s.Template || t.Name == "" })
	}
	for _, d := range t.outline.find(s.path) {
		if s.Template == "" || d.callee == nil || d.callee.Name == s.Template {
			steps, callees = append(steps, d), append(callees, d.callee)
		}
	}
	return steps, callees
}

// stubComposites puts one pod in the place of each steps or DAG template that is mocked, and reports whether there was one.
func (t *trial) stubComposites() (stubbed bool) {
	for _, r := range t.rules.mocks {
		steps, callees := t.declarations(r.selector)
		for i, callee := range callees {
			switch {
			case r.mock.Run || !callee.isComposite() || r.shared && t.reachesInto(callee):
				continue
			case steps != nil && steps[i].step != nil:
				step := steps[i].step
				step.Inline, step.Template, step.TemplateRef = callee.stub(), "", nil
				step.Inline.Name = ""
			default:
				*callee.Template = *callee.stub()
			}
			stubbed = true
		}
	}
	return stubbed
}

// reachesInto reports whether one of the test's own mocks or approvals needs a steps or DAG template to run.
func (t *trial) reachesInto(composite *template) bool {
	inside := composite.allSteps()
	return slices.ContainsFunc(slices.Concat(t.rules.mocks, t.rules.approvals), func(r *rule) bool {
		if r.shared {
			return false
		}
		steps, callees := t.declarations(r.selector)
		for d := range inside {
			if slices.Contains(steps, d) || r.path == nil && slices.Contains(callees, d.callee) {
				return true
			}
		}
		return r.mock != nil && r.mock.Run && slices.Contains(callees, composite)
	})
}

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
		case r.passedOver != nil:
			t.fail(r.Field, "this was never used: no item or try of %s fits it, or another was chosen each time", cmp.Or(r.Step, r.Template))
		default:
			t.fail(r.Field, "this was never used: %s did not run; if it should not, remove this", r)
		}
	}
	for _, field := range slices.Sorted(maps.Keys(t.pending)) {
		t.fail(t.test.Field+"."+field, "the workflow ended before its %s: give a mock a longer duration", field)
	}
}
