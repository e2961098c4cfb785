package recording

import (
	"slices"

	"github.com/landfall-workflows/landfall/cmd/landfall/internal/testfile"
	"github.com/landfall-workflows/landfall/cmd/landfall/internal/workflowtest"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
)

const (
	// maxListed is how many steps of a group that all ended alike still get an expectation each.
	maxListed = 20
	// maxExpected is the longest value that is expected. Longer ones would drown the rest.
	maxExpected = 500
)

// expectPhases expects what does not depend on any value.
func (r *recorder) expectPhases() testfile.Expect {
	expect := testfile.Expect{Outcome: testfile.Outcome{Phase: testfile.Phase(r.Run.Workflow.GetPhase())}}
	r.expected = nil
	for _, g := range r.groups {
		first := g.steps[0]
		if len(first.Path) == 1 && first.Type != landfallv1.NodeType_NODE_TYPE_RETRY {
			continue // It says no more than the workflow's phase.
		}
		differs := func(s *workflowtest.Step) bool { return s.Phase != first.Phase || len(s.Tries) != len(first.Tries) }
		if len(g.steps) > maxListed && first.Ran() && !slices.ContainsFunc(g.steps, differs) {
			all := expectEnding(g.Selector, first)
			all.Count = new(len(g.steps))
			expect.Steps, r.expected = append(expect.Steps, all), append(r.expected, nil)
			continue
		}
		if ran := len(slices.DeleteFunc(slices.Clone(g.steps), func(s *workflowtest.Step) bool { return !s.Ran() })); len(g.steps) > 1 {
			expect.Steps, r.expected = append(expect.Steps, testfile.StepExpect{Selector: g.Selector, Count: &ran}), append(r.expected, nil)
		}
		for _, s := range g.steps {
			expect.Steps, r.expected = append(expect.Steps, expectEnding(g.only(s), s)), append(r.expected, s)
		}
	}
	return expect
}

func expectEnding(selector testfile.Selector, s *workflowtest.Step) testfile.StepExpect {
	expect := testfile.StepExpect{Selector: selector, Outcome: testfile.Outcome{Phase: testfile.Phase(s.Phase)}}
	if s.Type == landfallv1.NodeType_NODE_TYPE_RETRY {
		expect.Tries = new(len(s.Tries))
	}
	return expect
}

// expectValues adds the values on which the run and its replay agree. That leaves out whatever comes from the
// workflow's name, from chance or from a redacted value.
func (r *recorder) expectValues(expect *testfile.Expect, again map[string]*workflowtest.Step, outputs *landfallv1.Values) {
	for i, s := range r.expected {
		if s == nil || again[spell(s.Path, true)] == nil {
			continue
		}
		if agreed := r.agreed(lastInputs(s), lastInputs(again[spell(s.Path, true)])); agreed != nil {
			expect.Steps[i].Inputs = &testfile.ExpectedValues{Parameters: agreed}
		}
	}
	if agreed := r.agreed(r.Run.Outputs, outputs); agreed != nil {
		expect.Outputs = &testfile.ExpectedOutputs{ExpectedValues: testfile.ExpectedValues{Parameters: agreed}}
	}
}

func lastInputs(s *workflowtest.Step) *landfallv1.Values {
	if len(s.Tries) == 0 {
		return s.Inputs
	}
	return s.Tries[len(s.Tries)-1].Inputs
}

func (r *recorder) agreed(first, again *landfallv1.Values) (matches map[string]testfile.Match) {
	for _, p := range first.GetParameters() {
		same := func(other *landfallv1.Parameter) bool { return sameParameter(p, other) }
		if len(p.Value) <= maxExpected && slices.ContainsFunc(again.GetParameters(), same) && r.redactor.known(p.Value) == p.Value {
			matches = with(matches, p.Name, testfile.Exactly(p.Value))
		}
	}
	return matches
}
