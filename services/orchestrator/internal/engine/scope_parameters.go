package engine

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/landfall-workflows/landfall/pkg/language/expression"
	"github.com/landfall-workflows/landfall/pkg/spec"
)

// workflowParameters are those that were read from ConfigMaps, and the others as a lookup that is
// under way sees them. The zero parameterScope stands for none.
func (r *Run) workflowParameters(within parameterScope) expression.Scope {
	within.run = r
	return expression.Layers{parameterValues(r.record.Parameters), within}
}

// parameterScope holds the workflow's parameters, which may refer to its variables and to each other.
// Since they may as well be data given with -p, a tag in them that does not resolve stays as text.
type parameterScope struct {
	run *Run
	// resolving are the parameters whose own tags are being resolved, which breaks cycles.
	resolving []string
	// resolved keeps one lookup from working a parameter out twice, which could double its time at each level.
	resolved expression.Vars
}

func (s parameterScope) Names() (names []string) {
	for _, parameter := range s.run.plan.spec.Arguments.Parameters {
		names = append(names, parameter.Name)
	}
	return names
}

func (s parameterScope) Lookup(name string) (any, bool) {
	declared := s.run.plan.spec.Arguments.Parameter(name)
	if declared == nil || cmp.Or(declared.Value, declared.Default) == nil {
		return nil, false
	}
	return s.resolve(name, string(*cmp.Or(declared.Value, declared.Default)))
}

// resolve replaces the tags in a variable's text. The variable is not found from inside that text.
func (s parameterScope) resolve(name, declared string) (any, bool) {
	if slices.Contains(s.resolving, name) {
		return nil, false
	}
	if value, known := s.resolved[name]; known {
		return value, true
	}
	if len(s.resolving) == spec.MaxCallDepth {
		return fmt.Errorf("the parameter %s %w: parameters may refer to each other %d deep", name, expression.ErrLimit, spec.MaxCallDepth), true
	}
	if s.resolving = append(slices.Clip(s.resolving), name); s.resolved == nil {
		s.resolved = expression.Vars{}
	}
	text, err := expression.SubstituteKnown(declared, workflowScope{run: s.run, parameters: s}.global())
	if s.resolved[name] = text; err != nil {
		s.resolved[name] = err
	}
	return s.resolved[name], true
}
