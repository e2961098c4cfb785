package attempt

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"google.golang.org/protobuf/types/known/timestamppb"

	orchestratorv1 "github.com/landfall-workflows/landfall/proto/landfall/orchestrator/v1"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
)

const (
	causeNone         = landfallv1.Cause_CAUSE_UNSPECIFIED
	causeExitCode     = landfallv1.Cause_CAUSE_EXIT_CODE
	causeCancelled    = landfallv1.Cause_CAUSE_CANCELLED
	causeEvicted      = landfallv1.Cause_CAUSE_EVICTED
	causePodDeleted   = landfallv1.Cause_CAUSE_POD_DELETED
	causeNodeLost     = landfallv1.Cause_CAUSE_NODE_LOST
	causeUnreachable  = landfallv1.Cause_CAUSE_COLLECTOR_UNREACHABLE
	causeInterrupted  = landfallv1.Cause_CAUSE_INTERRUPTED
	causeExecutorLost = landfallv1.Cause_CAUSE_EXECUTOR_LOST
	causeDependency   = landfallv1.Cause_CAUSE_CHILD_FAILED
	causeStartBlocked = landfallv1.Cause_CAUSE_START_BLOCKED
)

const exitKilled = 137

// exitsWhenStopped are the codes of a process that SIGKILL, SIGTERM or Windows' Ctrl-C ended.
var exitsWhenStopped = []int64{exitKilled, 143, 0xC000013A}

// outcome is why something ended. The zero one is a success.
type outcome struct {
	cause   landfallv1.Cause
	message string
}

func (o outcome) failed() bool { return o.cause != causeNone }

// endIfDone ends the attempt if there is nothing left to wait for.
func (s State) endIfDone(now time.Time) {
	if s.Ended() {
		return
	}
	if s.stage() == dead || s.stopping() && !s.has(isLive) && !s.awaitsPodCause() && !s.AwaitsInit() {
		s.end(s.outcomeIfEndedNow(s.podOutcome()), now)
	}
}

// stopping reports whether the attempt is ending, so that no further command may start.
func (s State) stopping() bool { return s.wantsStop() || s.stage() == leaving }

func (s State) awaitsPodCause() bool {
	return s.stage() != leaving && s.Cancellation == nil && (s.outcomeIfEndedNow(outcome{}).cause == causeInterrupted || wasKilled(s.failedMain()))
}

// wasKilled is true of a container that SIGKILL ended along with its executor. That may have been the
// OOM killer, or else a kubelet, which says so a little later.
func wasKilled(c *container) bool {
	return c.GetExit().GetCause() == causeExitCode && c.GetExit().GetExitCode() == exitKilled && isClaimed(c)
}

func (s State) end(o outcome, now time.Time) {
	o = s.excuseUnclaimed(o)
	s.Ending = &orchestratorv1.Ending{
		Cause:      o.cause,
		Message:    o.message,
		Outputs:    s.outputs(),
		FinishedAt: timestamppb.New(now),
	}
}

// outcomeIfEndedNow is the attempt's outcome, if unfinished is that of the main containers that are still open.
func (s State) outcomeIfEndedNow(unfinished outcome) outcome {
	if s.Cancellation != nil {
		return s.cancelled()
	}
	if c := s.failedMain(); c != nil {
		return s.containerOutcome(c)
	}
	if s.has(isOpenMain) {
		return unfinished
	}
	for _, c := range s.Containers {
		if o := s.sidecarOutcome(c); !isMain(c) && o.failed() {
			return o
		}
	}
	return outcome{}
}

// failedMain prefers a container that failed by itself to one that never started for that reason.
func (s State) failedMain() (dependent *container) {
	for _, c := range s.Containers {
		switch cause := s.containerOutcome(c).cause; {
		case !isMain(c) || cause == causeNone:
		case cause != causeDependency:
			return c
		case dependent == nil:
			dependent = c
		}
	}
	return dependent
}

// sidecarOutcome goes by the command's exit code, as Argo does, even if the command was told to stop.
func (s State) sidecarOutcome(c *container) outcome {
	code, cause := exitCode(c), c.GetReport().GetCause()
	switch {
	case code == nil || *code == 0 || slices.Contains(exitsWhenStopped, *code), cause == causeInterrupted:
		return outcome{}
	case c.GetExit() != nil && !c.EndedEarly:
		return outcome{} // The code is its executor's, which may have come too late to claim.
	case cause == causeCancelled:
		return outcome{causeExitCode, fmt.Sprintf("%s: Error (exit code %d): a sidecar that is told to stop must exit with 0, 137 or 143", c.Name, *code)}
	}
	return s.containerOutcome(c)
}

// containerOutcome uses the pod's cause if the container knows only that something ended it.
func (s State) containerOutcome(c *container) outcome {
	o := outcome{c.GetReport().GetCause(), c.GetReport().GetMessage()}
	if exit := c.GetExit(); exit != nil {
		text := cmp.Or(exit.GetMessage(), fmt.Sprintf("exited with code %d and made no report", exit.GetExitCode()))
		o = outcome{cmp.Or(exit.GetCause(), causeExecutorLost), c.Name + ": " + strings.TrimPrefix(text, c.Name+": ")}
	}
	if pod := s.podOutcome(); (isUnspecific(o.cause) || wasKilled(c)) && pod.failed() && pod.cause != causeExitCode && pod.cause != causeExecutorLost {
		return pod
	}
	return o
}

func isUnspecific(cause landfallv1.Cause) bool {
	return cause == causeInterrupted || cause == causeExecutorLost
}

// podOutcome is why a pod is leaving or dead, and zero for any other.
func (s State) podOutcome() outcome {
	var fallback outcome
	switch s.stage() {
	case leaving:
		fallback = outcome{causePodDeleted, "pod deleted"}
	case dead:
		fallback = outcome{causeExecutorLost, "the pod ended before its executor reported"}
	default:
		return outcome{}
	}
	return outcome{cmp.Or(s.Pod.GetCause(), fallback.cause), cmp.Or(s.Pod.GetMessage(), fallback.message)}
}

// outputs gathers those of the main containers. The exit code is that of the one called "main".
func (s State) outputs() *landfallv1.Values {
	outputs := &landfallv1.Values{ExitCode: exitCode(s.container(mainName))}
	for _, c := range s.Containers {
		if isMain(c) {
			reported := cmp.Or(c.GetReport().GetOutputs(), &landfallv1.Values{})
			outputs.Parameters = append(outputs.Parameters, reported.Parameters...)
			outputs.Artifacts = append(outputs.Artifacts, reported.Artifacts...)
			outputs.Result = cmp.Or(outputs.Result, reported.Result)
		}
	}
	return outputs
}

func exitCode(c *container) *int64 {
	if exit := c.GetExit(); exit != nil {
		return new(exit.GetExitCode())
	}
	if outputs := c.GetReport().GetOutputs(); outputs != nil {
		return outputs.ExitCode
	}
	return nil
}
