// Package task claims a container's task, runs it, and reports how it ended.
//
// The claim comes before anything starts, so a command starts at most once. While the command runs,
// heartbeats and logs are sent; an outage of the collector holds up neither the command nor its output.
// Once it has exited, what is left of its process tree is killed, the outputs are read, and the report
// is sent until it is acknowledged.
//
// This package decides the order of those things, and package proc deals with the operating system.
package task

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"net"
	"os"
	"path/filepath"
	"syscall"
	"time"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/landfall-workflows/landfall/executor/internal/artifacts"
	"github.com/landfall-workflows/landfall/executor/internal/collector"
	"github.com/landfall-workflows/landfall/executor/internal/logs"
	"github.com/landfall-workflows/landfall/executor/internal/outputs"
	"github.com/landfall-workflows/landfall/executor/internal/pause"
	"github.com/landfall-workflows/landfall/executor/internal/proc"
	"github.com/landfall-workflows/landfall/executor/internal/progress"
	"github.com/landfall-workflows/landfall/executor/internal/workspace"
	"github.com/landfall-workflows/landfall/executor/internal/writeback"
	"github.com/landfall-workflows/landfall/pkg/platform/fault"
	executorv1 "github.com/landfall-workflows/landfall/proto/landfall/executor/v1"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
)

// envTraceparent is where OpenTelemetry's tools look for the span that a process runs in.
const envTraceparent = "TRACEPARENT"

// Options describe the container that the executor runs in.
type Options struct {
	Claim             *executorv1.ClaimRequest
	Scratch, ToolsDir string
	SharedPod         bool
	// Exec and HostScratch are the values of startup's variables.
	Exec, HostScratch string
	// FailureNote, if any, ends the log of a command that fails.
	FailureNote string
	// Supervisor is nil unless this is an isolated container of the process runtime.
	Supervisor net.Conn
	Signals    <-chan os.Signal
	Log        *slog.Logger
}

// Run returns the command's exit code. In a shared pod it runs one attempt's task after another, until
// one leaves the container unfit for more or the collector has none, and returns the last exit code.
func Run(client *collector.Client, o Options) (int, error) {
	claim, container := client.Claim, &workspace.Container{Scratch: o.Scratch}
	if o.SharedPod {
		claim = client.ClaimNext
	}
	for {
		fault.Crash(fault.BeforeClaim)
		var session *collector.Session
		var err error
		stopped := stops{signals: o.Signals}.during(func(ctx context.Context) { session, err = claim(ctx, o.Claim) })
		switch {
		case o.SharedPod && (stopped != nil || err == nil && session == nil):
			return 0, nil
		case stopped != nil:
			return 0, fmt.Errorf("the command was not started: interrupted: got %s before the claim was answered", stopped.interruptedBy)
		case err != nil:
			return 0, fmt.Errorf("the command was not started: %w", err)
		}
		fault.Crash(fault.AfterClaim)
		a := attempt{Options: o, session: session, task: session.Task, logs: logs.NewBuffer()}
		if o.SharedPod {
			if a.workspace, a.workspaceErr = container.Prepare(a.task); a.workspaceErr == nil {
				a.Scratch = a.workspace.Scratch
			}
		}
		if code, reusable, err := a.run(); err != nil || !reusable {
			return code, err
		}
	}
}

// attempt is this container's part in one attempt, from the claim to the report.
type attempt struct {
	Options

	session *collector.Session
	task    *executorv1.Task
	// Only a shared pod has a workspace, or an error from preparing it.
	workspace    *workspace.Workspace
	workspaceErr error

	stops   stops
	logs    *logs.Buffer
	command command
	timing  executorv1.Timing
	// pauses are for the collector to hear of.
	pauses chan *executorv1.Pause

	// saved are the output artifacts that were stored, and saveErr is why some were not.
	saved   []*landfallv1.Artifact
	saveErr error
}

