// Package tickets is a run's side of `synchronization`. A ticket asks for all the locks of a workflow or
// a node together. This package makes tickets, and says which of a run's work runs under which of them.
// Package locks owns the queues in which they wait.
package tickets

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"k8s.io/utils/ptr"

	"github.com/landfall-workflows/landfall/pkg/language/expression"
	"github.com/landfall-workflows/landfall/pkg/spec"
	orchestratorv1 "github.com/landfall-workflows/landfall/proto/landfall/orchestrator/v1"
	podmanagerv1 "github.com/landfall-workflows/landfall/proto/landfall/podmanager/v1"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/engine/lookup"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/engine/tree"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/locks"
)

// sequenceBits is the part of a ticket's number that is its node's sequence. The rest counts manual retries.
const sequenceBits = 32

// New makes the ticket of a node or, for nil, of the workflow. One that wants no locks is granted already.
func New(workflow *landfallv1.Workflow, n *landfallv1.Node, wanted []*orchestratorv1.Lock) *orchestratorv1.Ticket {
	number := int64(workflow.Retries)<<sequenceBits + n.GetSequence()
	return &orchestratorv1.Ticket{Number: number, NodeId: n.GetId(), Locks: wanted, Granted: len(wanted) == 0}
}

// SequenceOf returns the sequence of the node that has the ticket with a number.
func SequenceOf(ticket int64) int64 { return ticket & (1<<sequenceBits - 1) }

// Resolve names the locks that a workflow or template in a namespace wants, in order, and finds their limits.
func Resolve(declared *spec.Synchronization, namespace string, scope expression.Scope, lookUp lookup.Func) ([]*orchestratorv1.Lock, error) {
	if declared == nil {
		return nil, nil
	}
	wanted, err := expression.SubstituteAll(declared, "synchronization", scope)
	if err != nil {
		return nil, err
	}
	var all []*orchestratorv1.Lock
	for _, mutex := range wanted.Mutexes {
		all = append(all, &orchestratorv1.Lock{Name: locks.Mutex(cmp.Or(mutex.Namespace, namespace), mutex.Name), Limit: new(int32(1))})
	}
	for i, semaphore := range wanted.Semaphores {
		lock, err := resolveSemaphore(semaphore, namespace, lookUp)
		if err != nil {
			return nil, fmt.Errorf("synchronization.semaphores[%d]: %w", i, err)
		}
		all = append(all, lock)
	}
	for _, lock := range all {
		if err := locks.CheckName(lock.Name); err != nil {
			return nil, fmt.Errorf("synchronization: %w", err)
		}
	}
	slices.SortFunc(all, func(a, b *orchestratorv1.Lock) int { return cmp.Compare(a.Name, b.Name) })
	return slices.CompactFunc(all, func(a, b *orchestratorv1.Lock) bool { return a.Name == b.Name }), nil
}

func resolveSemaphore(semaphore spec.Semaphore, own string, lookUp lookup.Func) (*orchestratorv1.Lock, error) {
	namespace, key := cmp.Or(semaphore.Namespace, own), semaphore.ConfigMapKeyRef
	if key == nil {
		name := locks.Database(namespace, semaphore.Database.Key)
		if err := locks.CheckName(name); err != nil {
			return nil, err
		}
		_, err := lookUp(&orchestratorv1.Question{Kind: &orchestratorv1.Question_Limit{Limit: name}})
		return &orchestratorv1.Lock{Name: name}, err
	}
	if namespace != own {
		return nil, errors.New("a workflow may read no ConfigMap of another namespace: share a database semaphore instead")
	}
	text, err := lookUp(lookup.ConfigMap(&podmanagerv1.ConfigMapKey{Name: key.Name, Key: key.Key}))
	if err != nil {
		return nil, err
	}
	limit, err := locks.ParseLimit(text)
	return &orchestratorv1.Lock{Name: locks.ConfigMap(namespace, key.Name, key.Key), Limit: &limit}, err
}

// Quotas limit how many workflows run at once, in all and in one Namespace. A limit of 0 is none.
type Quotas struct {
	Namespace          string
	InAll, InNamespace int32
}

// Add adds the quotas to a workflow's locks. They share its ticket, so that waiting for a lock uses up no quota.
func (q Quotas) Add(wanted []*orchestratorv1.Lock) []*orchestratorv1.Lock {
	// One that may wait for anything joins its namespace's queue too, which may get a limit meanwhile.
	if len(wanted) > 0 || q.InAll > 0 || q.InNamespace > 0 {
		wanted = append(wanted, &orchestratorv1.Lock{Name: locks.Quota(q.Namespace), Limit: new(cmp.Or(q.InNamespace, locks.Unlimited))})
	}
	if q.InAll > 0 {
		wanted = append(wanted, &orchestratorv1.Lock{Name: locks.Quota(""), Limit: &q.InAll})
	}
	return wanted
}

// Wait describes the wait for a workflow's locks. It does not speak of a limit that the namespace lacks.
func (q Quotas) Wait(awaited []*orchestratorv1.Lock) *landfallv1.Wait {
	if len(awaited) > 1 && q.InNamespace == 0 {
		awaited = slices.DeleteFunc(slices.Clone(awaited), func(lock *orchestratorv1.Lock) bool { return lock.Name == locks.Quota(q.Namespace) })
	}
	return Wait(awaited)
}

// Wait describes the wait for some locks.
func Wait(awaited []*orchestratorv1.Lock) *landfallv1.Wait {
	names := make([]string, len(awaited))
	for i, lock := range awaited {
		names[i] = locks.Describe(lock.Name)
	}
	return &landfallv1.Wait{
		Reason: landfallv1.WaitReason_WAIT_REASON_LOCK, Message: "Waiting for " + strings.Join(names, " and "),
		Next: "it starts when it is first in line and there is room",
	}
}

// Waits reports whether a ticket, which may be nil, has a number and has not been granted.
func Waits(ticket *orchestratorv1.Ticket, number int64) bool {
	return ticket != nil && ticket.Number == number && !ticket.Granted
}

// DeferredRelease keeps a ticket's locks held, after its holder has gone, until an attempt has ended.
type DeferredRelease struct {
	Ticket    int64
	AttemptID string
}

// DeferredReleases returns, for a run that goes without waiting for its attempts, each ticket with each open
// attempt that runs under it. It needs the unsettled nodes alone, and none of the run's templates.
func DeferredReleases(run *orchestratorv1.RunRecord, nodes []*orchestratorv1.NodeRecord) (releases []DeferredRelease) {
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
				releases = append(releases, DeferredRelease{ticket.Number, attempts[len(attempts)-1].Id})
			}
		}
		under(run.Ticket)
		for outer := n; outer != nil; outer = byID[outer.Node.ParentId] {
			under(outer.Ticket)
		}
	}
	return releases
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
