package engine

import (
	"cmp"
	"fmt"

	"github.com/landfall-workflows/landfall/pkg/language/expression"
	"github.com/landfall-workflows/landfall/pkg/spec"
)

// advanceSteps runs a template's groups one after another, until one ends badly.
func (r *Run) advanceSteps(n *node) error {
	if !n.record.Begun {
		if err := r.nameSteps(n); err != nil {
			return err
		}
		r.begin(n)
	}
	groups := r.outline(n).template.Steps
	for n.open == 0 {
		last := n.lastMember()
		if how, cut := r.cutShort(n); cut {
			return r.endFrame(n, how)
		}
		switch {
		case last != nil && bad(last.Phase):
			return r.endFrame(n, last.outcome().withPhase(failed))
		case len(n.members) == len(groups):
			return r.endFrame(n, success)
		case !r.mayCreate(n):
			return nil
		}
		r.startGroup(n, groups[len(n.members)])
	}
	r.waitForMembers(n)
	return nil
}

func (r *Run) startGroup(n *node, steps []spec.Step) {
	at := inside(n, fmt.Sprintf("%s[%d]", n.Name, len(n.members)))
	if previous := n.lastMember(); previous != nil {
		at.after = []string{previous.Id}
	}
	group := r.create(at, stepGroupNode)
	scope := r.stepScope(n)
	for i := range steps {
		planned, err := planStep(&steps[i], scope)
		if err = cmp.Or(checkWhenHasValues(steps[i].When, scope), err); err != nil {
			r.end(group, invalid(fmt.Errorf("step %s: %w", steps[i].Name, err)))
			break
		}
		group.record.Steps = append(group.record.Steps, planned)
	}
	r.advance(group)
}

// checkWhenHasValues refuses a condition on an output that an earlier step did not give. As in Argo,
// that is the group's error: none of its steps starts, and no continueOn covers it.
func checkWhenHasValues(when string, scope expression.Scope) error {
	for _, tag := range expression.Tags(when) {
		if tag.IsExpression {
			continue
		}
		if value, found := expression.Find(scope, tag.Body); found && value == nil {
			return fmt.Errorf("when: {{%s}} %w", tag.Body, expression.ErrNoValue)
		}
	}
	return nil
}
