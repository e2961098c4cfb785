package attempt

import (
	"errors"
	"fmt"
	"testing"
	"time"

	collectorv1 "github.com/landfall-workflows/landfall/proto/landfall/collector/v1"
	executorv1 "github.com/landfall-workflows/landfall/proto/landfall/executor/v1"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
)

// claimedSet is an attempt in which "last" comes after "main" and "other", and all have claimed.
func claimedSet(t *testing.T) State {
	return play(t, Open(&collectorv1.OpenAttemptRequest{AttemptId: "a", RunUid: "r", Token: "token", Tasks: []*executorv1.Task{
		{Container: "last", After: []string{"main", "other"}}, {Container: "main"}, {Container: "other"},
	}}, limits, epoch), claim("last"), claim("main"), claim("other"))
}

func commandEnded(container string, cause landfallv1.Cause, code int64) CommandEnded {
	r := report(container, cause, code)
	return CommandEnded{&executorv1.AwaitOthersRequest{Session: r.Session, Report: r.Report}}
}

func TestContainerStartsOnlyAfterAllItsDependenciesSucceed(t *testing.T) {
	main, other := report("main", causeNone, 0), report("other", causeNone, 0)
	for name, c := range map[string]struct {
		events []Event
		want   string
	}{
		"one still runs":                  {[]Event{main}, "wait"},
		"both have succeeded":             {[]Event{main, other}, "start"},
		"one has yet to read its outputs": {[]Event{commandEnded("main", causeNone, 0), other}, "start"},
		"one fails while the other runs":  {[]Event{report("other", causeExitCode, 3)}, "other 3"},
		"one dies with no report":         {[]Event{pod(running, 0, exit("other", causeOOM, 137))}, "other 137"},
		"one fails with code 0":           {[]Event{report("other", landfallv1.Cause_CAUSE_OUTPUT, 0)}, "other 1"},
		"they succeed after a cancel":     {[]Event{Cancel{}, main, other}, "wait"},
		"one is stopped by a cancel":      {[]Event{Cancel{}, report("other", causeCancelled, 143)}, "wait"},
	} {
		s := play(t, claimedSet(t), c.events...)
		response, err := s.MayStart(claim("last").Session())
		got := "wait"
		if failed := response.GetFailed(); failed != nil {
			got = fmt.Sprint(failed.GetContainer(), " ", failed.GetExitCode())
		} else if response.GetStart() {
			got = "start"
		}
		if started := s.Snapshot().GetContainers()[0].GetStartedAt() != nil; got != c.want || err != nil || started != (got == "start") {
			t.Errorf("%s: got %s (started: %v, error: %v), want %s", name, got, started, err, c.want)
		}
	}
}

func TestWaitingForADependencyHasNoDeadline(t *testing.T) {
	if s := play(t, claimedSet(t), pod(running, 0), after(1000*time.Hour)); s.Ended() {
		t.Errorf("it ended: %v", s.Ending)
	}
}

func TestSetBlamesTheContainerThatFailedByItselfAndTakesMainsExitCode(t *testing.T) {
	s := play(t, claimedSet(t), report("other", causeExitCode, 3), report("last", causeDependency, 3), report("main", causeNone, 0))
	if e := s.Ending; e.GetMessage() != "other reported" || e.GetOutputs().ExitCode == nil || e.GetOutputs().GetExitCode() != 0 {
		t.Errorf("got %v", e)
	}
	for i, want := range []landfallv1.Cause{causeDependency, causeNone, causeExitCode} {
		if c := s.Snapshot().GetContainers()[i]; c.GetEnding() == nil || c.GetEnding().GetCause() != want {
			t.Errorf("got %v, want %v", c, want)
		}
	}
}

func TestOutputsAreReadOnceEveryCommandHasEnded(t *testing.T) {
	s := play(t, claimedSet(t), commandEnded("main", causeNone, 0), report("other", causeNone, 0))
	if s.CommandsEnded() {
		t.Error("one command still runs")
	}
	if s = play(t, s, report("last", causeNone, 0)); !s.CommandsEnded() {
		t.Error("no command runs")
	}
	s = play(t, s, report("main", landfallv1.Cause_CAUSE_OUTPUT, 0))
	if main := s.Snapshot().GetContainers()[1]; s.Ending.GetCause() != landfallv1.Cause_CAUSE_OUTPUT || main.GetEnding().GetCause() != causeNone {
		t.Errorf("the attempt ended with %v, and its container with %v", s.Ending, main)
	}
}

func TestAttemptIsReadyOnceItsPodIsAndEveryContainerHasClaimed(t *testing.T) {
	ready := Observation{Pod: &collectorv1.PodState{Stage: running, Ready: true}}
	s := play(t, opened(), ready, claim("main"))
	if s.Snapshot().GetReady() || !play(t, s, claim("side")).Snapshot().GetReady() {
		t.Error("it was ready too early, or never")
	}
}

func TestOnlyAnAttemptsOwnExecutorsMayChangeIt(t *testing.T) {
	s, other := claimedSet(t), claimAs("main", "token", "another").Session()
	progress := &landfallv1.Progress{Done: 1, Total: 2}
	_, startErr := s.MayStart(other)
	_, endErr := s.Apply(CommandEnded{&executorv1.AwaitOthersRequest{Session: other}}, epoch)
	_, progressErr := s.Apply(Progress{&executorv1.SetProgressRequest{Session: other, Progress: progress}}, epoch)
	for _, err := range []error{startErr, endErr, progressErr} {
		if !errors.Is(err, ErrDenied) {
			t.Errorf("got %v", err)
		}
	}
	s = play(t, s, Progress{&executorv1.SetProgressRequest{Session: claim("main").Session(), Progress: progress}})
	if got := s.Snapshot().GetProgress(); got.GetDone() != 1 {
		t.Errorf("the progress is %v", got)
	}
}