// run renews the lease until the report is acknowledged. It says whether the pod can take another attempt.
func (a *attempt) run() (code int, reusable bool, err error) {
	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()
	cancelled, lost := make(chan struct{}), make(chan error, 1)
	go func() { lost <- a.session.KeepAlive(ctx, func() { close(cancelled) }) }()
	a.stops = stops{cancelled: cancelled, lost: lost, signals: a.Signals}

	progressFile := filepath.Join(a.Scratch, a.task.GetContainer()+".progress")
	if err := os.Setenv(progress.EnvFile, progressFile); err != nil {
		return 0, false, err
	}
	go progress.Follow(ctx, progressFile, a.session.SetProgress)
	a.pauses = make(chan *executorv1.Pause, maxPauseChanges)
	go a.session.SendPauses(ctx, a.pauses)

	sending, stopSending := context.WithCancel(ctx)
	go a.logs.Send(sending, a.session.AppendLogs)
	end := a.execute()
	stopSending()
	if end.lost != nil {
		return 0, false, fmt.Errorf("killed the command, since its attempt is over: %w", end.lost)
	}

	if a.task.GetDebug() {
		return 0, false, a.offer(a.commandReport(end))
	}
	report := a.report(end)
	a.offerFailure(end, report)
	wroteBack := a.writeBack(report)
	fault.Crash(fault.BeforeReport)
	reusable = a.SharedPod && !wroteBack && a.cleanUp(report)
	if err := a.session.Complete(ctx, report, a.logs.Remaining(collector.MaxPayload-proto.Size(report)), reusable); err != nil {
		return 0, false, fmt.Errorf("the command ended with exit code %d, but: %w", end.code, err)
	}
	fault.Crash(fault.AfterReport)
	return int(end.code), reusable, nil
}

// execute runs the command between the loading of its inputs and the saving of its outputs.
func (a *attempt) execute() termination {
	mover := &artifacts.Mover{Artifacts: a.task.GetArtifacts(), Store: a.session.Store(), Scratch: a.Scratch}
	a.command = command{task: a.task, scratch: a.Scratch, logs: a.logs}
	if a.workspaceErr != nil {
		return termination{code: exitCannotExecute, startErr: a.workspaceErr}
	}
	if traceparent := a.task.GetTraceparent(); traceparent != "" {
		setenv := os.Setenv
		if a.SharedPod {
			setenv = a.workspace.Setenv
		}
		_ = setenv(envTraceparent, traceparent) // The name and the value are valid, which is all that can fail.
	}
	if end := a.loadInputs(mover); end != nil {
		return *end
	}
	if end := a.awaitDependencies(); end != nil {
		return *end
	}
	if a.task.GetDebug() {
		return termination{}
	}
	before, after := pause.Container{Name: a.task.GetContainer(), Scratch: a.Scratch, Exec: a.Exec, HostScratch: a.HostScratch}.Markers()
	if stopped := a.pause(before); stopped != nil {
		return *stopped
	}
	began := time.Now()
	end := a.command.runWithRetries(a.stops, mover.Log())
	a.timing.Command = since(began)
	a.pauseAfter(&end, after)
	if a.session.SharesOutputs && !end.stopped() {
		a.awaitOthers(&end)
	}
	if end.lost == nil {
		a.saveOutputs(mover)
	}
	return end
}

// loadInputs returns a termination if the command must not start.
func (a *attempt) loadInputs(mover *artifacts.Mover) *termination {
	if mover.Artifacts == nil {
		return nil
	}
	var err error
	began := time.Now()
	stopped := a.stops.during(func(ctx context.Context) { err = mover.Prepare(ctx, a.ToolsDir, a.session.SealKey) })
	if len(mover.Artifacts.GetInputs()) > 0 {
		a.timing.Inputs = since(began)
	}
	if stopped != nil || err == nil {
		return stopped
	}
	if a.SharedPod && (errors.Is(err, fs.ErrPermission) || errors.Is(err, syscall.EROFS)) {
		err = fmt.Errorf("%w: in a reused pod the step's own user puts inputs in place, so give "+
			"it a path that this user may write to, or set landfall.io/reuse-pods to \"false\" on the template", err)
	}
	return &termination{code: ExitFailure, inputErr: err}
}

// awaitDependencies is for a container set. It returns a termination if the command must not start.
func (a *attempt) awaitDependencies() *termination {
	if len(a.task.GetAfter()) == 0 {
		return nil
	}
	var end termination
	stopped := a.stops.during(func(ctx context.Context) { end.dependency, end.lost = a.session.AwaitDependencies(ctx) })
	if stopped != nil || end.dependency == nil && end.lost == nil {
		return stopped
	}
	end.code = end.dependency.GetExitCode()
	return &end
}

