package definition

import (
	"errors"
	"maps"
	"slices"

	"github.com/landfall-workflows/landfall/pkg/language/expression"
	"github.com/landfall-workflows/landfall/pkg/spec"
)

// loader gathers the stored templates that calls lead to. It follows only the templates that can be
// called, so that a run neither carries nor depends on what the rest of a large library refers to.
type loader struct {
	load     func(Ref) (*Revision, error)
	defaults *spec.Template

	// libraries holds nil for a stored template that does not exist.
	libraries map[Ref]*library
	found     []Stored
	pending   []pendingTemplate
	err       error
}

// library holds, by name, the templates of one stored template that have not been reached yet.
type library struct {
	templates []spec.Template
	unreached map[string]*spec.Template
}

// pendingTemplate is a template and its library, which is nil for the workflow's own.
type pendingTemplate struct {
	library  *library
	template *spec.Template
}

func newLibrary(stored Stored) *library {
	lib := &library{templates: stored.Templates, unreached: make(map[string]*spec.Template, len(stored.Templates))}
	for i := range slices.Backward(stored.Templates) { // Of two with one name, the first counts.
		lib.unreached[stored.Templates[i].Name] = &stored.Templates[i]
	}
	return lib
}

func (l *loader) open(ref Ref) *library {
	if lib, tried := l.libraries[ref]; tried || l.err != nil || ref.Name == "" || expression.HasTags(ref.Name) {
		return lib
	}
	l.libraries[ref] = nil
	revision, err := l.load(ref)
	if errors.Is(err, ErrNotFound) {
		return nil
	} else if err != nil {
		l.err = err
		return nil
	}
	templates, err := withTemplateDefaults(revision.Spec.Templates, l.defaults)
	if err != nil {
		l.err = unmergeable("spec.templateDefaults", err)
		return nil
	}
	stored := Stored{Ref: ref, Revision: revision.Number, Templates: templates}
	l.found, l.libraries[ref] = append(l.found, stored), newLibrary(stored)
	return l.libraries[ref]
}

// reach notes a call of the named template, or of any if a tag chooses it.
func (l *loader) reach(lib *library, name string) {
	switch {
	case lib == nil:
	case expression.HasTags(name):
		l.reachAll(lib)
	case lib.unreached[name] != nil:
		l.pending = append(l.pending, pendingTemplate{lib, lib.unreached[name]})
		delete(lib.unreached, name)
	}
}

func (l *loader) reachAll(lib *library) {
	for i := 0; len(lib.unreached) > 0 && i < len(lib.templates); i++ {
		if name := lib.templates[i].Name; lib.unreached[name] != nil {
			l.pending = append(l.pending, pendingTemplate{lib, lib.unreached[name]})
			delete(lib.unreached, name)
		}
	}
}

func (l *loader) call(from *library, name string, ref *spec.TemplateRef) {
	if ref != nil {
		from, name = l.open(Ref{Name: ref.Name, ClusterScope: ref.ClusterScope}), ref.Template
	}
	l.reach(from, name)
}

func (l *loader) hooks(from *library, hooks spec.Hooks) {
	for _, name := range slices.Sorted(maps.Keys(hooks)) {
		l.call(from, hooks[name].Template, hooks[name].TemplateRef)
	}
}

// complete follows the pending templates' calls, and theirs in turn.
func (l *loader) complete() ([]Stored, error) {
	for len(l.pending) > 0 {
		next := l.pending[0]
		l.pending = l.pending[1:]
		for step := range next.template.Calls() {
			l.call(next.library, step.Template, step.TemplateRef)
			l.reach(next.library, step.OnExit)
			l.hooks(next.library, step.Hooks)
			if step.Inline != nil {
				l.pending = append(l.pending, pendingTemplate{next.library, step.Inline})
			}
		}
	}
	return l.found, l.err
}
