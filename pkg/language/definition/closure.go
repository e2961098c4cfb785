package definition

import (
	"errors"
	"iter"
	"maps"
	"slices"

	"github.com/landfall-workflows/landfall/pkg/language/expression"
	"github.com/landfall-workflows/landfall/pkg/spec"
)

// closure gathers the stored templates that calls lead to. It follows only the templates that can be
// called, so that a run neither carries nor depends on what the rest of a large library refers to.
type closure struct {
	load     func(Ref) (*Revision, error)
	defaults *spec.Template

	// shelves holds nil for a stored template that does not exist.
	shelves map[Ref]*shelf
	found   []Stored
	pending []shelved
	err     error
}

// shelf holds, by name, the templates of one stored template that have not been reached yet.
type shelf struct {
	templates []spec.Template
	unreached map[string]*spec.Template
}

// shelved is a template and its shelf, which is nil for the workflow's own.
type shelved struct {
	shelf    *shelf
	template *spec.Template
}

func newShelf(stored Stored) *shelf {
	s := &shelf{templates: stored.Templates, unreached: make(map[string]*spec.Template, len(stored.Templates))}
	for i := range slices.Backward(stored.Templates) { // Of two with one name, the first counts.
		s.unreached[stored.Templates[i].Name] = &stored.Templates[i]
	}
	return s
}

func (c *closure) open(ref Ref) *shelf {
	if s, tried := c.shelves[ref]; tried || c.err != nil || ref.Name == "" || hasTags(ref.Name) {
		return s
	}
	c.shelves[ref] = nil
	revision, err := c.load(ref)
	if errors.Is(err, ErrNotFound) {
		return nil
	} else if err != nil {
		c.err = err
		return nil
	}
	templates, err := finishAll(revision.Spec.Templates, c.defaults)
	if err != nil {
		c.err = unmergeable("spec.templateDefaults", err)
		return nil
	}
	stored := Stored{Ref: ref, Revision: revision.Number, Templates: templates}
	c.found, c.shelves[ref] = append(c.found, stored), newShelf(stored)
	return c.shelves[ref]
}

// reach notes a call of the named template, or of any if a tag chooses it.
func (c *closure) reach(s *shelf, name string) {
	switch {
	case s == nil:
	case hasTags(name):
		c.reachAll(s)
	case s.unreached[name] != nil:
		c.pending = append(c.pending, shelved{s, s.unreached[name]})
		delete(s.unreached, name)
	}
}

func (c *closure) reachAll(s *shelf) {
	for i := 0; len(s.unreached) > 0 && i < len(s.templates); i++ {
		if name := s.templates[i].Name; s.unreached[name] != nil {
			c.pending = append(c.pending, shelved{s, s.unreached[name]})
			delete(s.unreached, name)
		}
	}
}

func (c *closure) call(from *shelf, name string, ref *spec.TemplateRef) {
	if ref != nil {
		from, name = c.open(Ref{Name: ref.Name, ClusterScope: ref.ClusterScope}), ref.Template
	}
	c.reach(from, name)
}

func (c *closure) hooks(from *shelf, hooks spec.Hooks) {
	for _, name := range slices.Sorted(maps.Keys(hooks)) {
		c.call(from, hooks[name].Template, hooks[name].TemplateRef)
	}
}

// complete follows the pending templates' calls, and theirs in turn.
func (c *closure) complete() ([]Stored, error) {
	for len(c.pending) > 0 {
		next := c.pending[0]
		c.pending = c.pending[1:]
		for step := range stepsOf(next.template) {
			c.call(next.shelf, step.Template, step.TemplateRef)
			c.reach(next.shelf, step.OnExit)
			c.hooks(next.shelf, step.Hooks)
			if step.Inline != nil {
				c.pending = append(c.pending, shelved{next.shelf, step.Inline})
			}
		}
	}
	return c.found, c.err
}

// stepsOf gives a template's steps or tasks.
func stepsOf(t *spec.Template) iter.Seq[*spec.Step] {
	return func(yield func(*spec.Step) bool) {
		for _, group := range t.Steps {
			for i := range group {
				if !yield(&group[i]) {
					return
				}
			}
		}
		for i := 0; t.DAG != nil && i < len(t.DAG.Tasks); i++ {
			if !yield(&t.DAG.Tasks[i].Step) {
				return
			}
		}
	}
}

func hasTags(text string) bool { return len(expression.Tags(text)) > 0 }
