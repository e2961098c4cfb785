package engine

import (
	"cmp"

	"k8s.io/utils/ptr"

	orchestratorv1 "github.com/landfall-workflows/landfall/proto/landfall/orchestrator/v1"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/engine/cleanup"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/engine/launch"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/engine/retry"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/engine/status"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/engine/tree"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/engine/values"
)

func (r *Run) updateAttempt(snapshot *orchestratorv1.AttemptSnapshot) {
	n := r.tree.WithAttempt(snapshot.AttemptId)
	if n == nil || snapshot.Version <= n.Record.Pod.SnapshotVersion {
		return
	}
	pod, attempt, claimed := n.Record.Pod, n.OpenAttempt(), snapshot.ClaimedAt != nil
	pod.SnapshotVersion = snapshot.Version
	attempt.PodName, attempt.PodIp, attempt.HostNodeName = cmp.Or(snapshot.PodName, attempt.PodName), snapshot.PodIp, snapshot.HostNodeName
	attempt.ClaimedAt, attempt.SharedPodName = snapshot.ClaimedAt, snapshot.SharedPodName
	if pod.PlacedAt == nil && (snapshot.HostNodeName != "" || claimed) {
		pod.PlacedAt = r.stamp
	}
	if claimed {
		if pod.Stopping.GetIfUnclaimed() {
			pod.Stopping = nil
		}
		n.Progress = cmp.Or(snapshot.Progress, n.Progress)
		r.updateContainers(n, snapshot.Containers)
	}
	if ending := snapshot.GetEnding(); ending != nil {
		r.endAttempt(n, ending)
	} else {
		showAttemptWait(n, snapshot.GetWait())
		if snapshot.Ready && claimed && pod.Stopping == nil && ptr.Deref(n.Template().Daemon, false) {
			n.SetDaemoned(true)
		}
	}
	n.Touch()
	n.Wake()
}

func showAttemptWait(n *tree.Node, wait *landfallv1.Wait) {
	n.Record.Pod.AttemptWait, n.Message = wait, ""
	if n.OpenAttempt().ClaimedAt != nil {
		n.Phase = status.Running
	}
	if reason := wait.GetReason(); reason == landfallv1.WaitReason_WAIT_REASON_CAPACITY || reason == landfallv1.WaitReason_WAIT_REASON_POD_BLOCKED {
		n.Message = wait.Message
	}
}

// endAttempt releases the attempt's pod, and ends the node unless the attempt is to be replaced.
func (r *Run) endAttempt(n *tree.Node, ending *orchestratorv1.Ending) {
	pod, attempt, how := n.Record.Pod, n.OpenAttempt(), status.Because(ending.Cause, ending.Message)
	attempt.FinishedAt, attempt.Cause, attempt.Message = cmp.Or(ending.FinishedAt, r.stamp), how.Cause, status.Shorten(how.Message)
	r.lastEnding = attempt.FinishedAt
	deletion, warning := cleanup.PodAfterAttempt(r.spec.PodGC, how == status.Success || pod.Dismissed, r.scopes.Global())
	r.warn(warning)
	r.changes.orderRelease(attempt, attempt.ClaimedAt == nil || attempt.Cause == landfallv1.Cause_CAUSE_NODE_LOST, deletion)
	var err error
	switch {
	case attempt.ClaimedAt != nil:
		err = r.takeResults(n, attempt, ending.Outputs)
	case pod.Stopping != nil:
		how = status.Halted(pod.Stopping)
	case retry.Replaceable(n.Attempts):
		n.Message = ""
		return
	}
	if ptr.Deref(n.Template().Daemon, false) {
		if how = daemonOutcome(how, pod.Dismissed); how == status.Success && n.Outputs != nil {
			n.Outputs.ExitCode = nil // it tells only of the signal
		}
	} else if err != nil && how == status.Success {
		how = status.Invalid(err)
	}
	r.endWithContainers(n, how)
}

// takeResults records what an attempt whose command ran has used, and what it has left: logs and outputs.
func (r *Run) takeResults(n *tree.Node, attempt *landfallv1.Attempt, reported *landfallv1.Values) (err error) {
	used := launch.Usage(n.Template(), attempt)
	n.ResourceSeconds, r.workflow.ResourceSeconds = tree.AddUsage(n.ResourceSeconds, used), tree.AddUsage(r.workflow.ResourceSeconds, used)
	logs, reported := launch.LogsToCopy(reported)
	for _, log := range logs {
		pod, err := launch.Resolve(r.record, r.scopes, n, attempt)
		if r.warn(err); err == nil {
			r.changes.LogCopies = append(r.changes.LogCopies, LogCopy{attempt.Id, log, pod.Access()})
		}
	}
	n.Outputs, err = values.Outputs(r.scopes.DeclaredOutputs(n), reported, r.scopes.Pod(n, attempt.PodName))
	return err
}

// daemonOutcome makes a success of a daemon that was stopped as no longer needed, and of no other.
func daemonOutcome(how status.Outcome, dismissed bool) status.Outcome {
	switch {
	case dismissed && (how == status.Success || how.Cause == landfallv1.Cause_CAUSE_CANCELLED):
		return status.Success
	case how == status.Success:
		return status.Because(landfallv1.Cause_CAUSE_EXIT_CODE, "the daemon exited by itself, with code 0")
	}
	return how
}
