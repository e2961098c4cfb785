package engine

import (
	"cmp"
	"fmt"
	"time"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/timestamppb"
	"k8s.io/utils/ptr"

	orchestratorv1 "github.com/landfall-workflows/landfall/proto/landfall/orchestrator/v1"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/engine/cleanup"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/engine/launch"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/engine/retry"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/engine/reuse"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/engine/status"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/engine/tickets"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/engine/tree"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/engine/values"
)

// relaunchAfter is how long a launch may go unanswered before it is sent again. The outbox should make
// that needless, but no node may depend on it.
const relaunchAfter = time.Minute

// advancePod launches an attempt if none is open, and stops the open one when it must not go on.
// Only the collector's snapshot ends an attempt.
func (r *Run) advancePod(n *tree.Node) error {
	if n.Record.Pod == nil {
		timeouts, err := r.pods.Timeouts(n)
		if err != nil {
			return err
		}
		n.Record.Pod, n.Record.Begun = timeouts, true
		n.Touch()
	}
	pod, deadline := n.Record.Pod, launch.NextDeadline(n)
	halt := cmp.Or(r.haltOf(n.Record.InHandler), deadline.Halt(r.now))
	if halt == nil && pod.Stopping == nil && unneededDaemon(n) {
		halt, pod.Dismissed = &orchestratorv1.Halt{Cause: landfallv1.Cause_CAUSE_CANCELLED, Message: "the daemon is no longer needed"}, true
	}
	switch replaceAt := retry.ReplaceAt(n.Attempts); {
	case n.OpenAttempt() != nil:
		if halt != nil {
			r.stopAttempt(n, halt)
		}
		r.waitForAttempt(n)
	case pod.Dismissed:
		r.endWithContainers(n, status.Success)
	case halt != nil:
		r.endWithContainers(n, status.Halted(halt))
	case r.now.Before(replaceAt):
		last := n.LastAttempt()
		n.WaitFor(&landfallv1.Wait{
			Reason: landfallv1.WaitReason_WAIT_REASON_BACKOFF, Message: "its last pod ended with: " + last.Message,
			Since: last.FinishedAt, Until: timestamppb.New(replaceAt), Next: "it gets another pod",
		})
		n.SetTimer(tree.Earliest(replaceAt, deadline.At))
	default:
		launched, err := r.launch(n)
		if launched {
			r.waitForAttempt(n)
		} else if !n.Ended() {
			n.SetTimer(deadline.At)
		}
		return err
	}
	return nil
}

// launch opens an attempt, unless the node has to wait first or has ended.
func (r *Run) launch(n *tree.Node) (bool, error) {
	if may, err := r.mayRun(n); !may {
		return false, err
	}
	if launches, err := r.consultJournal(n); !launches || !r.mayLaunch(n) {
		return false, err
	}
	r.addContainers(n)
	attempt := &landfallv1.Attempt{
		Id:      fmt.Sprintf("%s-%d-%d", r.workflow.Uid, n.Sequence, len(n.Attempts)),
		PodName: tree.PodName(r.workflow, n.Id, n.TemplateName, len(n.Attempts)), LaunchedAt: r.stamp,
	}
	if err := r.sendLaunch(n, attempt); err != nil {
		return false, err
	}
	n.Attempts = append(n.Attempts, attempt)
	pod := n.Record.Pod
	pod.SnapshotVersion, pod.PlacedAt, pod.AttemptWait = 0, nil, launchWait(attempt, r.now)
	n.Touch()
	return true, nil
}

func (r *Run) sendLaunch(n *tree.Node, attempt *landfallv1.Attempt) error {
	pod, err := r.pods.Resolve(n, attempt)
	if err != nil {
		return err
	}
	described, generated, err := pod.Launch()
	if r.changes.GeneratedKeys = append(r.changes.GeneratedKeys, generated...); err != nil {
		return err
	}
	if step := n.CallNode(); reuse.Eligible(step) && len(step.Record.Fingerprint) == 0 {
		step.Record.Fingerprint = pod.Fingerprint() // of what it is first launched with
		step.Touch()
	}
	described.FollowsEndingAt = r.lastEnding
	n.Record.Pod.LaunchBytes = largeSize(described)
	r.changes.orderLaunch(described)
	return nil
}

