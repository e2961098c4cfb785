package engine

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/landfall-workflows/landfall/pkg/language/expression"
	"github.com/landfall-workflows/landfall/pkg/spec"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/engine/status"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/engine/tree"
)

// fireHooks starts each hook but the exit hook, once, when its expression holds. The phase, unless it is
// unspecified, stands in for the owner's. Until the owner has ended, an expression that fails may only lack
// outputs, and counts as false. The only error is lookup.ErrPending.
func (r *Run) fireHooks(hooks tree.Hooks, phase landfallv1.Phase, ended bool) (pending error) {
	if len(hooks.Declared) == 0 {
		return nil
	}
	for _, name := range slices.Sorted(maps.Keys(hooks.Declared)) {
		if name != spec.ExitHook {
			pending = cmp.Or(r.fireHook(hooks, name, phase, ended), pending)
		}
	}
	return pending
}

// finishHooks runs the hooks of an owner that has ended, the exit hook last, and reports whether
// they have all ended.
func (r *Run) finishHooks(hooks tree.Hooks) bool {
	var pending error
	if hooks.Owner == nil || hooks.Owner.Ran() {
		// So that a hook on Running fires even for a step that was never seen to run.
		pending = r.fireHooks(hooks, status.Running, false)
	}
	if cmp.Or(r.fireHooks(hooks, status.Unspecified, true), pending) != nil || !hooks.Settled() {
		return false
	}
	return r.fireHook(hooks, spec.ExitHook, status.Unspecified, true) == nil && hooks.Settled()
}

// fireHook starts one hook if it is due, or adds a node that shows why its expression failed.
func (r *Run) fireHook(hooks tree.Hooks, name string, phase landfallv1.Phase, ended bool) error {
	hook, declared := hooks.Get(name)
	if !declared || hooks.Nodes()[name] != nil {
		return nil
	}
	at := hooks.Position(name)
	if r.haltOf(at.InHandler) != nil {
		return nil
	}
	scope := r.scopes.Hooks(hooks.Owner, phase)
	switch holds, err := hookHolds(hook, scope); {
	case err != nil && ended:
		r.skip(at, r.calls.Hook(hooks.Owner, name, hook, scope), status.Invalid(fmt.Errorf("hooks.%s.expression: %w", name, err)))
	case holds:
		return r.call(at, r.calls.Hook(hooks.Owner, name, hook, scope))
	}
	return nil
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
