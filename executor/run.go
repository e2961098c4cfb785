package executor

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"

	"google.golang.org/protobuf/proto"

	"github.com/landfall-workflows/landfall/executor/internal/link"
	"github.com/landfall-workflows/landfall/executor/internal/logs"
	"github.com/landfall-workflows/landfall/executor/internal/proc"
	"github.com/landfall-workflows/landfall/executor/internal/progress"
	"github.com/landfall-workflows/landfall/pkg/platform/fault"
	executorv1 "github.com/landfall-workflows/landfall/proto/landfall/executor/v1"
)

// run is the life of an executor. It returns the command's exit code.
func run(log *slog.Logger) (int, error) {
	signals := proc.Interrupts()
	if err := proc.TakeCharge(); err != nil {
		return 0, err
	}
	s, err := takeSettings()
	if err != nil {
		return 0, err
	}
	collector, err := link.Dial(s.collector, log)
	if err != nil {
		return 0, err
	}
	defer collector.Close()
	if s.shared {
		return serve(collector, s, signals, log)
	}
	fault.Crash(fault.BeforeClaim)
	session, err := claim(collector.Claim, s.claim, signals)
	if err != nil {
		return 0, fmt.Errorf("the command was not started: %w", err)
	}
	fault.Crash(fault.AfterClaim)
	return perform(session, s, signals, nil)
}

var errInterrupted = errors.New("interrupted")

type claimCall func(context.Context, *executorv1.ClaimRequest) (*link.Session, error)

// claim gives up only if it is refused or interrupted.
func claim(call claimCall, request *executorv1.ClaimRequest, signals <-chan os.Signal) (*link.Session, error) {
	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()
	var session *link.Session
	claimed := make(chan error, 1)
	go func() {
		var err error
		session, err = call(ctx, request)
		claimed <- err
	}()
	select {
	case err := <-claimed:
		return session, err
	case signal := <-signals:
		return nil, fmt.Errorf("%w: got %s before the claim was answered", errInterrupted, proc.SignalName(signal))
	}
}

// perform runs a claimed task and reports on it. The lease is kept up until the report is in.
func perform(session *link.Session, s settings, signals <-chan os.Signal, v *visit) (int, error) {
	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()
	stop, lost := make(chan struct{}), make(chan error, 1)
	go func() { lost <- session.KeepAlive(ctx, func() { close(stop) }) }()

	progressFile := filepath.Join(s.scratch, session.Task.GetContainer()+".progress")
	if err := os.Setenv(progress.EnvFile, progressFile); err != nil {
		return 0, err
	}
	go progress.Follow(ctx, progressFile, session.SetProgress)

	j := job{task: session.Task, scratch: s.scratch, logs: logs.NewBuffer()}
	shipping, stopShipping := context.WithCancel(ctx)
	go j.logs.Ship(shipping, session.AppendLogs)
	end := v.work(&j, session, s, orders{stop: stop, lost: lost, signals: signals})
	stopShipping()
	if end.lost != nil {
		return 0, fmt.Errorf("killed the command, since its attempt is over: %w", end.lost)
	}

	report, wroteBack := j.writeBack(s.keeper, j.report(end))
	fault.Crash(fault.BeforeReport)
	stays := !wroteBack && v.end(report, signals)
	if err := session.Complete(ctx, report, j.logs.Rest(link.MaxPayload-proto.Size(report)), stays); err != nil {
		return 0, fmt.Errorf("the command ended with exit code %d, but: %w", end.code, err)
	}
	fault.Crash(fault.AfterReport)
	return int(end.code), nil
}