// launchWait doubles each time, so that an outage does not fill the outbox with repeats.
func launchWait(attempt *landfallv1.Attempt, now time.Time) *landfallv1.Wait {
	timeout := max(relaunchAfter, now.Sub(attempt.LaunchedAt.AsTime()))
	return &landfallv1.Wait{
		Reason: landfallv1.WaitReason_WAIT_REASON_LAUNCH, Message: "the pod-manager has yet to create its pod",
		Since: attempt.LaunchedAt, Until: timestamppb.New(now.Add(timeout)), Next: "the pod-manager is asked again",
	}
}

func (r *Run) stopAttempt(n *tree.Node, halt *orchestratorv1.Halt) {
	if n.Record.Pod.Stopping == nil {
		n.Record.Pod.Stopping = halt
		n.Touch()
		r.changes.orderStop(n.OpenAttempt(), halt, tickets.UnderLock(r.record, n))
	}
}

// waitForAttempt shows the attempt's own wait, or the node's deadline if that comes first. Until the
// first snapshot has come, it repeats the last order from time to time.
func (r *Run) waitForAttempt(n *tree.Node) {
	pod, attempt := n.Record.Pod, n.OpenAttempt()
	if pod.SnapshotVersion == 0 && !r.now.Before(pod.AttemptWait.Until.AsTime()) {
		pod.AttemptWait = launchWait(attempt, r.now)
		n.Touch()
		if pod.Stopping != nil {
			r.changes.orderStop(attempt, pod.Stopping, tickets.UnderLock(r.record, n))
		} else if err := r.sendLaunch(n, attempt); err != nil {
			r.stopAttempt(n, invalidSpec(err))
		}
	}
	var wakeAt time.Time
	if pod.SnapshotVersion == 0 {
		wakeAt = pod.AttemptWait.Until.AsTime()
	}
	wait := proto.CloneOf(pod.AttemptWait)
	if deadline := launch.NextDeadline(n); pod.Stopping == nil && !deadline.At.IsZero() {
		wakeAt = tree.Earliest(wakeAt, deadline.At)
		if wait.Until == nil || deadline.At.Before(wait.Until.AsTime()) {
			wait.Until, wait.Next = timestamppb.New(deadline.At), deadline.Field+" stops it"
		}
	}
	n.WaitFor(wait)
	n.SetTimer(wakeAt)
}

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
	switch wait.GetReason() {
	case landfallv1.WaitReason_WAIT_REASON_CAPACITY, landfallv1.WaitReason_WAIT_REASON_POD_BLOCKED, landfallv1.WaitReason_WAIT_REASON_PAUSED:
		n.Message = wait.Message
	}
}

// endAttempt releases the attempt's pod, and ends the node unless the attempt is to be replaced.
func (r *Run) endAttempt(n *tree.Node, ending *orchestratorv1.Ending) {
	pod, attempt, how := n.Record.Pod, n.OpenAttempt(), status.Because(ending.Cause, ending.Message)
	attempt.FinishedAt, attempt.Cause, attempt.Message = cmp.Or(ending.FinishedAt, r.stamp), how.Cause, status.Shorten(how.Message)
	r.lastEnding = attempt.FinishedAt
	deletion, warning := cleanup.PodDeletion(r.spec.PodGC, cleanup.OnPod, how == status.Success || pod.Dismissed, r.scopes.Global())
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
		pod, err := r.pods.Resolve(n, attempt)
		if r.warn(err); err == nil {
			r.changes.LogCopies = append(r.changes.LogCopies, LogCopy{attempt.Id, log, pod.Access()})
		}
	}
	n.Outputs, err = values.Outputs(r.scopes.DeclaredOutputs(n), reported, r.scopes.Pod(n, attempt.PodName))
	return err
}

// unneededDaemon reports whether a node is a daemon, or a try of one, that nothing needs any more. One that
// is not a step is not needed once it is up.
func unneededDaemon(n *tree.Node) bool {
	n = n.CallNode()
	return n.Record.Passed && (!n.IsCall() || n.Boundary.Record.Closing)
}

// daemonOutcome makes a success of a daemon that was stopped as no longer needed, and of no other.
func daemonOutcome(how status.Outcome, unneeded bool) status.Outcome {
	switch {
	case unneeded && (how == status.Success || how.Cause == landfallv1.Cause_CAUSE_CANCELLED):
		return status.Success
	case how == status.Success:
		return status.Because(landfallv1.Cause_CAUSE_EXIT_CODE, "the daemon exited by itself, with code 0")
	}
	return how
}
