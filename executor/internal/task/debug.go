package task

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"time"

	"github.com/landfall-workflows/landfall/executor/internal/argv"
	"github.com/landfall-workflows/landfall/executor/internal/collector"
	"github.com/landfall-workflows/landfall/executor/internal/pause"
	"github.com/landfall-workflows/landfall/executor/internal/shell"
	executorv1 "github.com/landfall-workflows/landfall/proto/landfall/executor/v1"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
)

const (
	// maxPauseChanges counts the start and the end of both pauses, and a shell.
	maxPauseChanges = 5
	// flushTimeout is how long an offer waits for the log to be stored.
	flushTimeout = 5 * time.Second
)

// pause waits for a marker, which may be nil. If a stop cuts that short, it returns the termination.
func (a *attempt) pause(marker *pause.Marker) *termination {
	if marker == nil {
		return nil
	}
	fmt.Fprintln(io.MultiWriter(a.logs.Stream(), os.Stderr), "landfall:", marker.Pause.GetMessage())
	a.pauses <- marker.Pause
	defer func() { a.pauses <- nil }()
	return a.stops.during(marker.Await)
}

// pauseAfter keeps the command's exit code, even if a stop ends the pause.
func (a *attempt) pauseAfter(end *termination, marker *pause.Marker) {
	if end.stopped() {
		return
	}
	if stopped := a.pause(marker); stopped != nil {
		end.cancelled, end.interruptedBy, end.lost = stopped.cancelled, stopped.interruptedBy, stopped.lost
	}
}

// offerFailure follows the collection of the outputs, so nothing that is done in a shell changes the report.
func (a *attempt) offerFailure(end termination, report *executorv1.Report) {
	cause := report.GetCause()
	failedByItself := cause != landfallv1.Cause_CAUSE_UNSPECIFIED && cause != landfallv1.Cause_CAUSE_CHILD_FAILED && !end.stopped()
	if !a.session.HasDebugger || !failedByItself || a.task.GetRole() != executorv1.Role_ROLE_MAIN || a.task.GetAction() {
		return
	}
	if err := a.offer(&executorv1.Report{Cause: cause, Message: report.GetMessage(), Outputs: &landfallv1.Values{ExitCode: &end.code}}); err != nil {
		a.Log.Warn("the debugger's shell has failed", "reason", err)
	}
}

// offer lets the debugger have a shell in the container, and returns when it is done or a stop has come.
func (a *attempt) offer(report *executorv1.Report) (err error) {
	line, lineErr := a.command.line()
	// The debugger shows the line, so it gets it without the values of $(VAR), which may be Secrets.
	written := argv.Build(a.task.GetCommand(), a.task.GetArgs(), func(string) (string, bool) { return "", false })
	if lineErr != nil {
		line, written = nil, nil // The shell is of use all the same.
	} else if a.command.script != "" {
		written = written.WithScript(a.command.script)
	}
	a.stops.during(func(ctx context.Context) {
		flushing, cancel := context.WithTimeout(ctx, flushTimeout)
		defer cancel()
		_ = a.session.AppendLogs(flushing, a.logs.Remaining(collector.MaxPayload)) // The report has them again.
		var stream shell.Stream
		var first *executorv1.DebugResponse
		if stream, err = a.session.Debug(ctx, report, shell.Survey(written)); err == nil {
			first, err = stream.Recv()
		}
		if err == nil {
			a.pauses <- &executorv1.Pause{Shell: true, Message: "a shell is open in " + a.task.GetContainer(), Next: "it ends when the shell does"}
			err = shell.Serve(ctx, stream, first.GetShell(), shell.Survey(line), a.Scratch)
		}
	})
	if errors.Is(err, io.EOF) { // The debugger has ended the call.
		return nil
	}
	return err
}
