package engine

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/landfall-workflows/landfall/pkg/language/expression"
	"github.com/landfall-workflows/landfall/pkg/spec"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
)

// hookSite is a step's call, or the workflow, with the hooks that it declares.
type hookSite struct {
	owner    *node // nil for the workflow
	name     string
	declared spec.Hooks
	onExit   string
	// scope is what the hooks see, with a status in place of the owner's own unless that is unspecified.
	scope func(status landfallv1.Phase) expression.Scope
}

func (r *Run) workflowHooks() hookSite {
	return hookSite{name: r.workflow.Name, declared: r.plan.spec.Hooks, onExit: r.plan.spec.OnExit, scope: func(status landfallv1.Phase) expression.Scope {
		return workflowScope{run: r, status: status}.global()
	}}
}

// stepHooks is empty for a node that is no step, or was skipped.
func (r *Run) stepHooks(n *node) hookSite {
	if !n.isCall() || n.Type == skippedNode {
		return hookSite{owner: n}
	}
	step := r.stepOf(n)
	return hookSite{n, n.Name, step.Hooks, step.OnExit, func(status landfallv1.Phase) expression.Scope { return r.hookScope(n, status) }}
}

func (r *Run) hookNodes(site hookSite) map[string]*node {
	if site.owner == nil {
		return r.hooks
	}
	return site.owner.hooks
}

// fireHooks starts each hook but the exit hook, once, when its expression holds. Until the owner has
// ended, an expression that fails may only lack outputs, and counts as false.
func (r *Run) fireHooks(site hookSite, status landfallv1.Phase, ended bool) (unanswered error) {
	if len(site.declared) == 0 {
		return nil
	}
	for _, name := range slices.Sorted(maps.Keys(site.declared)) {
		at := site.place(name, ".hooks."+name)
		if name == spec.ExitHook || r.hookNodes(site)[name] != nil || r.haltOfWork(at.inHandler) != nil {
			continue
		}
		hook, scope := site.declared[name], site.scope(status)
		if holds, err := hookHolds(hook, scope); holds || (err != nil && ended) {
			unanswered = cmp.Or(r.callHook(at, hook, scope, err), unanswered)
		}
	}
	return unanswered
}

// finishHooks runs the hooks of an owner that has ended, the exit hook last, and reports whether
// they have all ended.
func (r *Run) finishHooks(site hookSite) bool {
	var unanswered error
	if site.owner == nil || site.owner.ran() {
		// So that a hook on Running fires even for a step that was never seen to run.
		unanswered = r.fireHooks(site, running, false)
	}
	if cmp.Or(r.fireHooks(site, ownStatus, true), unanswered) != nil || !allSettled(r.hookNodes(site)) {
		return false
	}
	hook, found := site.hook(spec.ExitHook)
	if !found || r.hookNodes(site)[spec.ExitHook] != nil || r.record.HandlerHalt != nil {
		return true
	}
	at, scope := site.place(spec.ExitHook, ".onExit"), site.scope(ownStatus)
	at.inHandler = true
	if holds, err := hookHolds(hook, scope); (holds || err != nil) && r.callHook(at, hook, scope, err) != nil {
		return false
	}
	return allSettled(r.hookNodes(site))
}

// ran reports whether a node's body, or for a Pod node its command, ever started.
func (n *node) ran() bool {
	if n.runsPod() {
		return n.lastAttempt().GetClaimedAt() != nil
	}
	return n.record.Begun
}

// hook gives the two ways of writing an exit hook one form.
func (site hookSite) hook(name string) (spec.Hook, bool) {
	if name == spec.ExitHook && site.onExit != "" {
		return spec.Hook{Template: site.onExit}, true
	}
	hook, found := site.declared[name]
	return hook, found
}

func (site hookSite) place(hook, suffix string) placement {
	at := placement{name: site.name + suffix, parent: site.owner, hook: hook}
	if site.owner != nil {
		at.boundary, at.inHandler = site.owner.boundary, site.owner.record.InHandler
	}
	return at
}

func allSettled(hooks map[string]*node) bool {
	for _, hook := range hooks {
		if !hook.record.Settled {
			return false
		}
	}
	return true
}

// callHook runs a hook, or shows why its expression failed.
func (r *Run) callHook(at placement, hook spec.Hook, scope expression.Scope, failure error) error {
	c := r.hookInvocation(at.parent, at.hook, hook, scope)
	if failure != nil {
		r.forgo(at, c, invalid(fmt.Errorf("hooks.%s.expression: %w", at.hook, failure)))
		return nil
	}
	return r.call(at, c)
}

// hookInvocation also gives the workflow's arguments to its own hooks, and to a step's exit hook that
// has none. A step's hook runs even if the step did not give what it is to be passed.
func (r *Run) hookInvocation(owner *node, name string, hook spec.Hook, scope expression.Scope) invocation {
	c := invocation{template: hook.Template, ref: hook.TemplateRef, arguments: hook.Arguments, scope: scope}
	if owner == nil {
		c.given = r.workflowArguments()
		return c
	}
	if name == spec.ExitHook && len(hook.Arguments.Parameters)+len(hook.Arguments.Artifacts) == 0 {
		c.given, c.guarded = r.workflowArguments(), true
	}
	c.lenient = withStep(scope, owner, expression.OrEmpty{Scope: r.nodeVars(owner)})
	return c
}

func hookHolds(hook spec.Hook, scope expression.Scope) (bool, error) {
	if hook.Expression == "" {
		return true, nil
	}
	source, err := expression.Substitute(hook.Expression, scope)
	if err != nil {
		return false, err
	}
	return expression.EvalBool(source, scope)
}
