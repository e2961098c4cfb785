package engine

import (
	"cmp"
	"errors"
	"fmt"
	"maps"

	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"

	orchestratorv1 "github.com/landfall-workflows/landfall/proto/landfall/orchestrator/v1"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/engine/launch"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/engine/lookup"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/engine/reuse"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/engine/status"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/engine/tree"
)

// consultJournal tells the run's journal of a step before its first launch, and reports whether the launch is to go
// ahead. If not, the node waits, or has ended with an earlier result. It holds its place among the run's pods
// while it asks, so that steps start in the order that they would with no journal.
func (r *Run) consultJournal(n *tree.Node) (launches bool, _ error) {
	call := n.CallNode()
	if r.settings.Journal == nil || call.Record.Work != nil || !reuse.Journaled(call) {
		return true, nil
	}
	var start *orchestratorv1.StepStart
	for _, asked := range n.Record.LookupList.GetLookups() {
		start = cmp.Or(start, asked.Question.GetStepStart())
	}
	if start == nil && !r.mayLaunch(n) {
		return false, nil
	}
	pod, err := r.pods.Resolve(n, &landfallv1.Attempt{PodName: tree.PodName(r.workflow, n.Id, n.TemplateName, 0)})
	if err == nil && start == nil {
		start, err = r.earlier.Start(r.settings.Journal, r.pods, n, pod, r.stamp)
		n.Record.Pod.Asking, n.Record.Pod.LaunchBytes = true, largeSize(start.GetLaunch())
	}
	if err != nil {
		return false, err
	}
	document, err := r.lookUpFor(n)(&orchestratorv1.Question{Kind: &orchestratorv1.Question_StepStart{StepStart: start}})
	if errors.Is(err, lookup.ErrPending) {
		return false, err
	}
	work := &orchestratorv1.Work{}
	if err = cmp.Or(err, protojson.Unmarshal([]byte(document), work)); err != nil {
		return false, fmt.Errorf("compare the step with its earlier runs: %w", err)
	}
	// A journal does not hear of hooks, so it cannot tell what one has left in a claim.
	afterHook := len(work.Mounts) > 0 && launch.MayMountClaim(r.spec, pod.Template) && r.hookMayMountClaim()
	work.Drifted = afterHook || !maps.Equal(start.Fingerprint, pod.Work())
	n.Record.Pod.Asking, n.ResumeNote, call.Record.Work, call.Record.Journaled = false, status.Shorten(work.Note), work, work.Reused
	n.Touch()
	call.Touch()
	if work.Reused {
		n.Outputs, work.Outputs = work.Outputs, nil
		r.end(n, status.Success)
	}
	return !work.Reused, nil
}

func largeSize(message proto.Message) int64 {
	if size := proto.Size(message); size >= largeLaunch {
		return int64(size)
	}
	return 0
}

// journaled tells the journal how a node has ended, and reports whether it has heard. Only then may anything
// follow, so a run that is killed has lost no result on which another rests.
func (r *Run) journaled(n *tree.Node) bool {
	if n.Record.Work == nil || n.Record.Journaled || r.settings.Journal == nil {
		return true
	}
	end := r.earlier.End(r.settings.Journal, n)
	if _, err := r.lookUpFor(n)(&orchestratorv1.Question{Kind: &orchestratorv1.Question_StepEnd{StepEnd: end}}); errors.Is(err, lookup.ErrPending) {
		return false
	}
	n.Record.Journaled = true
	n.Touch()
	return true
}
