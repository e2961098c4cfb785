package simulation

import (
	"cmp"
	"slices"
	"time"

	"github.com/landfall-workflows/landfall/pkg/language/definition"
	"github.com/landfall-workflows/landfall/pkg/spec"
	orchestratorv1 "github.com/landfall-workflows/landfall/proto/landfall/orchestrator/v1"
	podmanagerv1 "github.com/landfall-workflows/landfall/proto/landfall/podmanager/v1"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/engine"
)

// The records that these methods return belong to the Run, and change as it goes on.

// Now is the time on the virtual clock.
func (r *Run) Now() time.Time { return r.now }

// WakeAt is when the engine's next timer fires. It is zero for never.
func (r *Run) WakeAt() time.Time { return r.wakeAt }

// Definition is the workflow as it was admitted.
func (r *Run) Definition() *definition.Resolved { return r.definition }

// Workflow is the run's summary.
func (r *Run) Workflow() *landfallv1.Workflow { return r.engine.Record().Workflow }

// Ended reports whether the workflow has its final phase.
func (r *Run) Ended() bool { return engine.Ended(r.Workflow().Phase) }

// Outputs are what steps have published under a globalName.
func (r *Run) Outputs() *landfallv1.Values { return r.engine.Record().Outputs }

// Nodes are in the order of their creation.
func (r *Run) Nodes() []*orchestratorv1.NodeRecord { return r.nodes }

// Node returns nil for an unknown ID.
func (r *Run) Node(id string) *orchestratorv1.NodeRecord { return r.byID[id] }

// NodeOf returns the node for which an attempt was launched.
func (r *Run) NodeOf(attemptID string) *orchestratorv1.NodeRecord { return r.byAttempt[attemptID] }

// Template returns a node's template, with its tags still in it, or nil if it has none.
func (r *Run) Template(nodeID string) *spec.Template { return r.engine.Template(nodeID) }

// Orders returns those that were sent since the last call. A launch that has had no update is repeated after a minute.
func (r *Run) Orders() (orders []*podmanagerv1.Order) {
	orders, r.orders = r.orders, nil
	return orders
}

// Suspended returns the suspend steps that have begun to wait since the last call.
func (r *Run) Suspended() (nodes []*orchestratorv1.NodeRecord) {
	nodes, r.suspended = r.suspended, nil
	return nodes
}

// Span orders what happens at one instant: it has the numbers of the reconciliations in which a node began its
// work and ended it, or 0. A daemon's work ends when it is ready.
type Span struct{ Began, Ended int }

// Span returns that of a node.
func (r *Run) Span(nodeID string) Span { return r.spans[nodeID] }

func (r *Run) index(changed []*orchestratorv1.NodeRecord) {
	known := len(r.nodes)
	r.reconciliations++
	for _, record := range changed {
		n := record.Node
		if r.byID[n.Id] == nil {
			r.byID[n.Id], r.nodes = record, append(r.nodes, record)
		}
		for _, attempt := range n.Attempts {
			r.byAttempt[attempt.Id] = record
		}
		span := r.spans[n.Id]
		if span.Began == 0 && (len(n.Attempts) > 0 || n.Phase != landfallv1.Phase_PHASE_PENDING) {
			span.Began = r.reconciliations
			if n.Type == landfallv1.NodeType_NODE_TYPE_SUSPEND && n.Phase == landfallv1.Phase_PHASE_RUNNING {
				r.suspended = append(r.suspended, record)
			}
		}
		if span.Ended == 0 && (engine.Ended(n.Phase) || record.Passed) {
			span.Ended = r.reconciliations
		}
		r.spans[n.Id] = span
	}
	slices.SortFunc(r.nodes[known:], func(a, b *orchestratorv1.NodeRecord) int { return cmp.Compare(a.Node.Sequence, b.Node.Sequence) })
}
