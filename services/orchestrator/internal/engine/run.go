// Package engine decides what a workflow does next. It is pure: given a run's state, an event and
// the time, it returns the changes to store and the orders to send. It has no clock, network or SQL.
//
// A run is a tree of nodes. Each type of node has one function that advances it: the function looks
// at the node as it stands and does whatever is due, so calling it again is harmless. An event only
// records a fact and wakes the node that it concerns; a node that settles wakes its parent. Work
// therefore follows the change, not the size of the run.
//
// A node is created with its inputs bound, passes its gates, runs its body, ends, runs its hooks,
// and settles. Until it has ended it says what it waits for. What it needs from outside, it asks for:
// the work that asked stops, and is done again when the answer comes as an event.
//
// Everything that matters is in the records. The rest of a Run is an index over them, kept by
// account alone, so a Run that is restored from its records behaves as the original would have.
package engine

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/landfall-workflows/landfall/pkg/api/largevalue"
	"github.com/landfall-workflows/landfall/pkg/language/definition"
	orchestratorv1 "github.com/landfall-workflows/landfall/proto/landfall/orchestrator/v1"
	podmanagerv1 "github.com/landfall-workflows/landfall/proto/landfall/podmanager/v1"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/repository"
)

// Settings are the part of the configuration that shapes a run.
type Settings struct {
	Repository repository.Repository
	// Parallelism and NamespaceParallelism limit how many workflows run at once, unless they are 0.
	Parallelism, NamespaceParallelism int32
}

// Run is the state of one workflow. It is not safe for concurrent use.
type Run struct {
	// Evaluator is for the next turn. With none, expressions run in this process and have no time limit.
	Evaluator Evaluator

	record   *orchestratorv1.RunRecord
	workflow *landfallv1.Workflow
	plan     *plan
	settings Settings

	index
	turn
}

// index is all that follows from the node records.
type index struct {
	nodes    map[string]*node
	root     *node
	hooks    map[string]*node
	attempts map[string]*node // by the ID of the node's open attempt
	// busyPods counts the open attempts, less those of daemons that are up.
	busyPods int
	progress progress
	held     waitingLine
	timers   timers
	// keysRead is nil until a memoized resubmission needs it.
	keysRead *[]string
	// largeValues are the nodes', once each, and ownBytes is the size of their other values.
	largeValues    largevalue.Set
	ownBytes       int
	unclaimedBytes int64
}

func newIndex() index {
	return index{nodes: map[string]*node{}, hooks: map[string]*node{}, attempts: map[string]*node{}}
}

// turn is the state of one call of Apply.
type turn struct {
	now        time.Time
	lastStamp  *timestamppb.Timestamp
	created    int // nodes
	addedBytes int // of values
	woken      []*node
	dirty      []*node
	changed    bool
	changes    Changes
	// lastEnding is when the attempt ended that this turn last heard the end of.
	lastEnding *timestamppb.Timestamp
}

// Changes is what must be stored in one transaction. Its records belong to the Run, and change with
// its next turn.
type Changes struct {
	// Run is nil if nothing has changed.
	Run   *orchestratorv1.RunRecord
	Nodes []*orchestratorv1.NodeRecord
	// Removed are the nodes to delete, before Nodes are stored.
	Removed []*landfallv1.Node
	Orders  []*podmanagerv1.Order
	Lookups []*orchestratorv1.LookupRequest
	// Tickets join their queues, and then those with the numbers in Returned leave them.
	Tickets  []*orchestratorv1.Ticket
	Returned []int64
	// Holds put off the return of some of those.
	Holds   []Hold
	Memos   []Memo
	Samples []Sample
	// UnnamedKeys are those of the launches' outputs in Landfall's own store that the user did not choose.
	UnnamedKeys []string
	LogCopies   []LogCopy
	// Settled are the nodes with which this turn has finished for good.
	Settled []*landfallv1.Node
	// Expired is set if the workflow has outlived its ttlStrategy, and is to be deleted.
	Expired bool
	// Ended is set by the turn in which the workflow ends.
	Ended bool
	// WakeAt is when the run needs its next turn even if no event comes. It is zero for never.
	WakeAt time.Time
}

// Event is something that has happened to a run.
type Event interface {
	apply(r *Run)
}

