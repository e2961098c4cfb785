package reuse

import (
	"fmt"
	"maps"
	"slices"

	"github.com/landfall-workflows/landfall/pkg/language/expression"
	"github.com/landfall-workflows/landfall/pkg/spec"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/engine/library"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/engine/values"
)

// names is a set of them.
type names map[string]bool

// sources are where some values come from, as far as a manifest spells that out.
type sources struct {
	// steps are those of the same template whose outputs are read.
	steps names
	// inputs are the template's, and globals the workflow's outputs.
	inputs, globals names
	item            bool
}

func newSources() *sources { return &sources{steps: names{}, inputs: names{}, globals: names{}} }

func (s *sources) addText(_, text string) {
	for _, path := range expression.TextReferences(text) {
		switch {
		case len(path) > 0 && path[0] == "item":
			s.item = true
		case len(path) < 3:
		case path[0] == "inputs":
			s.inputs[path[2]] = true
		case (path[0] == "steps" || path[0] == "tasks") && path[2] == "outputs":
			s.steps[path[1]] = true
		case path[0] == "workflow" && path[1] == "outputs" && len(path) > 3:
			s.globals[path[3]] = true
		}
	}
}

func (s *sources) addExpression(source string) {
	if source != "" {
		s.addText("", "{{="+source+" }}")
	}
}

// addValues takes the arguments or outputs that are wanted. For nil, that is all of them.
func (s *sources) addValues(declared spec.Arguments, wanted names) {
	for _, parameter := range declared.Parameters {
		if wanted == nil || wanted[parameter.Name] {
			expression.Walk(parameter, "", s.addText)
			if from := parameter.ValueFrom; from != nil {
				s.addExpression(from.Expression)
				s.addText("", values.Braced(from.Parameter))
			}
		}
	}
	for _, artifact := range declared.Artifacts {
		if wanted == nil || wanted[artifact.Name] {
			expression.Walk(artifact, "", s.addText)
			s.addText("", values.Braced(artifact.From))
			s.addExpression(artifact.FromExpression)
		}
	}
}

// addStep takes what a step passes to some of its template's inputs. Its `when` passes nothing.
func (s *sources) addStep(step *spec.Step, wanted names) {
	s.item = false
	s.addValues(step.Arguments, wanted)
	if step.Inline != nil && step.Inline.Body().InPod() {
		expression.Walk(step.Inline, "", s.addText)
	}
	if s.item {
		s.addText("", step.WithParam)
		expression.Walk(step.WithSequence, "", s.addText)
		for _, item := range step.WithItems {
			s.addText("", string(item))
		}
	}
}

func (s *sources) add(other *sources) {
	maps.Copy(s.steps, other.steps)
	maps.Copy(s.inputs, other.inputs)
	maps.Copy(s.globals, other.globals)
}

// flow is how values and order pass between the steps of one Steps or DAG template.
type flow struct {
	*library.IndexedTemplate

	// direct has the sources that each step names itself, and traced the results of ofInputs.
	direct, traced map[string]*sources
	// placed are the steps whose pod's address or host is read. A reused step has neither.
	placed names
}

func newFlow(template *library.IndexedTemplate) *flow {
	f := &flow{template, map[string]*sources{}, map[string]*sources{}, names{}}
	expression.Walk(template.Template, "", func(_, text string) {
		for _, path := range expression.TextReferences(text) {
			if len(path) == 3 && (path[2] == "ip" || path[2] == "hostNodeName") {
				f.placed[path[1]] = true
			}
		}
	})
	for name, step := range template.Steps {
		f.direct[name] = newSources()
		f.direct[name].addStep(step, nil)
	}
	return f
}

// trace adds to some sources those of their steps, and so on.
func (f *flow) trace(s *sources) *sources {
	for queue := slices.Collect(maps.Keys(s.steps)); len(queue) > 0; queue = queue[1:] {
		if next := f.direct[queue[0]]; next != nil {
			for name := range next.steps {
				if !s.steps[name] {
					queue = append(queue, name)
				}
			}
			s.add(next)
		}
	}
	return s
}

// ofInputs gives all the sources of some of the inputs of a step's template.
func (f *flow) ofInputs(step string, inputs names) *sources {
	key := fmt.Sprintf("%q %t %v", step, inputs == nil, inputs)
	if f.traced[key] == nil {
		s := newSources()
		s.addStep(f.Steps[step], inputs)
		f.traced[key] = f.trace(s)
	}
	return f.traced[key]
}

// ofOutputs gives all the sources of the template's own outputs.
func (f *flow) ofOutputs() *sources {
	s := newSources()
	s.addValues(f.Template.Outputs.Arguments, nil)
	return f.trace(s)
}

// before names all the steps that must have ended before one can start.
func (f *flow) before(step string) (earlier []string) {
	if f.Template.DAG == nil {
		for _, group := range f.Template.Steps {
			if slices.ContainsFunc(group, func(s spec.Step) bool { return s.Name == step }) {
				break
			}
			for i := range group {
				earlier = append(earlier, group[i].Name)
			}
		}
		return earlier
	}
	seen := names{}
	for queue := []string{step}; len(queue) > 0; queue = queue[1:] {
		for _, need := range f.Graph().Task(queue[0]).Needs {
			if !seen[need.Name] {
				seen[need.Name], queue, earlier = true, append(queue, need.Name), append(earlier, need.Name)
			}
		}
	}
	return earlier
}
