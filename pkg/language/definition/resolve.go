package definition

import (
	"context"
	"errors"

	"github.com/landfall-workflows/landfall/pkg/language/lint"
	"github.com/landfall-workflows/landfall/pkg/spec"
)

// Source gives the newest revision of a stored template, or ErrNotFound.
type Source func(ctx context.Context, ref Ref) (*Revision, error)

// ErrNotFound means that there is no such stored template.
var ErrNotFound = errors.New("no such stored template")

// Revision is one saved state of a stored template.
type Revision struct {
	Number int64
	Spec   *spec.WorkflowSpec
}

// Resolve makes and checks the program of a workflow, which it does not change. defaults may be nil.
// The program must not run if the problems refuse it. An error is the source's, and worth another try.
//
// Given a stored template in place of a workflow, it finds the problems that saving it would have.
func Resolve(ctx context.Context, workflow, defaults *spec.Workflow, source Source) (*Resolved, spec.Problems, error) {
	p, problems, err := resolve(workflow, defaults, func(ref Ref) (*Revision, error) { return source(ctx, ref) }, onServer)
	if p != nil && !workflow.IsStored() {
		markFaults(p.Library, nil)
	}
	return p, problems, err
}

func resolve(workflow, defaults *spec.Workflow, load func(Ref) (*Revision, error), how lint.Setting) (*Resolved, spec.Problems, error) {
	p := &Resolved{Workflow: withMetadata(*workflow, defaults)}
	if err := p.assemble(defaults, load); err != nil {
		problems, err := sortOut(err)
		return nil, problems, err
	}
	return p, p.check(how), nil
}

func withMetadata(workflow spec.Workflow, defaults *spec.Workflow) *spec.Workflow {
	if defaults != nil {
		workflow.Labels = mergeMaps(workflow.Labels, defaults.Labels)
		workflow.Annotations = mergeMaps(workflow.Annotations, defaults.Annotations)
	}
	return &workflow
}

func (p *Resolved) assemble(defaults *spec.Workflow, load func(Ref) (*Revision, error)) error {
	w := p.Workflow
	// A stored template that is being checked, or that is the base, may call itself: it gets that same revision.
	if w.IsStored() {
		load = pinned(load, RefTo(w), &Revision{Spec: &w.Spec})
	} else if ref := w.Spec.WorkflowTemplateRef; ref != nil && len(w.Spec.Templates) == 0 {
		base, err := load(Ref(*ref))
		if errors.Is(err, ErrNotFound) {
			return nil // for lint to report
		} else if err != nil {
			return err
		}
		if err := p.inherit(Ref(*ref), base); err != nil {
			return unmergeable("spec.workflowTemplateRef", err)
		}
		load = pinned(load, Ref(*ref), base)
	}
	if err := p.applyDefaults(defaults); err != nil {
		return err
	}
	s := p.Spec()
	c := &closure{load: load, defaults: s.TemplateDefaults, shelves: map[Ref]*shelf{}}
	c.hooks(nil, s.Hooks)
	for i := range s.Templates {
		c.pending = append(c.pending, shelved{template: &s.Templates[i]})
	}
	var err error
	p.Library, err = c.complete()
	return err
}

func (p *Resolved) inherit(ref Ref, base *Revision) (err error) {
	if p.Merged, err = mergeSpecs(&p.Workflow.Spec, base.Spec); err != nil {
		return err
	}
	p.Merged.Suspend, p.Merged.WorkflowTemplateRef = p.Workflow.Spec.Suspend, p.Workflow.Spec.WorkflowTemplateRef
	p.Base = &Stored{Ref: ref, Revision: base.Number}
	p.Workflow.Labels = mergeMaps(map[string]string{ref.Label(): ref.Name}, p.Workflow.Labels)
	return nil
}

func (p *Resolved) applyDefaults(defaults *spec.Workflow) (err error) {
	if defaults != nil {
		if p.Merged, err = mergeSpecs(p.Spec(), &defaults.Spec); err != nil {
			return unmergeable("spec", err)
		}
	}
	if s := *p.Spec(); s.TemplateDefaults != nil {
		if s.Templates, err = finishAll(s.Templates, s.TemplateDefaults); err != nil {
			return unmergeable("spec.templateDefaults", err)
		}
		p.Merged = &s
	}
	return nil
}

// Extend gives what a running program lacks to call the templates of ref, whose name it has only now
// learnt. What the program has already stays at its revision, and p is not changed.
func Extend(ctx context.Context, p *Resolved, ref Ref, source Source) ([]Stored, spec.Problems, error) {
	load := func(ref Ref) (*Revision, error) { return source(ctx, ref) }
	if p.Base != nil {
		load = pinned(load, p.Base.Ref, &Revision{Number: p.Base.Revision, Spec: p.Spec()})
	}
	c := &closure{load: load, defaults: p.Spec().TemplateDefaults, shelves: map[Ref]*shelf{}}
	for _, stored := range p.Library {
		c.shelves[stored.Ref] = newShelf(stored)
	}
	if s := c.open(ref); s != nil {
		c.reachAll(s)
	} else if c.err == nil {
		return nil, spec.Problems{{Message: "there is no " + ref.String()}}, nil
	}
	added, err := c.complete()
	if err != nil {
		problems, err := sortOut(err)
		return nil, problems, err
	}
	markFaults(added, p.Library)
	return added, nil, nil
}

func pinned(load func(Ref) (*Revision, error), ref Ref, revision *Revision) func(Ref) (*Revision, error) {
	return func(wanted Ref) (*Revision, error) {
		if wanted == ref {
			return revision, nil
		}
		return load(wanted)
	}
}

func unmergeable(field string, err error) error {
	return spec.Problems{{Field: field, Message: "cannot be merged: " + err.Error()}}
}

// sortOut tells a fault of the documents from a failure of the source.
func sortOut(err error) (spec.Problems, error) {
	if problems, ok := errors.AsType[spec.Problems](err); ok {
		return problems, nil
	}
	return nil, err
}
