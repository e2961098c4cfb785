package workflow

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/landfall-workflows/landfall/cmd/landfall/internal/cli"
	"github.com/landfall-workflows/landfall/cmd/landfall/internal/follow"
	"github.com/landfall-workflows/landfall/cmd/landfall/internal/render"
	"github.com/landfall-workflows/landfall/pkg/spec"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
)

// startFlags say how to print the workflows that a command has started, and whether to follow them.
type startFlags struct {
	printer

	wait, watch, log bool
}

func (f *startFlags) addStartFlags(cmd *cobra.Command) {
	cli.AddOutputFlag(cmd, &f.Format, "print the workflow in this format", "name", "json", "yaml", "wide")
	flags := cmd.Flags()
	flags.BoolVarP(&f.wait, "wait", "w", false, "wait for the end, and fail if a workflow does")
	flags.BoolVar(&f.watch, "watch", false, "show the steps until the end")
	flags.BoolVar(&f.log, "log", false, "show the logs until the end, and fail if a workflow does")
}

func (f *startFlags) follow(ctx context.Context, s cli.Session, workflow *landfallv1.Workflow) error {
	if f.ForPrograms() {
		s.Stdout = s.Stderr
	}
	namespace, name := workflow.GetNamespace(), workflow.GetName()
	if f.watch {
		run, err := follow.Watch(ctx, s, namespace, name, render.Tree{Keep: f.Keep}, f.log)
		if err != nil || !f.wait && !f.log {
			return err
		}
		return follow.Failure(run)
	}
	if f.log {
		filter := &landfallv1.LogFilter{Container: spec.MainContainer}
		request := &landfallv1.ReadLogsRequest{Namespace: namespace, Name: name, Filter: filter, Follow: true}
		if err := follow.Logs(ctx, s, request, false); err != nil {
			return err
		}
	}
	if f.log || f.wait {
		return follow.Wait(ctx, s, namespace, name)
	}
	return nil
}
