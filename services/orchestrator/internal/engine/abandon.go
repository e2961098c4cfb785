package engine

import (
	"cmp"
	"slices"
	"time"

	"google.golang.org/protobuf/types/known/timestamppb"

	orchestratorv1 "github.com/landfall-workflows/landfall/proto/landfall/orchestrator/v1"
	podmanagerv1 "github.com/landfall-workflows/landfall/proto/landfall/podmanager/v1"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
)

// Abandon ends an open run that cannot be loaded, or whose turn has panicked. It goes by the stored
// records alone, with no template and no link between nodes, and waits for no attempt. Its locks do.
func Abandon(record *orchestratorv1.RunRecord, nodes []*orchestratorv1.NodeRecord, now time.Time, message string) Changes {
	r := &Run{record: record, workflow: record.Workflow, turn: turn{now: now}}
	r.progress = progress{r.workflow.Progress.GetDone(), r.workflow.Progress.GetTotal()}
	how := because(landfallv1.Cause_CAUSE_INTERNAL, message)
	nodes = slices.DeleteFunc(nodes, func(stored *orchestratorv1.NodeRecord) bool { return stored.Settled || stored.Node == nil })
	slices.SortFunc(nodes, func(a, b *orchestratorv1.NodeRecord) int { return cmp.Compare(a.Node.Sequence, b.Node.Sequence) })
	r.changes.Holds = Holds(record, nodes)
	for _, stored := range nodes {
		n := &node{Node: stored.Node, record: stored}
		if attempt := n.openAttempt(); attempt != nil {
			r.orderStop(n, &orchestratorv1.Halt{Cause: how.cause, Message: how.shortMessage()}, len(r.changes.Holds) > 0)
			r.orderRelease(attempt, nil)
			attempt.FinishedAt, attempt.Cause, attempt.Message = timestamppb.New(now), how.cause, how.shortMessage()
		}
		if !n.ended() {
			n.close(how, r.stamp())
		}
		r.returnTicket(&stored.Ticket)
		r.dirty, r.changes.Settled = append(r.dirty, n), append(r.changes.Settled, n.Node)
	}
	r.closeWorkflow(how)
	r.order(&podmanagerv1.Order{Kind: &podmanagerv1.Order_EndRun{EndRun: &podmanagerv1.EndRun{Retries: r.workflow.Retries}}})
	return r.collectChanges(time.Time{})
}
