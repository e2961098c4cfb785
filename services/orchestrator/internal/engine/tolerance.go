package engine

// noteTolerance records, in a node that has just ended badly, what lets a reader tell the failures that
// count against the workflow from those that were put up with.
func (r *Run) noteTolerance(n *node) {
	if !bad(n.Phase) {
		return
	}
	// A halt fails the workflow, whatever the continueOn of the steps that it ends.
	halt := r.haltOf(n)
	if (n.isCall() || n.Type == taskGroupNode) && (halt == nil || halt.Cause != n.Cause) {
		n.Tolerated = !r.fails(n)
	}
	if n.Type == dagNode && len(n.members) > 0 {
		n.HandledIds = handledFailures(n, r.outline(n).graph())
	}
}

// handledFailures returns the IDs of the tasks that ended badly, but that the DAG's outcome does not come from.
func handledFailures(dag *node, g *graph) (ids []string) {
	decides := map[*node]bool{}
	for _, task := range decisiveTasks(dag, g) {
		decides[task] = true
	}
	for _, task := range dag.members {
		if bad(task.Phase) && !decides[task] {
			ids = append(ids, task.Id)
		}
	}
	return ids
}
