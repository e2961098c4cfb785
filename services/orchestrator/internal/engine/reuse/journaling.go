package reuse

import (
	"google.golang.org/protobuf/types/known/timestamppb"
	"k8s.io/utils/ptr"

	orchestratorv1 "github.com/landfall-workflows/landfall/proto/landfall/orchestrator/v1"
	podmanagerv1 "github.com/landfall-workflows/landfall/proto/landfall/podmanager/v1"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/engine/launch"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/engine/status"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/engine/tree"
)

// Journaling are the settings of a run that keeps a journal.
type Journaling struct {
	// Resume says that the journal has earlier runs to offer.
	Resume bool
	// From names steps or templates that must run, with all that follows them.
	From []string
}

// Journaled reports whether a journal hears of a call: one of a step, or of the entrypoint, that runs in a pod.
func Journaled(call *tree.Node) bool {
	template := call.Template()
	return (Eligible(call) || call.Parent == nil && call.Hook == "") && template.Body().InPod() && template.Chore == nil
}

// Start describes the first try of a step, which is about to be launched.
func (s *Source) Start(settings *Journaling, pods launch.Resolver, n *tree.Node, pod launch.Pod, now *timestamppb.Timestamp) (*orchestratorv1.StepStart, error) {
	whole, _, err := pod.Launch()
	if err != nil {
		return nil, err
	}
	call, template, lineage := n.CallNode(), pod.Template, s.lineageOf(settings)
	start := &orchestratorv1.StepStart{
		Key: lineage.key(call), Fingerprint: pod.Work(), At: now, NeedsResult: needsResult(n, template),
		Launch: &podmanagerv1.Launch{Pod: whole.Pod, PodSpecPatches: whole.PodSpecPatches, Tasks: whole.Tasks, InputArtifacts: whole.InputArtifacts},
	}
	if !settings.Resume {
		return start, nil
	}
	before := lineage.before(call)
	start.Followed, start.Sharing = before.followed[""], before.sharing
	switch {
	case before.forced != "":
		start.MustRun = "--from " + before.forced + " reaches it"
	case ptr.Deref(template.Daemon, false):
		start.MustRun = "it is a daemon"
	case before.daemon != "":
		start.MustRun = "it may use the daemon " + before.daemon + ", which has started anew"
	case len(whole.Action) > 0:
		start.MustRun = "its " + string(template.Body()) + " template deals with the outside, which may have changed"
	case call.IsCall() && lineage.flow(call.Boundary).placed[call.Record.Step]:
		start.MustRun = "another step asks where its pod ran"
	case inLaterTry(call):
		start.MustRun = "a template around it is being retried"
	default:
		start.MustRun = s.whyByKey(pods, pod)
	}
	return start, nil
}

func inLaterTry(call *tree.Node) bool {
	for outer := call.Parent; outer != nil; outer = outer.Parent {
		if outer.IsTry() && outer != outer.Parent.Members[0] {
			return true
		}
	}
	return false
}

// End describes a call that has ended, and whose start its journal has heard of.
func (s *Source) End(settings *Journaling, call *tree.Node) *orchestratorv1.StepEnd {
	end := &orchestratorv1.StepEnd{Key: s.lineageOf(settings).key(call), Cause: call.LastTry().Cause, At: call.FinishedAt}
	if end.Succeeded = call.Phase == status.Succeeded && !call.Record.Work.Drifted; end.Succeeded {
		end.Outputs = call.Outputs
	}
	return end
}

func (s *Source) lineageOf(settings *Journaling) *lineage {
	if s.lineage == nil {
		s.lineage = newLineage(s.history.workflow, settings.From)
	}
	return s.lineage
}
