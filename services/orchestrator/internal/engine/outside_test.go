package engine_test

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/landfall-workflows/landfall/pkg/language/definition"
	"github.com/landfall-workflows/landfall/pkg/language/expression"
	"github.com/landfall-workflows/landfall/pkg/spec"
	orchestratorv1 "github.com/landfall-workflows/landfall/proto/landfall/orchestrator/v1"
	podmanagerv1 "github.com/landfall-workflows/landfall/proto/landfall/podmanager/v1"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/engine"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/locks"
)

// outside is what a world answers questions from, and its locks.
type outside struct {
	// configMaps holds values by "NAME/KEY".
	configMaps map[string]string
	stored     map[definition.Ref]*spec.WorkflowSpec
	memos      map[string]string
	// delay, if set, is the cluster's answer to everything. One that names a webhook is a block.
	delay string

	limits  map[string]int
	waiting []locks.Ticket
	holding []locks.Ticket
	// inbox holds the answers and grants that the run has yet to get.
	inbox []engine.Event
}

func newOutside() *outside {
	return &outside{configMaps: map[string]string{}, stored: map[definition.Ref]*spec.WorkflowSpec{}, memos: map[string]string{}, limits: map[string]int{}}
}

func (o *outside) source(_ context.Context, ref definition.Ref) (*definition.Revision, error) {
	if o.stored[ref] == nil {
		return nil, definition.ErrNotFound
	}
	return &definition.Revision{Number: 1, Spec: o.stored[ref]}, nil
}

// serve does for a reconciliation's questions, memos and tickets what the runner would.
func (w *world) serve(changes engine.Changes) {
	for _, memo := range changes.Memos {
		w.memos[memo.Key] = memo.Outputs
	}
	for _, request := range changes.Lookups {
		result := &orchestratorv1.LookupResult{Request: request, Answer: w.answer(request.Question)}
		w.inbox = append(w.inbox, engine.InboxEvent{InboxEvent: &orchestratorv1.InboxEvent{Kind: &orchestratorv1.InboxEvent_LookupResult{LookupResult: result}}})
	}
	for _, drawn := range changes.Tickets {
		ticket := locks.Ticket{Number: drawn.Number, NodeID: drawn.NodeId}
		for _, lock := range drawn.Locks {
			ticket.Locks, w.limits[lock.Name] = append(ticket.Locks, lock.Name), int(lock.GetLimit())
		}
		w.waiting = append(w.waiting, ticket)
	}
	returned := func(t locks.Ticket) bool { return slices.Contains(changes.Returned, t.Number) }
	w.waiting, w.holding = slices.DeleteFunc(w.waiting, returned), slices.DeleteFunc(w.holding, returned)
	if err := locks.Advance(w.outside, slices.Sorted(maps.Keys(w.limits))...); err != nil {
		w.t.Fatal(err)
	}
}

func (w *world) answer(question *orchestratorv1.Question) *podmanagerv1.Answer {
	value, found := "", true
	switch key := question.GetCluster().GetConfigMapKey(); {
	case question.GetMemo() != nil:
		value, found = w.memos[question.GetMemo().Key]
	case question.GetTemplate() != nil:
		added, problems, _ := definition.Extend(w.t.Context(), w.resolved, definition.Ref{Name: question.GetTemplate().Name}, w.source)
		if problems.Refuse() {
			return &podmanagerv1.Answer{Kind: &podmanagerv1.Answer_Refused{Refused: problems.Error()}}
		}
		value, _ = expression.JSON(added)
	case w.delay != "":
		return &podmanagerv1.Answer{Kind: &podmanagerv1.Answer_Delayed{Delayed: w.delay}, Blocked: strings.Contains(w.delay, "webhook")}
	case key != nil:
		value, found = w.configMaps[key.Name+"/"+key.Key]
	}
	if !found {
		return &podmanagerv1.Answer{Kind: &podmanagerv1.Answer_Absent{Absent: "there is no such key"}}
	}
	return &podmanagerv1.Answer{Kind: &podmanagerv1.Answer_Value{Value: value}}
}

func wanting(tickets []locks.Ticket, lock string) []locks.Ticket {
	return slices.DeleteFunc(slices.Clone(tickets), func(t locks.Ticket) bool { return !slices.Contains(t.Locks, lock) })
}

func (o *outside) Room(lock string) (int, error) {
	return o.limits[lock] - len(wanting(o.holding, lock)), nil
}

func (o *outside) Waiting(lock string, skip int) ([]locks.Ticket, error) {
	return wanting(o.waiting, lock)[skip:], nil
}

func (o *outside) Grant(ticket locks.Ticket) error {
	o.waiting = slices.DeleteFunc(o.waiting, func(t locks.Ticket) bool { return t.Number == ticket.Number })
	o.holding = append(o.holding, ticket)
	grant := &orchestratorv1.Grant{NodeId: ticket.NodeID, Ticket: ticket.Number}
	o.inbox = append(o.inbox, engine.InboxEvent{InboxEvent: &orchestratorv1.InboxEvent{Kind: &orchestratorv1.InboxEvent_Grant{Grant: grant}}})
	return nil
}
