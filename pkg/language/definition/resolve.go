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

// Resolve makes and checks the definition of a workflow, which it does not change. defaults may be nil.
// The definition must not run if the problems refuse it. An error is the source's, and worth another try.
//
// Given a stored template in place of a workflow, it finds the problems that saving it would have.
func Resolve(ctx context.Context, workflow, defaults *spec.Workflow, source Source) (*Resolved, spec.Problems, error) {
	d, problems, err := resolve(workflow, defaults, func(ref Ref) (*Revision, error) { return source(ctx, ref) }, onServer)
	if d != nil && !workflow.IsStored() {
		markFaults(d.Library, nil)
	}
	return d, problems, err
}

func resolve(workflow, defaults *spec.Workflow, load func(Ref) (*Revision, error), options lint.Options) (*Resolved, spec.Problems, error) {
	d := &Resolved{Workflow: withMetadata(*workflow, defaults)}
	if err := d.assemble(defaults, load); err != nil {
		problems, err := splitProblems(err)
		return nil, problems, err
	}
	return d, d.check(options), nil
}

func withMetadata(workflow spec.Workflow, defaults *spec.Workflow) *spec.Workflow {
	if defaults != nil {
		workflow.Labels = mergeMaps(workflow.Labels, defaults.Labels)
		workflow.Annotations = mergeMaps(workflow.Annotations, defaults.Annotations)
	}
	return &workflow
}

func (d *Resolved) assemble(defaults *spec.Workflow, load func(Ref) (*Revision, error)) error {
	w := d.Workflow
	// A stored template that is being checked, or that is the base, may call itself: it gets that same revision.
	if w.IsStored() {
		load = pinned(load, RefTo(w), &Revision{Spec: &w.Spec})
	} else if ref := w.Spec.WorkflowTemplateRef; ref != nil && len(w.Spec.Templates) == 0 {
		base, err := load(*ref)
		if errors.Is(err, ErrNotFound) {
			return nil // for lint to report
		} else if err != nil {
			return err
		}
		if err := d.inherit(*ref, base); err != nil {
			return unmergeable("spec.workflowTemplateRef", err)
		}
		load = pinned(load, *ref, base)
	}
	if err := d.applyDefaults(defaults); err != nil {
		return err
	}
	s := d.Spec()
	l := &loader{load: load, defaults: s.TemplateDefaults, libraries: map[Ref]*library{}}
	l.hooks(nil, s.Hooks)
	for i := range s.Templates {
		l.pending = append(l.pending, pendingTemplate{template: &s.Templates[i]})
	}
	var err error
	d.Library, err = l.complete()
	return err
}

func (d *Resolved) inherit(ref Ref, base *Revision) (err error) {
	if d.Merged, err = mergeSpecs(&d.Workflow.Spec, base.Spec); err != nil {
		return err
	}
	d.Merged.Suspend, d.Merged.WorkflowTemplateRef = d.Workflow.Spec.Suspend, d.Workflow.Spec.WorkflowTemplateRef
	d.Base = &Stored{Ref: ref, Revision: base.Number}
	d.Workflow.Labels = mergeMaps(map[string]string{ref.Label(): ref.Name}, d.Workflow.Labels)
	return nil
}

func (d *Resolved) applyDefaults(defaults *spec.Workflow) (err error) {
	if defaults != nil {
		if d.Merged, err = mergeSpecs(d.Spec(), &defaults.Spec); err != nil {
			return unmergeable("spec", err)
		}
	}
	if s := *d.Spec(); s.TemplateDefaults != nil {
		if s.Templates, err = withTemplateDefaults(s.Templates, s.TemplateDefaults); err != nil {
			return unmergeable("spec.templateDefaults", err)
		}
		d.Merged = &s
	}
	return nil
}

// Extend returns the stored templates that a run needs to call those of ref, whose name a tag has just
// given. What the definition has already stays at its revision, and d is not changed.
func Extend(ctx context.Context, d *Resolved, ref Ref, source Source) ([]Stored, spec.Problems, error) {
	load := func(ref Ref) (*Revision, error) { return source(ctx, ref) }
	if d.Base != nil {
		load = pinned(load, d.Base.Ref, &Revision{Number: d.Base.Revision, Spec: d.Spec()})
	}
	l := &loader{load: load, defaults: d.Spec().TemplateDefaults, libraries: map[Ref]*library{}}
	for _, stored := range d.Library {
		l.libraries[stored.Ref] = newLibrary(stored)
	}
	if s := l.open(ref); s != nil {
		l.reachAll(s)
	} else if l.err == nil {
		return nil, spec.Problems{{Message: "there is no " + ref.String()}}, nil
	}
	added, err := l.complete()
	if err != nil {
		problems, err := splitProblems(err)
		return nil, problems, err
	}
	markFaults(added, d.Library)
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

// splitProblems tells a problem of the documents from a failure of the source.
func splitProblems(err error) (spec.Problems, error) {
	if problems, ok := errors.AsType[spec.Problems](err); ok {
		return problems, nil
	}
	return nil, err
}
