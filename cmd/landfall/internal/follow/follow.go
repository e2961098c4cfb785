// Package follow stays with a workflow while it runs: it shows its steps, prints its logs, or waits for its end.
package follow

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/landfall-workflows/landfall/cmd/landfall/internal/cli"
	"github.com/landfall-workflows/landfall/cmd/landfall/internal/render"
	"github.com/landfall-workflows/landfall/pkg/client"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
)

// Watch displays a workflow until it has ended, and returns its last summary and nodes.
func Watch(ctx context.Context, s cli.Session, namespace, name string, tree render.Tree, withLogs bool, observers ...func(client.Update)) (*client.Run, error) {
	var shown func(*landfallv1.LogLine)
	if withLogs {
		shown = func(*landfallv1.LogLine) {}
	}
	return WatchLines(ctx, s, namespace, name, tree, shown, observers...)
}

// WatchLines is [Watch] that calls shown after each line of the logs. If that is nil, there are no logs.
func WatchLines(
	ctx context.Context, s cli.Session, namespace, name string, tree render.Tree, shown func(*landfallv1.LogLine), observers ...func(client.Update),
) (*client.Run, error) {
	tree.Style = s.Style(s.Stdout)
	display := render.NewDisplay(s.Stdout, tree)
	defer display.Close()
	s.Notices.SetDisplay(display)
	defer s.Notices.SetDisplay(nil)

	run := &client.Run{Nodes: client.Nodes{}}
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error {
		for update, err := range s.Client.Watch(ctx, namespace, name) {
			if err != nil {
				return err
			}
			run.Workflow = update.Workflow
			run.Nodes.Apply(update)
			display.Update(update)
			for _, observe := range observers {
				observe(update)
			}
		}
		return nil
	})
	if shown != nil {
		group.Go(func() error {
			for line, err := range s.Client.ReadLogs(ctx, &landfallv1.ReadLogsRequest{Namespace: namespace, Name: name, Follow: true}) {
				if err != nil {
					return err
				}
				display.Log(line)
				shown(line)
			}
			return nil
		})
	}
	return run, group.Wait()
}

// Logs prints the lines that a request selects.
func Logs(ctx context.Context, s cli.Session, request *landfallv1.ReadLogsRequest, timestamps bool) error {
	p := newLogPrinter(s, request, timestamps)
	return eachLine(s.Client.ReadLogs(ctx, request), p.print)
}

type logPrinter struct {
	session cli.Session
	format  render.LogFormat
	printed bool
}

func newLogPrinter(s cli.Session, request *landfallv1.ReadLogsRequest, timestamps bool) *logPrinter {
	return &logPrinter{session: s, format: render.LogFormat{Style: s.Style(s.Stdout), Timestamps: timestamps, Containers: request.GetFilter().GetContainer() == ""}}
}

func eachLine(lines iter.Seq2[*landfallv1.LogLine, error], take func(*landfallv1.LogLine) error) error {
	for line, err := range lines {
		if err == nil {
			err = take(line)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (p *logPrinter) print(line *landfallv1.LogLine) error {
	p.printed = true
	_, err := fmt.Fprintln(p.session.Stdout, p.format.Line(line))
	return err
}

// Wait prints how a workflow ended, and fails if it ended badly.
func Wait(ctx context.Context, s cli.Session, namespace, name string) error {
	workflow, err := s.Client.Wait(ctx, namespace, name)
	if err != nil {
		return err
	}
	fmt.Fprintln(s.Stdout, render.Headline(workflow, time.Now()))
	if !client.EndedBadly(workflow.GetPhase()) {
		return nil
	}
	run, err := s.Client.Get(ctx, namespace, workflow.GetName())
	if err != nil {
		return Failure(&client.Run{Workflow: workflow}) // it failed, even if its steps can no longer be read
	}
	return Failure(run)
}

// Failure is the error that names the failed steps of a run, or nil if it did not end badly.
func Failure(run *client.Run) error {
	if !client.EndedBadly(run.Workflow.GetPhase()) {
		return nil
	}
	return errors.New(render.Failure(run.Workflow, run.Nodes))
}
