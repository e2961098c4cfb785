// Package engine decides what a workflow does next. It is pure: given a run's state, some events and the
// time, it returns the changes to store and the orders to send. It has no clock, network or SQL.
//
// A run is a tree of nodes. The nodes inside one are its members and its hooks, and the nearest Steps or
// DAG node around it is its boundary. A Retry node's members are tries; a Pod node has attempts. A node
// has settled when it and its hooks have ended.
//
// # Reconciliation
//
// One call of [Run.Apply] is a reconciliation. An event only records a fact, and wakes the node that it
// concerns. Each woken node is then advanced: the function for its type looks at it as it stands and does
// whatever is due, so calling that again is harmless. A node that settles wakes its parent. Work therefore
// follows the change, not the size of the run.
//
// Everything that matters is in the records. The rest of a Run is an index over them, so one that is
// restored from its records behaves as the original would have.
//
// # The life of a step
//
//  1. Its Steps or DAG node reaches it (steps.go, dag.go), and there is room for it (limits.go).
//  2. Its template is found, its inputs are bound, and its node is added (call.go).
//  3. It gets its locks (locks.go) and looks for a memoized result (memoize.go), and for one in a journal (journal.go).
//  4. It runs its body: an attempt is launched (pod.go), or it has steps or tries of its own (retry.go),
//     or it waits (suspend.go).
//  5. The collector's snapshot ends the attempt (pod.go), and the node ends with its outputs (advance.go).
//  6. Its hooks run (hooks.go). Then it settles, and what follows it may go on.
//
// Until a node has ended, it says what it waits for. A halt (halt.go) ends work early, for a shutdown, a
// deadline or a limit. A manual retry (manual_retry.go) opens an ended run again. The workflow around the
// nodes is advanced in workflow.go. A run that is only planned (plan.go) takes the same path, with a
// [Planner] in place of steps 3 to 5.
//
// # Stored names
//
// Some fields of the records keep the names under which they were released:
//
//	Cleared    the node has its locks, and found no memoized result
//	Passed     it is a daemon that has been ready, so what follows it may go on
//	Closing    it is a boundary that only waits for its daemons to stop
//	Dismissed  its pod was stopped because it is a daemon that is no longer needed
//	Inherited  it reuses a result of the workflow that was resubmitted
//
// # The packages below
//
// This package only advances nodes. What it needs to know, it asks of packages that know nothing of a Run:
//
//	status       phases and outcomes
//	lookup       questions to the outside, and their answers
//	values       parameters, artifacts, outputs and `when`, in a scope
//	loop         a loop's items, and their outputs
//	dag          a DAG's graph, and `depends`
//	library      the templates that a run may call
//	tree         the nodes, with their indexes, timers and queues
//	outcome      how a group, a DAG or a workflow ends
//	variables    the scope of each place in a run
//	call         the template and the inputs of a call
//	retry        whether and when a step is tried again
//	prepare      what a workflow needs before its first node
//	fingerprint  what makes two runs of a step the same work
//	launch       the pod, tasks and deadlines of an attempt
//	tickets      requests for locks, and what runs under them
//	metrics      samples of custom metrics
//	cleanup      what is deleted afterwards
//	retryplan    what a manual retry runs again
//	reuse        what a memoized resubmission or a resumed run takes over
//
// Each imports only those listed before it.
package engine
