package workflowtest

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/landfall-workflows/landfall/cmd/landfall/internal/testfile"
	"github.com/landfall-workflows/landfall/pkg/argo/nodeselector"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
)

// selector is one that has been parsed.
type selector struct {
	testfile.Selector

	// path is nil for any step, and names is the path without its items and tries.
	path, names nodeselector.Path
	// number is the first item or try that the path gives by its number, if any.
	number numbered
}

func (t *trial) parse(written testfile.Selector) selector {
	s := selector{Selector: written}
	if s.Step != "" && s.Step != testfile.Every {
		s.path = t.outline.parse(s.Step)
		s.names = withoutWhich(s.path)
	}
	for _, element := range s.path {
		if len(element.Which) > 0 && strings.Trim(element.Which[0], "0123456789") == "" {
			s.number = numbered{element.Name, element.Which[0]}
			break
		}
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
	// place is its index in the order of precedence.
	place int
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
	byNumber         map[numbered][]*rule
	// chosen has the mock of each node, which also serves the pods that replace its first.
	chosen map[string]*rule
}

func (t *trial) newRules() rules {
	all := rules{byNumber: map[numbered][]*rule{}, chosen: map[string]*rule{}}
	for i, m := range slices.Concat(t.test.Mocks, t.file.Mocks) {
		all.mocks = append(all.mocks, &rule{selector: t.parse(m.Selector), mock: &m, times: m.Times, shared: i >= len(t.test.Mocks)})
	}
	for _, a := range t.test.Approvals {
		all.approvals = append(all.approvals, &rule{selector: t.parse(a.Selector), approval: &a, times: a.Times})
	}
	for _, list := range [][]*rule{all.mocks, all.approvals} {
		slices.SortStableFunc(list, func(a, b *rule) int { return b.precedence() - a.precedence() })
		for i, r := range list {
			r.place, all.byNumber[r.number] = i, append(all.byNumber[r.number], r)
		}
	}
	return all
}

// choose uses up the mock or the approval for a node that has a pod or is suspended, or returns nil. A rule that names its step
// comes first, then leave to run for a step around it, and then a rule for every step.
func (t *trial) choose(n *landfallv1.Node) (chosen *rule) {
	step, path := t.steps.nodes[n.Id].step, t.steps.PathOf(n)
	among := slices.Clone(t.rules.byNumber[numbered{}])
	for _, number := range numbersIn(path) {
		among = append(among, t.rules.byNumber[number]...)
	}
	among = slices.DeleteFunc(among, func(r *rule) bool { return (r.approval != nil) != (n.Type == landfallv1.NodeType_NODE_TYPE_SUSPEND) })
	slices.SortFunc(among, func(a, b *rule) int { return a.place - b.place })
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
	if i := slices.IndexFunc(t.rules.mocks, func(r *rule) bool { return r.Step != testfile.Every && r.isAbout(step) }); i >= 0 {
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
