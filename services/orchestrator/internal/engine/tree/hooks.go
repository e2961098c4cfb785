package tree

import "github.com/landfall-workflows/landfall/pkg/spec"

// Hooks are those of a step's call, or of the workflow.
type Hooks struct {
	// Owner is nil for the workflow.
	Owner *Node
	// Declared may include the exit hook.
	Declared spec.Hooks
	onExit   string
	tree     *Tree
}

// Hooks returns those of a node or, for nil, of the workflow. A node that is no call, or was skipped, declares none.
func (t *Tree) Hooks(owner *Node) Hooks {
	switch {
	case owner == nil:
		return Hooks{nil, t.Library.Spec.Hooks, t.Library.Spec.OnExit, t}
	case !owner.IsCall() || owner.Type == Skipped:
		return Hooks{Owner: owner, tree: t}
	}
	step := owner.Step()
	return Hooks{owner, step.Hooks, step.OnExit, t}
}

// Empty reports whether no hook is declared.
func (h Hooks) Empty() bool { return len(h.Declared) == 0 && h.onExit == "" }

// Get gives the two ways of writing an exit hook one form.
func (h Hooks) Get(name string) (spec.Hook, bool) {
	if name == spec.ExitHook && h.onExit != "" {
		return spec.Hook{Template: h.onExit}, true
	}
	hook, found := h.Declared[name]
	return hook, found
}

// Nodes returns the hooks that have started, by name.
func (h Hooks) Nodes() map[string]*Node {
	if h.Owner == nil {
		return h.tree.hooks
	}
	return h.Owner.Hooks
}

// Settled reports whether all that have started have settled.
func (h Hooks) Settled() bool {
	for _, hook := range h.Nodes() {
		if !hook.Record.Settled {
			return false
		}
	}
	return true
}

// Place returns where a hook's node goes.
func (h Hooks) Place(name string) Placement {
	at := Placement{Name: h.tree.workflow, Parent: h.Owner, Hook: name}
	if h.Owner != nil {
		at.Name, at.Boundary, at.InHandler = h.Owner.Name, h.Owner.Boundary, h.Owner.Record.InHandler
	}
	if name == spec.ExitHook {
		at.Name, at.InHandler = at.Name+".onExit", true
	} else {
		at.Name += ".hooks." + name
	}
	return at
}
