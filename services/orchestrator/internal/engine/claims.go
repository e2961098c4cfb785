package engine

import (
	"maps"
	"slices"

	"github.com/landfall-workflows/landfall/pkg/spec"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/engine/launch"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/engine/lookup"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/engine/tree"
)

// MayStillMountClaim reports whether anything that has yet to end, or to start, may mount a volume claim.
func (r *Run) MayStillMountClaim() bool {
	search := newClaimSearch(r, false)
	if Ended(r.workflow.Phase) {
		return false
	}
	if r.tree.Root == nil || search.inHooks(nil, r.spec.Hooks, r.spec.OnExit) {
		return true
	}
	return slices.ContainsFunc(r.tree.Unsettled(), func(n *tree.Node) bool {
		if n.IsCall() && search.inHooks(n.Boundary.TemplateSource, n.Step().Hooks, n.Step().OnExit) {
			return true
		}
		if !n.IsBoundary() {
			return n.Template() != nil && search.inTemplate(n.TemplateSource, n.Template())
		}
		for name, step := range n.IndexedTemplate().Steps {
			if !isDone(n.Steps.ByName[name]) && search.inStep(n.TemplateSource, step) {
				return true
			}
		}
		return false
	})
}

// hookMayMountClaim reports whether a hook may mount a volume claim before some step has ended.
func (r *Run) hookMayMountClaim() bool {
	if r.hookClaims == nil {
		search, hooks := newClaimSearch(r, true), maps.Clone(r.spec.Hooks)
		delete(hooks, spec.ExitHook)
		r.hookClaims = new(search.inHooks(nil, hooks, "") || search.inTemplate(r.tree.Root.TemplateSource, r.tree.Root.Template()))
	}
	return *r.hookClaims
}

// isDone reports whether all of a step's nodes exist and have settled.
func isDone(step *tree.StepNodes) bool {
	switch {
	case step == nil:
		return false
	case step.Node != nil:
		return step.Node.Record.Settled
	}
	return step.Items[len(step.Items)-1].Parent.Record.Settled
}

// claimSearch follows calls through a run's templates. One that it cannot follow counts as a find.
type claimSearch struct {
	run  *Run
	seen map[*spec.Template]bool
	// hooks is nil unless only the pods of hooks count. It is then the search for what is inside those.
	hooks *claimSearch
}

func newClaimSearch(r *Run, onlyHooks bool) claimSearch {
	s := claimSearch{run: r, seen: map[*spec.Template]bool{}}
	if onlyHooks {
		s.hooks = new(newClaimSearch(r, false))
	}
	return s
}

func (s claimSearch) inTemplate(source *landfallv1.TemplateRevision, template *spec.Template) bool {
	if s.seen[template] {
		return false
	}
	if s.seen[template] = true; template.Body().InPod() {
		return s.hooks == nil && launch.MayMountClaim(s.run.spec, template)
	}
	return slices.ContainsFunc(slices.Collect(template.Calls()), func(step *spec.Step) bool { return s.inStep(source, step) })
}

func (s claimSearch) inStep(source *landfallv1.TemplateRevision, step *spec.Step) bool {
	if s.inHooks(source, step.Hooks, step.OnExit) {
		return true
	}
	if step.Inline != nil {
		return s.inTemplate(source, step.Inline)
	}
	return s.inCall(source, step.Template, step.TemplateRef)
}

func (s claimSearch) inHooks(source *landfallv1.TemplateRevision, hooks spec.Hooks, onExit string) bool {
	if s.hooks != nil {
		s = *s.hooks
	}
	return onExit != "" && s.inCall(source, onExit, nil) ||
		slices.ContainsFunc(slices.Collect(maps.Values(hooks)), func(hook spec.Hook) bool { return s.inCall(source, hook.Template, hook.TemplateRef) })
}

func (s claimSearch) inCall(source *landfallv1.TemplateRevision, name string, ref *spec.TemplateRef) bool {
	library := s.run.tree.Library
	if ref != nil {
		var err error
		if source, err = library.Source(ref.Name, ref.ClusterScope, lookup.None); err != nil {
			return true
		}
		name = ref.Template
	}
	template, err := library.Find(source, name)
	return err != nil || s.inTemplate(source, template)
}
