// Package standalone does in memory, for one run, what the runner does with a database: it answers the
// run's lookups, remembers its memoized results and grants its locks. It has no clock and does no I/O.
package standalone

import (
	"context"
	"encoding/json"
	"strconv"
	"time"

	"github.com/landfall-workflows/landfall/pkg/language/definition"
	"github.com/landfall-workflows/landfall/pkg/spec"
	orchestratorv1 "github.com/landfall-workflows/landfall/proto/landfall/orchestrator/v1"
	podmanagerv1 "github.com/landfall-workflows/landfall/proto/landfall/podmanager/v1"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/engine"
)

// Server serves one run. Its zero value needs only Cluster.
type Server struct {
	// Templates are the stored templates.
	Templates []*spec.Workflow
	// Cluster answers in place of the pod-manager.
	Cluster func(*podmanagerv1.Question) *podmanagerv1.Answer
	// Limit gives the limit of a semaphore that would be in the database. If it is nil, each has the limit 1.
	Limit func(lock string) int32
	// Inbox holds the answers, grants and deadlocks that the run has yet to get.
	Inbox []engine.Event

	memos map[[2]string]memo
	table lockTable
}

type memo struct {
	outputs string
	at      time.Time
}

// Source is a [definition.Source].
func (s *Server) Source(_ context.Context, ref definition.Ref) (*definition.Revision, error) {
	for _, stored := range s.Templates {
		if definition.RefTo(stored) == ref {
			return &definition.Revision{Number: 1, Spec: &stored.Spec}, nil
		}
	}
	return nil, definition.ErrNotFound
}

// Serve takes the memoized results, lookups and tickets of one reconciliation.
func (s *Server) Serve(ctx context.Context, def *definition.Resolved, changes engine.Changes, now time.Time) {
	if s.memos == nil {
		s.memos = map[[2]string]memo{}
	}
	for _, saved := range changes.Memos {
		s.memos[[2]string{saved.Cache, saved.Key}] = memo{saved.Outputs, now}
	}
	for _, request := range changes.Lookups {
		result := &orchestratorv1.LookupResult{Request: request, Answer: s.Answer(ctx, def, request.Question, now)}
		s.send(&orchestratorv1.InboxEvent{Kind: &orchestratorv1.InboxEvent_LookupResult{LookupResult: result}})
	}
	s.moveQueues(changes.Tickets, changes.Returned)
}

func (s *Server) send(event *orchestratorv1.InboxEvent) {
	s.Inbox = append(s.Inbox, engine.InboxEvent{InboxEvent: event})
}

// Answer answers a lookup.
func (s *Server) Answer(ctx context.Context, def *definition.Resolved, question *orchestratorv1.Question, now time.Time) *podmanagerv1.Answer {
	switch kind := question.GetKind().(type) {
	case *orchestratorv1.Question_Memo:
		saved, found := s.memos[[2]string{kind.Memo.Cache, kind.Memo.Key}]
		if maxAge := kind.Memo.MaxAge; !found || maxAge != nil && now.Sub(saved.at) > maxAge.AsDuration() {
			return &podmanagerv1.Answer{Kind: &podmanagerv1.Answer_Absent{Absent: "nothing is memoized under that key"}}
		}
		return value(saved.outputs)
	case *orchestratorv1.Question_Limit:
		return value(strconv.Itoa(int(s.limit(kind.Limit))))
	case *orchestratorv1.Question_Template:
		// Neither the source nor the encoding of a template can fail.
		added, problems, _ := definition.Extend(ctx, def, definition.Ref{Name: kind.Template.Name, ClusterScope: kind.Template.ClusterScope}, s.Source)
		if problems.Refuse() {
			return &podmanagerv1.Answer{Kind: &podmanagerv1.Answer_Refused{Refused: problems.Error()}}
		}
		document, _ := json.Marshal(added) //nolint:errchkjson // see above
		return value(string(document))
	default:
		return s.Cluster(question.GetCluster())
	}
}

func (s *Server) limit(lock string) int32 {
	if s.Limit == nil {
		return 1
	}
	return s.Limit(lock)
}

func value(text string) *podmanagerv1.Answer {
	return &podmanagerv1.Answer{Kind: &podmanagerv1.Answer_Value{Value: text}}
}