// awaitOthers lets the rest of a container set finish, since any of it may write the outputs. A signal
// leaves those unfinished, so it counts as an interruption.
func (a *attempt) awaitOthers(end *termination) {
	report := a.commandReport(*end)
	if stopped := a.stops.during(func(ctx context.Context) { end.lost = a.session.AwaitOthers(ctx, report) }); stopped != nil {
		end.lost, end.interruptedBy = stopped.lost, stopped.interruptedBy
	}
}

// saveOutputs gives up only if the attempt is lost. A step that is told to stop has its grace period for it.
func (a *attempt) saveOutputs(mover *artifacts.Mover) {
	if len(mover.Artifacts.GetOutputs()) == 0 && mover.Artifacts.GetLog() == nil {
		return
	}
	began := time.Now()
	stops{lost: a.stops.lost}.during(func(ctx context.Context) { a.saved, a.saveErr = mover.Save(ctx) })
	a.timing.Outputs = since(began)
}

func (a *attempt) report(end termination) *executorv1.Report {
	values, failure, err := a.command.outputs()
	return a.reportOf(end, values, failure, err)
}

func (a *attempt) reportOf(end termination, values *landfallv1.Values, failure string, err error) *executorv1.Report {
	values.ExitCode, values.Artifacts = &end.code, a.saved
	cause, message := end.cause(cmp.Or(err, a.saveErr))
	if cause == landfallv1.Cause_CAUSE_EXIT_CODE && failure != "" {
		message += ": " + failure
	}
	if a.FailureNote != "" && cause != landfallv1.Cause_CAUSE_UNSPECIFIED && !end.stopped() && end.dependency == nil && !a.task.GetAction() {
		fmt.Fprintln(a.logs.Stream(), "landfall:", a.FailureNote)
	}
	return &executorv1.Report{Cause: cause, Message: a.message(message), Outputs: values, Timing: a.tracedTiming()}
}

// commandReport says how the command ended, and has none of its outputs.
func (a *attempt) commandReport(end termination) *executorv1.Report {
	cause, message := end.cause(nil)
	return &executorv1.Report{Cause: cause, Message: a.message(message), Outputs: &landfallv1.Values{ExitCode: &end.code}, Timing: a.tracedTiming()}
}

// message puts the container's name before a report's text, if there is any.
func (a *attempt) message(text string) string {
	if text == "" {
		return ""
	}
	return a.task.GetContainer() + ": " + outputs.Message(text)
}

// tracedTiming stands in for spans: a pod may reach only the collector, so the collector exports them.
func (a *attempt) tracedTiming() *executorv1.Timing {
	if a.task.GetTraceparent() == "" {
		return nil
	}
	return &a.timing
}

func since(start time.Time) *executorv1.Interval {
	return &executorv1.Interval{Start: timestamppb.New(start), End: timestamppb.Now()}
}

// writeBack has the supervisor apply to the host what the command did beside its declared paths. It
// follows the reading of the outputs, which may be links to those files. Its failure fails the report.
func (a *attempt) writeBack(report *executorv1.Report) (changed bool) {
	if a.Supervisor == nil {
		return false
	}
	result, log := writeback.Request(a.Supervisor), a.logs.Stream()
	for _, note := range result.Notes {
		fmt.Fprintln(log, "landfall:", outputs.ValidUTF8(note))
	}
	if result.Failure != "" && report.GetCause() == landfallv1.Cause_CAUSE_UNSPECIFIED {
		report.Cause, report.Message = landfallv1.Cause_CAUSE_OUTPUT, a.message(result.Failure)
	}
	return result.Changed
}

// cleanUp clears the workspace after a success, and reports whether the pod can take another attempt.
// After a failure it leaves everything as it is.
func (a *attempt) cleanUp(report *executorv1.Report) bool {
	if report.GetCause() != landfallv1.Cause_CAUSE_UNSPECIFIED || len(a.Signals) > 0 {
		return false
	}
	err := errors.New("a process of the step cannot be killed")
	if !proc.HasSurvivors() {
		err = a.workspace.Clean()
	}
	if err != nil {
		a.Log.Info("this pod will not be reused", "reason", err)
	}
	return err == nil
}
