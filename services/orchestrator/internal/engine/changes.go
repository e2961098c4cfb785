package engine

import (
	"cmp"
	"slices"
	"strconv"
	"time"

	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/landfall-workflows/landfall/pkg/spec"
	orchestratorv1 "github.com/landfall-workflows/landfall/proto/landfall/orchestrator/v1"
	podmanagerv1 "github.com/landfall-workflows/landfall/proto/landfall/podmanager/v1"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/engine/metrics"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/engine/status"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/engine/tickets"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/engine/tree"
)

// Changes is what must be stored in one transaction. Its records belong to the Run, and change with
// its next reconciliation.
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
	// DeferredReleases put off the return of some of those.
	DeferredReleases []tickets.DeferredRelease
	Memos            []Memo
	Samples          []metrics.Sample
	// GeneratedKeys are the keys that Landfall, and not the user, chose for the launches' outputs in its own store.
	GeneratedKeys []string
	LogCopies     []LogCopy
	// Settled are the nodes that have just ended for good, with their hooks.
	Settled []*landfallv1.Node
	// Expired is set if the workflow has outlived its ttlStrategy, and is to be deleted.
	Expired bool
	// Ended is set by the reconciliation in which the workflow ends.
	Ended bool
	// WakeAt is when the run needs to be reconciled even if no event comes. It is zero for never.
	WakeAt time.Time
}

// Memo is a success to remember.
type Memo struct {
	Cache, Key string
	// Outputs is what the answer to a later question about the key must be.
	Outputs string
}

// LogCopy is a log that the collector has put in Landfall's own store, since its executor did not live to
// archive it. It has yet to be copied to the workflow's repository.
type LogCopy struct {
	AttemptID string
	// Log has both locations.
	Log spec.Artifact
	// Pod has the settings that give a pod the step's access to that repository.
	Pod spec.WorkflowSpec
}

func (c *Changes) orderLaunch(l *podmanagerv1.Launch) {
	c.Orders = append(c.Orders, &podmanagerv1.Order{Kind: &podmanagerv1.Order_Launch{Launch: l}})
}

func (c *Changes) orderStop(attempt *landfallv1.Attempt, halt *orchestratorv1.Halt, holdsLock bool) {
	stop := &podmanagerv1.Stop{AttemptId: attempt.Id, Cause: halt.Cause, Message: halt.Message, IfUnclaimed: halt.IfUnclaimed, HoldsLock: holdsLock}
	c.Orders = append(c.Orders, &podmanagerv1.Order{Kind: &podmanagerv1.Order_Stop{Stop: stop}})
}

func (c *Changes) orderRelease(attempt *landfallv1.Attempt, abandoned bool, deletion *podmanagerv1.PodDeletion) {
	release := &podmanagerv1.Release{AttemptId: attempt.Id, Abandoned: abandoned, Deletion: deletion}
	c.Orders = append(c.Orders, &podmanagerv1.Order{Kind: &podmanagerv1.Order_Release{Release: release}})
}

func (c *Changes) orderEndRun(end *podmanagerv1.EndRun) {
	c.Orders = append(c.Orders, &podmanagerv1.Order{Kind: &podmanagerv1.Order_EndRun{EndRun: end}})
}

// lookUp sends a question of a node or, for nil, of the workflow.
func (c *Changes) lookUp(n *tree.Node, question *orchestratorv1.Question) {
	request := &orchestratorv1.LookupRequest{Question: question}
	if n != nil {
		request.NodeId = n.Id
	}
	c.Lookups = append(c.Lookups, request)
}

// queue has a new ticket join the queues of its locks, if it has any. A Grant follows when they are free.
func (c *Changes) queue(ticket *orchestratorv1.Ticket) {
	if !ticket.Granted {
		c.Tickets = append(c.Tickets, ticket)
	}
}

// returnTicket frees the locks of a holder that has ended, or its place in their queues.
func (c *Changes) returnTicket(ticket **orchestratorv1.Ticket) {
	if len((*ticket).GetLocks()) > 0 {
		c.Returned = append(c.Returned, (*ticket).Number)
	}
	*ticket = nil
}

// endWorkflow gives a run its final phase.
func (c *Changes) endWorkflow(run *orchestratorv1.RunRecord, how status.Outcome, at *timestamppb.Timestamp) {
	w := run.Workflow
	w.Phase, w.Cause, w.Message, w.FinishedAt, w.Wait = how.Phase, how.Cause, status.Shorten(how.Message), at, nil
	w.StartedAt, run.LookupList, c.Ended = cmp.Or(w.StartedAt, at), nil, true
	c.returnTicket(&run.Ticket)
}

// finish gives each changed record the run's next revision, keeps the labels by which Argo's users select
// workflows, and puts the run's UID and namespace in the orders and lookups.
func (c *Changes) finish(run *orchestratorv1.RunRecord) {
	w := run.Workflow
	for _, record := range c.Nodes {
		w.Revision++
		record.Revision = w.Revision
	}
	w.Revision++
	if w.Labels == nil {
		w.Labels = map[string]string{}
	}
	w.Labels[spec.LabelPhase], w.Labels[spec.LabelCompleted] = status.Name(w.Phase), strconv.FormatBool(Ended(w.Phase))
	for _, order := range c.Orders {
		order.RunUid, order.Namespace = w.Uid, w.Namespace
	}
	for _, request := range c.Lookups {
		request.RunUid, request.Namespace = w.Uid, w.Namespace
	}
	c.Run = run
}

// Abandon ends an open run that cannot be loaded, or whose reconciliation has panicked. It goes by the stored
// records alone, with no template and no link between nodes, and waits for no attempt.
// Its locks stay held until its attempts have ended.
func Abandon(run *orchestratorv1.RunRecord, nodes []*orchestratorv1.NodeRecord, now time.Time, message string) Changes {
	return AbandonFor(landfallv1.Cause_CAUSE_INTERNAL, run, nodes, now, message)
}

// AbandonFor is [Abandon] with another cause.
func AbandonFor(cause landfallv1.Cause, run *orchestratorv1.RunRecord, nodes []*orchestratorv1.NodeRecord, now time.Time, message string) Changes {
	how, at := status.Because(cause, status.Shorten(message)), timestamppb.New(now)
	nodes = slices.DeleteFunc(nodes, func(stored *orchestratorv1.NodeRecord) bool { return stored.Settled || stored.Node == nil })
	slices.SortFunc(nodes, func(a, b *orchestratorv1.NodeRecord) int { return cmp.Compare(a.Node.Sequence, b.Node.Sequence) })
	c := Changes{Nodes: nodes, DeferredReleases: tickets.DeferredReleases(run, nodes)}
	for _, stored := range nodes {
		n := tree.Node{Node: stored.Node, Record: stored}
		if attempt := n.OpenAttempt(); attempt != nil {
			c.orderStop(attempt, &orchestratorv1.Halt{Cause: how.Cause, Message: how.Message}, len(c.DeferredReleases) > 0)
			c.orderRelease(attempt, attempt.ClaimedAt == nil, nil)
			attempt.FinishedAt, attempt.Cause, attempt.Message = at, how.Cause, how.Message
		}
		if !n.Ended() {
			n.Close(how, at)
		}
		c.returnTicket(&stored.Ticket)
		c.Settled = append(c.Settled, n.Node)
	}
	c.endWorkflow(run, how, at)
	c.orderEndRun(&podmanagerv1.EndRun{Retries: run.Workflow.Retries})
	run.Workflow.Progress = cmp.Or(run.Workflow.Progress, &landfallv1.Progress{})
	c.finish(run)
	return c
}