// New returns a run with no nodes, for a program that package lint has accepted.
func New(p *definition.Resolved, record *orchestratorv1.RunRecord, settings Settings) *Run {
	return &Run{record: record, workflow: record.GetWorkflow(), plan: newPlan(p), settings: settings, index: newIndex()}
}

// Record returns the run's record, which belongs to the Run.
func (r *Run) Record() *orchestratorv1.RunRecord { return r.record }

// Restore brings the run up to date with stored records: all of them, or those newer than its revision.
func (r *Run) Restore(record *orchestratorv1.RunRecord, nodes []*orchestratorv1.NodeRecord) {
	r.record, r.workflow = record, record.GetWorkflow()
	r.plan.learn(record.LateTemplates)
	// Parents come before their children, and siblings in the order of their creation.
	slices.SortFunc(nodes, func(a, b *orchestratorv1.NodeRecord) int {
		return cmp.Compare(a.GetNode().GetSequence(), b.GetNode().GetSequence())
	})
	for _, stored := range nodes {
		n, known := r.nodes[stored.GetNode().GetId()]
		if !known {
			n = r.attach(stored)
		}
		n.Node, n.record = stored.GetNode(), stored
		r.largeValues.Hold(largevalue.Of(n.Node))
		r.account(n)
	}
}

// Apply takes one turn: it applies the events, which may be none, and does all that is due.
func (r *Run) Apply(now time.Time, events ...Event) Changes {
	r.turn = turn{now: now}
	if expiry := r.expiry(); len(events) == 0 && !expiry.IsZero() && !now.Before(expiry) {
		return Changes{Expired: true}
	}
	r.obeyManifest()
	r.enforceDeadline()
	if !Ended(r.workflow.Phase) {
		r.enforceSize(false)
	}
	for _, event := range events {
		event.apply(r)
	}
	r.fireTimers()
	for more := true; more; more = len(r.woken) > 0 || r.wakeHeld() {
		r.advanceWoken()
		r.advanceWorkflow()
	}
	return r.collectChanges(r.nextWake())
}

// Postpone stands in for a first turn whose expressions are slow, so that the run is stored without waiting for them.
func (r *Run) Postpone(now time.Time) Changes {
	r.turn = turn{now: now}
	r.obeyManifest()
	r.waitAsWorkflow(&landfallv1.Wait{
		Reason: landfallv1.WaitReason_WAIT_REASON_LOOKUP, Message: "its first expressions are being evaluated", Next: "it starts when they have been",
	})
	return r.collectChanges(now)
}

func (r *Run) wake(n *node) {
	if n != nil && !n.woken {
		n.woken = true
		r.woken = append(r.woken, n)
	}
}

func (r *Run) advanceWoken() {
	for len(r.woken) > 0 {
		n := r.woken[0]
		r.woken, n.woken = r.woken[1:], false
		r.advance(n)
	}
}

// touch must follow every change to a node's record. Nil stands for the workflow.
func (r *Run) touch(n *node) {
	r.changed = true
	if n == nil {
		return
	}
	if !n.dirty {
		n.dirty = true
		r.dirty = append(r.dirty, n)
	}
	r.account(n)
}

func (r *Run) order(order *podmanagerv1.Order) {
	order.RunUid, order.Namespace = r.workflow.Uid, r.workflow.Namespace
	r.changes.Orders = append(r.changes.Orders, order)
	r.changed = true
}

func (r *Run) collectChanges(wakeAt time.Time) Changes {
	changes := r.changes
	changes.WakeAt = wakeAt
	if !r.changed {
		return changes
	}
	for _, n := range r.dirty {
		r.workflow.Revision++
		n.record.Revision, n.dirty = r.workflow.Revision, false
		r.largeValues.Hold(largevalue.Of(n.Node))
		changes.Nodes = append(changes.Nodes, n.record)
	}
	r.workflow.Revision++
	r.workflow.Progress = &landfallv1.Progress{Done: r.progress.done, Total: r.progress.total}
	r.labelPhase()
	changes.Run = r.record
	return changes
}

// stamp is shared by all that a turn records, so it must not be changed.
func (r *Run) stamp() *timestamppb.Timestamp {
	if r.lastStamp == nil || !r.lastStamp.AsTime().Equal(r.now) {
		r.lastStamp = timestamppb.New(r.now)
	}
	return r.lastStamp
}

// inOrder returns all nodes, in the order of their creation.
func (r *Run) inOrder() []*node { return slices.SortedFunc(maps.Values(r.nodes), bySequence) }
