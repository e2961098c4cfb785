package library

import (
	"path"
	"slices"
	"strings"

	"k8s.io/utils/ptr"

	"github.com/landfall-workflows/landfall/pkg/language/expression"
	"github.com/landfall-workflows/landfall/pkg/spec"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
)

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
