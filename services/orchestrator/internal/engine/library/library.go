// Package library holds the templates that one run may call: its own, and the revisions of stored
// templates that were frozen for it. It also answers what can be told from their text alone, such as
// which steps a template has and whose result is used.
package library

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"

	"google.golang.org/protobuf/proto"

	"github.com/landfall-workflows/landfall/pkg/language/definition"
	"github.com/landfall-workflows/landfall/pkg/spec"
	orchestratorv1 "github.com/landfall-workflows/landfall/proto/landfall/orchestrator/v1"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/engine/lookup"
)

// Library is a run's definition, indexed.
type Library struct {
	// Spec is the workflow's.
	Spec *spec.WorkflowSpec
	// Revisions are those of the stored templates, in the order in which they were added.
	Revisions []*landfallv1.TemplateRevision
	// Late holds the stored templates whose names were known only at run time, each a list as JSON.
	Late []string
	// sets holds the workflow's own templates under the zero Ref.
	sets     map[definition.Ref]*set
	outlines map[*spec.Template]*Outline
}

// set holds templates that call each other by name.
type set struct {
	source *landfallv1.TemplateRevision
	named  map[string]*spec.Template
	faults map[string]string
}

// New indexes a definition that package lint has accepted.
func New(resolved *definition.Resolved) *Library {
	l := &Library{Spec: resolved.Spec(), sets: map[definition.Ref]*set{}, outlines: map[*spec.Template]*Outline{}}
	if resolved.Base != nil {
		l.Revisions = append(l.Revisions, revisionOf(*resolved.Base))
	}
	l.sets[definition.Ref{}] = newSet(nil, definition.Stored{Templates: l.Spec.Templates})
	l.add(resolved.Library)
	return l
}

// newSet keeps the first of two templates with one name, which is the one that package lint has checked.
func newSet(source *landfallv1.TemplateRevision, stored definition.Stored) *set {
	s := &set{source, make(map[string]*spec.Template, len(stored.Templates)), stored.Faults}
	for i := range slices.Backward(stored.Templates) {
		s.named[stored.Templates[i].Name] = &stored.Templates[i]
	}
	delete(s.named, "")
	return s
}

func revisionOf(stored definition.Stored) *landfallv1.TemplateRevision {
	return &landfallv1.TemplateRevision{Name: stored.Name, ClusterScope: stored.ClusterScope, Revision: stored.Revision}
}

// add keeps the first revision that it is given of each stored template.
func (l *Library) add(all []definition.Stored) {
	for _, stored := range all {
		if l.sets[stored.Ref] != nil {
			continue
		}
		source := revisionOf(stored)
		l.sets[stored.Ref] = newSet(source, stored)
		if len(l.Revisions) == 0 || !proto.Equal(l.Revisions[0], source) {
			l.Revisions = append(l.Revisions, source)
		}
	}
}

// Restore catches up with a stored copy of Late.
func (l *Library) Restore(late []string) {
	for len(l.Late) < len(late) {
		l.addLate(late[len(l.Late)])
	}
}

func (l *Library) addLate(document string) {
	var all []definition.Stored
	if err := json.Unmarshal([]byte(document), &all); err != nil {
		panic(err)
	}
	l.Late = append(l.Late, document)
	l.add(all)
}

// Source returns the run's revision of a stored template. One that the library lacks is looked up, and added to Late.
func (l *Library) Source(name string, clusterScope bool, lookUp lookup.Func) (*landfallv1.TemplateRevision, error) {
	wanted := &landfallv1.TemplateRevision{Name: name, ClusterScope: clusterScope}
	if l.set(wanted) == nil {
		document, err := lookUp(&orchestratorv1.Question{Kind: &orchestratorv1.Question_Template{Template: wanted}})
		if err != nil {
			return nil, err
		}
		l.addLate(document)
	}
	return l.set(wanted).source, nil
}

func (l *Library) set(source *landfallv1.TemplateRevision) *set {
	return l.sets[definition.Ref{Name: source.GetName(), ClusterScope: source.GetClusterScope()}]
}

// Find returns a template of a source or, for nil, of the workflow. It gives nil for one that is missing
// or faulty, so that no part of the engine reads a faulty one.
func (l *Library) Find(source *landfallv1.TemplateRevision, name string) *spec.Template {
	if s := l.set(source); s.faults[name] == "" {
		return s.named[name]
	}
	return nil
}

// WhyNotFound explains a nil from Find.
func (l *Library) WhyNotFound(source *landfallv1.TemplateRevision, name string) error {
	if fault := l.set(source).faults[name]; fault != "" {
		return fmt.Errorf("template %q cannot run: %s", name, fault)
	}
	return fmt.Errorf("there is no template %q", name)
}

// RetryStrategy is a template's own, or else the workflow's.
func (l *Library) RetryStrategy(template *spec.Template) *spec.RetryStrategy {
	return cmp.Or(template.RetryStrategy, l.Spec.RetryStrategy)
}
