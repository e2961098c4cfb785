package cli

import (
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/landfall-workflows/landfall/cmd/landfall/internal/render"
	"github.com/landfall-workflows/landfall/cmd/landfall/internal/usage"
	"github.com/landfall-workflows/landfall/pkg/client"
	"github.com/landfall-workflows/landfall/pkg/platform/tracing"
)

// ErrTimedOut is wrapped by the error of a command whose --timeout has passed, which has an exit code of its own.
var ErrTimedOut = errors.New("timed out")

// Session is a console with a server to call.
type Session struct {
	Console

	Client *client.Client
}

// Connected makes a command's RunE out of a function that needs the server.
func (g *Globals) Connected(run func(ctx context.Context, s Session, args []string) error) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) error {
		c, err := g.dial()
		if err != nil {
			return usage.Wrap(err)
		}
		defer c.Close()
		s := Session{g.Console(cmd), c}
		c.OnOutage = func(err error) { fmt.Fprintln(s.Notices, s.describeOutage(err)) }
		return run(InheritTrace(cmd.Context()), s, args)
	}
}

// InheritTrace makes what a step or a CI job submits part of its trace.
func InheritTrace(ctx context.Context) context.Context {
	return tracing.Pass(ctx, os.Getenv("TRACEPARENT"))
}

// Group makes a command that only holds others, and refuses a word that is none of them.
func Group(group *cobra.Command, commands ...*cobra.Command) *cobra.Command {
	group.Args = cobra.NoArgs
	group.RunE = func(cmd *cobra.Command, _ []string) error { return cmd.Help() }
	group.AddCommand(commands...)
	return group
}

// Each goes on after a failure, and returns all the errors.
func Each[T any](items []T, do func(T) error) error {
	var errs []error
	for _, item := range items {
		errs = append(errs, do(item))
	}
	return errors.Join(errs...)
}

// ForEachName is [Each] that prints "NAME done" after each success.
func (c Console) ForEachName(names []string, done string, do func(name string) error) error {
	return Each(names, func(name string) error {
		err := do(name)
		if err == nil {
			fmt.Fprintln(c.Stdout, render.Clean(name), done)
		}
		return err
	})
}
