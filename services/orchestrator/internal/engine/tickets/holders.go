package tickets

import (
	"slices"

	"k8s.io/utils/ptr"

	orchestratorv1 "github.com/landfall-workflows/landfall/proto/landfall/orchestrator/v1"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/engine/tree"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/locks"
)

// Hold keeps a ticket's locks held, after its holder has gone, until an attempt has ended.
type Hold struct {
	Ticket    int64
	AttemptID string
}

// Holds returns, for a run that goes without waiting for its attempts, each ticket with each open
// attempt that runs under it. It needs the unsettled nodes alone, and none of the run's templates.
func Holds(run *orchestratorv1.RunRecord, nodes []*orchestratorv1.NodeRecord) (holds []Hold) {
	byID := make(map[string]*orchestratorv1.NodeRecord, len(nodes))
	for _, n := range nodes {
		byID[n.GetNode().GetId()] = n
	}
	for _, n := range nodes {
		attempts := n.GetNode().GetAttempts()
		if len(attempts) == 0 || attempts[len(attempts)-1].FinishedAt != nil {
			continue
		}
		under := func(ticket *orchestratorv1.Ticket) {
			if ticket.GetGranted() && len(ticket.Locks) > 0 {
				holds = append(holds, Hold{ticket.Number, attempts[len(attempts)-1].Id})
			}
		}
		under(run.Ticket)
		for outer := n; outer != nil; outer = byID[outer.Node.ParentId] {
			under(outer.Ticket)
		}
	}
	return holds
}

// UnderLock reports whether a node's ending may free a mutex or a semaphore.
func UnderLock(run *orchestratorv1.RunRecord, n *tree.Node) bool {
	for ; n != nil; n = n.Parent {
		if len(n.Record.Ticket.GetLocks()) > 0 {
			return true
		}
	}
	return slices.ContainsFunc(run.Ticket.GetLocks(), func(lock *orchestratorv1.Lock) bool { return !locks.IsQuota(lock.Name) })
}

// Nesting says, for each of a run's tickets that waits, which of the held ones cannot be returned until it
// has been granted and returned. All are given by their numbers.
func Nesting(run *orchestratorv1.RunRecord, nodes *tree.Tree, held map[int64]bool) map[int64][]int64 {
	h := holders{held: held, daemons: map[*tree.Node][]int64{}}
	var waiters []*tree.Node
	for n := range nodes.All() {
		switch ticket := n.Record.Ticket; {
		case h.holds(ticket) && isDaemon(n):
			h.daemons[n.Boundary] = append(h.daemons[n.Boundary], ticket.Number)
		case ticket != nil && !ticket.Granted && !h.holds(ticket):
			waiters = append(waiters, n)
		}
	}
	nesting := map[int64][]int64{}
	for _, n := range waiters {
		around := h.around(n)
		if h.holds(run.Ticket) {
			around = append(around, run.Ticket.Number)
		}
		if len(around) > 0 {
			nesting[n.Record.Ticket.Number] = around
		}
	}
	return nesting
}

// holders are the tickets that a run holds.
type holders struct {
	held map[int64]bool
	// daemons hold theirs until the Steps or DAG node that they are in has nothing else to do.
	daemons map[*tree.Node][]int64
}

func (h holders) holds(ticket *orchestratorv1.Ticket) bool {
	return ticket != nil && h.held[ticket.Number]
}

func isDaemon(n *tree.Node) bool {
	template := n.Template()
	return n.IsCall() && template != nil && ptr.Deref(template.Daemon, false)
}

// around returns the nodes' tickets that wait for a node. No node waits for its own hooks before it frees
// its locks, and no daemon is kept up for the hooks of a daemon beside it.
func (h holders) around(n *tree.Node) (numbers []int64) {
	inDaemonsHook := false
	for ; n.Parent != nil; n = n.Parent {
		if n.Hook != "" {
			inDaemonsHook = isDaemon(n.Parent)
			continue
		}
		if ticket := n.Parent.Record.Ticket; h.holds(ticket) {
			numbers = append(numbers, ticket.Number)
		}
		if n.Parent.IsBoundary() {
			if !inDaemonsHook {
				numbers = append(numbers, h.daemons[n.Parent]...)
			}
			inDaemonsHook = false
		}
	}
	return numbers
}
