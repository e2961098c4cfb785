package engine_test

import (
	"slices"
	"strings"

	"google.golang.org/protobuf/proto"

	"github.com/landfall-workflows/landfall/pkg/api/explain"
	orchestratorv1 "github.com/landfall-workflows/landfall/proto/landfall/orchestrator/v1"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/engine"
)

// checkChanges holds a reconciliation against what was stored before it.
func (s *simulation) checkChanges(changes engine.Changes) {
	s.require(changes.Run == nil || !engine.Ended(s.record.Workflow.Phase), "a workflow changed after its end")
	for _, record := range changes.Nodes {
		if old := s.nodes[record.Node.Id]; old != nil && engine.Ended(old.Node.Phase) {
			s.require(proto.Equal(old.Node, record.Node), "%s changed after its end", old.Node.Name)
		}
	}
	for _, order := range changes.Orders {
		id := order.GetLaunch().GetAttemptId()
		if id != "" && !s.launched[id] {
			s.launched[id] = true
			s.require(changes.Run.Workflow.Shutdown != landfallv1.Shutdown_SHUTDOWN_TERMINATE, "%s was launched after terminate", id)
		}
	}
}

// checkRemoved holds for a manual retry: a pod that succeeded stays, unless it follows from one that did not.
func (s *simulation) checkRemoved(changes engine.Changes) {
	removed := map[string]bool{}
	for _, n := range changes.Removed {
		removed[n.Id] = true
	}
	var excused func(id string) bool
	excused = func(id string) bool {
		record := s.nodes[id]
		if record == nil {
			return false
		}
		n := record.Node
		unfinished := func(id string) bool { return removed[id] || s.reopens(changes, id) }
		return n.Hook != "" || record.Passed || slices.ContainsFunc(n.AfterIds, unfinished) || excused(n.ParentId)
	}
	for _, gone := range changes.Removed {
		if n := s.nodes[gone.Id].Node; n.Type == landfallv1.NodeType_NODE_TYPE_POD && n.Phase == landfallv1.Phase_PHASE_SUCCEEDED {
			s.require(excused(n.Id), "%s runs again although it succeeded", n.Name)
		}
	}
}

func (*simulation) reopens(changes engine.Changes, id string) bool {
	return slices.ContainsFunc(changes.Nodes, func(record *orchestratorv1.NodeRecord) bool { return record.Node.Id == id })
}

// checkState holds after every reconciliation.
func (s *simulation) checkState() {
	pods, active := int64(0), map[string]int64{}
	for _, record := range s.nodes {
		n := record.Node
		if engine.Ended(n.Phase) {
			continue
		}
		s.require(n.Wait.GetReason() != 0 && n.Wait.GetSince() != nil, "%s is open with no reason", n.Name)
		if n.Phase == landfallv1.Phase_PHASE_RUNNING && record.Ticket != nil && !record.Reopened {
			s.require(record.Ticket.Granted, "%s runs without its locks", n.Name)
		}
		if record.Passed {
			s.require(!engine.Ended(s.nodes[n.BoundaryId].Node.Phase), "the daemon %s outlives its scope", n.Name)
			continue
		}
		if last := len(n.Attempts) - 1; last >= 0 && n.Attempts[last].FinishedAt == nil {
			pods++
		}
		if record.Step != "" && !record.Reopened && n.Type != landfallv1.NodeType_NODE_TYPE_TASK_GROUP {
			active[n.BoundaryId]++
		}
		if parent := s.nodes[n.ParentId]; parent != nil && n.Hook == "" {
			s.require(!engine.Ended(parent.Node.Phase), "%s is open inside a node that has ended", n.Name)
		}
		for _, id := range n.AfterIds {
			s.require(s.nodes[id].Settled || s.nodes[id].Passed, "%s started before %s had settled", n.Name, s.nodes[id].Node.Name)
		}
	}
	limit := s.manifest.Spec.Parallelism
	s.require(limit == nil || pods <= *limit, "%d pods run at once", pods)
	for id, count := range active {
		limit := s.manifest.Spec.Template(s.nodes[id].Node.TemplateName).Parallelism
		s.require(limit == nil || count <= *limit, "%s runs %d steps at once", s.nodes[id].Node.Name, count)
	}
}

// checkEnd holds once the workflow has ended and its orders have arrived.
func (s *simulation) checkEnd() {
	workflow := s.record.Workflow
	succeeded := workflow.Phase == landfallv1.Phase_PHASE_SUCCEEDED
	s.require(succeeded || workflow.Message != "", "the workflow ended badly with no message")
	s.require(!succeeded || !s.interrupted, "interrupted work gave Succeeded")
	rootCauses := explain.RootCauses(s.sortedNodes())
	s.require(!succeeded || len(rootCauses) == 0, "the workflow succeeded, and has root causes")
	s.require(workflow.Cause != landfallv1.Cause_CAUSE_CHILD_FAILED || len(rootCauses) > 0, "the workflow failed with no root cause")
	for _, n := range rootCauses {
		s.require(n.Cause != landfallv1.Cause_CAUSE_CHILD_FAILED, "%s is a root cause, but blames a child", n.Name)
	}
	s.require(s.wakeAt.IsZero(), "a timer is left")
	s.require(s.Tickets() == 0, "a lock is left")
	if s.manifest.Spec.OnExit != "" && s.record.Ready && workflow.Shutdown != landfallv1.Shutdown_SHUTDOWN_TERMINATE {
		s.require(s.results()["wf.onExit"] != "", "the exit handler did not run")
	}
	for _, record := range s.nodes {
		s.require(engine.Ended(record.Node.Phase) && record.Settled, "%s is still open", record.Node.Name)
	}
	starts := map[string]int{}
	for _, a := range s.attempts {
		s.require(a.released, "the pod of %s was never released", a.node())
		if a.claimed != nil {
			node := a.AttemptId[:strings.LastIndex(a.AttemptId, "-")]
			starts[node]++
			s.require(starts[node] == 1, "the command of %s started twice", a.node())
		}
	}
}
