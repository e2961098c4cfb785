package engine

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"google.golang.org/protobuf/proto"

	"github.com/landfall-workflows/landfall/pkg/language/definition"
	"github.com/landfall-workflows/landfall/pkg/spec"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
)

// plan is the program, with what has been worked out from it so far.
type plan struct {
	spec      *spec.WorkflowSpec
	inherited Reusable
	// libraries holds the workflow's own templates under the zero Ref.
	libraries map[definition.Ref]*library
	revisions []*landfallv1.TemplateRevision
	learnt    int
	outlines  map[*spec.Template]*outline
}

// library is a set of templates that call each other by name.
type library struct {
	source *landfallv1.TemplateRevision
	named  map[string]*spec.Template
	faults map[string]string
}

func newPlan(p *definition.Resolved) *plan {
	made := &plan{spec: p.Spec(), inherited: Reusable{p.Inherited, p.InheritedValues}, libraries: map[definition.Ref]*library{}, outlines: map[*spec.Template]*outline{}}
	if p.Base != nil {
		made.revisions = append(made.revisions, revisionOf(*p.Base))
	}
	made.libraries[definition.Ref{}] = newLibrary(nil, definition.Stored{Templates: made.spec.Templates})
	made.add(p.Library)
	return made
}

// newLibrary keeps the first of two templates with one name, which is the one that package lint has checked.
func newLibrary(source *landfallv1.TemplateRevision, stored definition.Stored) *library {
	l := &library{source, make(map[string]*spec.Template, len(stored.Templates)), stored.Faults}
	for i := range slices.Backward(stored.Templates) {
		l.named[stored.Templates[i].Name] = &stored.Templates[i]
	}
	delete(l.named, "")
	return l
}

func revisionOf(stored definition.Stored) *landfallv1.TemplateRevision {
	return &landfallv1.TemplateRevision{Name: stored.Name, ClusterScope: stored.ClusterScope, Revision: stored.Revision}
}

// add keeps the first revision that it is given of each stored template.
func (p *plan) add(all []definition.Stored) {
	for _, stored := range all {
		if p.libraries[stored.Ref] != nil {
			continue
		}
		source := revisionOf(stored)
		p.libraries[stored.Ref] = newLibrary(source, stored)
		if len(p.revisions) == 0 || !proto.Equal(p.revisions[0], source) {
			p.revisions = append(p.revisions, source)
		}
	}
}

// learn adds the stored templates that the run has come to need since it started.
func (p *plan) learn(documents []string) {
	for ; p.learnt < len(documents); p.learnt++ {
		var all []definition.Stored
		if err := json.Unmarshal([]byte(documents[p.learnt]), &all); err != nil {
			panic(err)
		}
		p.add(all)
	}
}

func (p *plan) library(source *landfallv1.TemplateRevision) *library {
	return p.libraries[definition.Ref{Name: source.GetName(), ClusterScope: source.GetClusterScope()}]
}

// find gives nil for a template that is missing or faulty, so that no part of the engine reads a faulty one.
func (p *plan) find(source *landfallv1.TemplateRevision, name string) *spec.Template {
	if l := p.library(source); l.faults[name] == "" {
		return l.named[name]
	}
	return nil
}

// whyNotFound explains a nil from find.
func (p *plan) whyNotFound(source *landfallv1.TemplateRevision, name string) error {
	if fault := p.library(source).faults[name]; fault != "" {
		return fmt.Errorf("template %q cannot run: %s", name, fault)
	}
	return fmt.Errorf("there is no template %q", name)
}

// mayUseArtifacts errs on the side of yes.
func (p *plan) mayUseArtifacts() bool {
	for _, l := range p.libraries {
		for _, template := range l.named {
			if mayUseArtifacts(template) {
				return true
			}
		}
	}
	return isTrue(p.spec.ArchiveLogs) || callsLateTemplate(nil, p.spec.Hooks)
}

func mayUseArtifacts(t *spec.Template) bool {
	if t == nil {
		return false
	}
	steps := slices.Concat(t.Steps...)
	if t.DAG != nil {
		for _, task := range t.DAG.Tasks {
			steps = append(steps, task.Step)
		}
	}
	return len(t.Inputs.Artifacts)+len(t.Outputs.Artifacts) > 0 || t.ArchiveLocation != nil || t.Data != nil ||
		slices.ContainsFunc(steps, func(s spec.Step) bool { return mayUseArtifacts(s.Inline) || callsLateTemplate(s.TemplateRef, s.Hooks) })
}

func callsLateTemplate(ref *spec.TemplateRef, hooks spec.Hooks) bool {
	for _, hook := range hooks {
		if callsLateTemplate(hook.TemplateRef, nil) {
			return true
		}
	}
	return ref != nil && strings.Contains(ref.Name, "{{")
}
