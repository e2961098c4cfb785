package run

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"github.com/landfall-workflows/landfall/cmd/landfall/internal/cli"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
)

// interrupts are the signals that would otherwise end this process while it has steps to clean up.
type interrupts struct {
	signals chan os.Signal
	// brokenPipes is never read. Catching SIGPIPE turns a closed output into failed writes.
	brokenPipes chan os.Signal
}

func catchInterrupts() interrupts {
	in := interrupts{signals: make(chan os.Signal, 3), brokenPipes: make(chan os.Signal, 1)}
	signal.Notify(in.signals, os.Interrupt, syscall.SIGTERM)
	if !signal.Ignored(syscall.SIGHUP) { // as it is under nohup
		signal.Notify(in.signals, syscall.SIGHUP)
	}
	signal.Notify(in.brokenPipes, syscall.SIGPIPE)
	return in
}

func (in interrupts) release() {
	signal.Stop(in.signals)
	signal.Stop(in.brokenPipes)
}

func (in interrupts) pending() bool { return len(in.signals) > 0 }

// await reports whether a signal came before the context ended.
func (in interrupts) await(ctx context.Context) bool {
	select {
	case <-in.signals:
		return true
	case <-ctx.Done():
		return false
	}
}

// escalate stops the workflow at the first signal, terminates it at the second, and gives up
// waiting for it at the third.
func (in interrupts) escalate(ctx context.Context, s cli.Session, workflow *landfallv1.Workflow, cancel context.CancelCauseFunc) {
	namespace, name := workflow.GetNamespace(), workflow.GetName()
	note := func(text string, err error) {
		if err != nil {
			text = s.Explain(err)
		}
		fmt.Fprintln(s.Notices, text)
	}
	if !in.await(ctx) {
		return
	}
	_, err := s.Client.Workflows.StopWorkflow(ctx, &landfallv1.StopWorkflowRequest{Namespace: namespace, Name: name})
	note("Stopping. Exit handlers will run; interrupt again to stop them too.", err)
	if !in.await(ctx) {
		return
	}
	_, err = s.Client.Workflows.TerminateWorkflow(ctx, &landfallv1.TerminateWorkflowRequest{Namespace: namespace, Name: name})
	note("Terminating. Interrupt again to wait no longer.", err)
	if in.await(ctx) {
		cancel(errors.New("interrupted before the workflow ended"))
	}
}
