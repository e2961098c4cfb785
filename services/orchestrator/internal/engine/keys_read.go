package engine

import (
	"path"
	"slices"
	"strings"

	"github.com/landfall-workflows/landfall/pkg/language/expression"
	"github.com/landfall-workflows/landfall/pkg/spec"
)

// mayReadByKey reports whether any step may look for artifacts in a folder of this workflow's own by their key.
func (r *Run) mayReadByKey(folder string) bool {
	if r.keysRead == nil {
		r.keysRead = new(r.ownKeysRead())
	}
	folder = asFolder(folder)
	return slices.ContainsFunc(*r.keysRead, func(key string) bool { return strings.HasPrefix(folder, key) || strings.HasPrefix(key, folder) })
}

// asFolder ends a key in a slash, so that one lies in another exactly if it starts with it.
func asFolder(key string) string { return strings.TrimSuffix(path.Clean("/"+key), "/") + "/" }

// ownKeysRead returns the keys that steps may read and that may hold the workflow's name or UID, each as far
// as it is known before its step starts.
func (r *Run) ownKeysRead() (keys []string) {
	artifacts, passed := r.plan.valuesPassed()
	passesName := slices.ContainsFunc(passed, mentionsWorkflow)
	for _, artifact := range artifacts {
		key, _ := expression.SubstituteKnown(artifact.Key(), r.globalScope())
		own := strings.Contains(key, r.workflow.Name) || strings.Contains(key, r.workflow.Uid)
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

// valuesPassed returns the artifacts of every input, argument and data source in the program, and the texts
// that parameters and loop items are made from.
func (p *plan) valuesPassed() (artifacts []spec.Artifact, texts []string) {
	addValues := func(values spec.Arguments) {
		artifacts = append(artifacts, values.Artifacts...)
		expression.Walk(values.Parameters, "", func(_, text string) { texts = append(texts, text) })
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
		for _, step := range stepsOf(t) {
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
	addValues(p.spec.Arguments)
	addHooks(p.spec.Hooks)
	for _, l := range p.libraries {
		for _, template := range l.named {
			add(template)
		}
	}
	return artifacts, texts
}
