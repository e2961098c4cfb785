// Package library holds the templates that one run may call: its own, and the revisions of stored
// templates that were frozen for it. It also answers what can be told from their text alone, such as
// which steps a template has and whose result is used.
package library

import (
	"cmp"
	"encoding/json"
	"fmt"
	"path"
	"slices"
	"strings"

	"google.golang.org/protobuf/proto"
	"k8s.io/utils/ptr"

	"github.com/landfall-workflows/landfall/pkg/language/definition"
	"github.com/landfall-workflows/landfall/pkg/language/expression"
	"github.com/landfall-workflows/landfall/pkg/spec"
	orchestratorv1 "github.com/landfall-workflows/landfall/proto/landfall/orchestrator/v1"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/engine/lookup"
)

// Library is a run's definition, indexed.
type Library struct {
	Spec *spec.WorkflowSpec
	// Revisions are those of the stored templates, in the order in which they were added.
	Revisions []*landfallv1.TemplateRevision
	// Late holds the stored templates whose names were known only at run time, each a list as JSON.
	Late []string
	// sets holds the workflow's own templates under the zero Ref.
	sets    map[definition.Ref]*set
	indexed map[*spec.Template]*IndexedTemplate
}

// set holds templates that call each other by name.
type set struct {
	source *landfallv1.TemplateRevision
	named  map[string]*spec.Template
	faults map[string]string
}

// New indexes a definition that package lint has accepted.
func New(resolved *definition.Resolved) *Library {
	l := &Library{Spec: resolved.Spec(), sets: map[definition.Ref]*set{}, indexed: map[*spec.Template]*IndexedTemplate{}}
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

// Find returns a template of a source or, for nil, of the workflow. It fails for a faulty one, so that no
// part of the engine reads that.
func (l *Library) Find(source *landfallv1.TemplateRevision, name string) (*spec.Template, error) {
	s := l.set(source)
	if fault := s.faults[name]; fault != "" {
		return nil, fmt.Errorf("template %q cannot run: %s", name, fault)
	}
	if template := s.named[name]; template != nil {
		return template, nil
	}
	return nil, fmt.Errorf("there is no template %q", name)
}

// RetryStrategy is a template's own, or else the workflow's.
func (l *Library) RetryStrategy(template *spec.Template) *spec.RetryStrategy {
	return cmp.Or(template.RetryStrategy, l.Spec.RetryStrategy)
}

// MayUseArtifacts reports whether the workflow may need an artifact repository. It errs on the side of yes.
func (l *Library) MayUseArtifacts() bool {
	for _, s := range l.sets {
		for _, template := range s.named {
			if MayUseArtifacts(template) {
				return true
			}
		}
	}
	return ptr.Deref(l.Spec.ArchiveLogs, false) || callsLateTemplate(nil, l.Spec.Hooks)
}

// MayUseArtifacts is the same for one template, which may be nil.
func MayUseArtifacts(t *spec.Template) bool {
	if t == nil {
		return false
	}
	for step := range t.Calls() {
		if MayUseArtifacts(step.Inline) || callsLateTemplate(step.TemplateRef, step.Hooks) {
			return true
		}
	}
	return len(t.Inputs.Artifacts)+len(t.Outputs.Artifacts) > 0 || t.ArchiveLocation != nil || t.Data != nil
}

func callsLateTemplate(ref *spec.TemplateRef, hooks spec.Hooks) bool {
	for _, hook := range hooks {
		if callsLateTemplate(hook.TemplateRef, nil) {
			return true
		}
	}
	return ref != nil && strings.Contains(ref.Name, "{{")
}

// Keys are artifacts' keys, each as far as it is known before its step starts.
type Keys []string

// Overlap reports whether any of the keys may lie in a folder, or the folder in it.
func (k Keys) Overlap(folder string) bool {
	folder = asFolder(folder)
	return slices.ContainsFunc(k, func(key string) bool { return strings.HasPrefix(folder, key) || strings.HasPrefix(key, folder) })
}

// asFolder ends a key in a slash, so that one lies in another exactly if it starts with it.
func asFolder(key string) string { return strings.TrimSuffix(path.Clean("/"+key), "/") + "/" }

// OwnKeysRead returns the keys that steps may read and that may hold the workflow's name or UID. It is never nil.
func (l *Library) OwnKeysRead(workflow *landfallv1.Workflow, global expression.Scope) Keys {
	artifacts, passed := l.valuesPassed()
	keys, passesName := Keys{}, slices.ContainsFunc(passed, mentionsWorkflow)
	for _, artifact := range artifacts {
		key, _ := expression.SubstituteKnown(artifact.Key(), global)
		own := strings.Contains(key, workflow.Name) || strings.Contains(key, workflow.Uid)
		if known, _, tagged := strings.Cut(key, "{{"); tagged {
			key, own = known[:max(strings.LastIndex(known, "/"), 0)], own || passesName || mentionsWorkflow(key)
		}
		if own {
			keys = append(keys, asFolder(key))
		}
	}
	return keys
}

// mentionsWorkflow reports whether a text's tags refer to the workflow's name or UID.
func mentionsWorkflow(text string) bool {
	return slices.ContainsFunc(expression.TextReferences(text), func(variable []string) bool {
		return isPrefix(variable, "workflow", "name") || isPrefix(variable, "workflow", "uid")
	})
}

// valuesPassed returns the artifacts of every input, argument and data source, and the texts that
// parameters and loop items are made from.
func (l *Library) valuesPassed() (artifacts []spec.Artifact, texts []string) {
	addValues := func(declared spec.Arguments) {
		artifacts = append(artifacts, declared.Artifacts...)
		expression.Walk(declared.Parameters, "", func(_, text string) { texts = append(texts, text) })
	}
	addHooks := func(hooks spec.Hooks) {
		for _, hook := range hooks {
			addValues(hook.Arguments)
		}
	}
	var add func(*spec.Template)
	add = func(t *spec.Template) {
		addValues(t.Inputs)
		if t.Data != nil && t.Data.Source.ArtifactPaths != nil {
			artifacts = append(artifacts, *t.Data.Source.ArtifactPaths)
		}
		for step := range t.Calls() {
			addValues(step.Arguments)
			texts = append(texts, step.WithParam)
			for _, item := range step.WithItems {
				texts = append(texts, string(item))
			}
			if addHooks(step.Hooks); step.Inline != nil {
				add(step.Inline)
			}
		}
	}
	addValues(l.Spec.Arguments)
	addHooks(l.Spec.Hooks)
	for _, s := range l.sets {
		for _, template := range s.named {
			add(template)
		}
	}
	return artifacts, texts
}
