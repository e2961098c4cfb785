package workflow

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/spf13/cobra"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/landfall-workflows/landfall/cmd/landfall/internal/cli"
	"github.com/landfall-workflows/landfall/cmd/landfall/internal/follow"
	"github.com/landfall-workflows/landfall/cmd/landfall/internal/selector"
	"github.com/landfall-workflows/landfall/cmd/landfall/internal/usage"
	"github.com/landfall-workflows/landfall/pkg/client"
)

// leastTimeout leaves the server time to say whether a workflow has ended, however short --timeout is.
const leastTimeout = 5 * time.Second

type waitCommand struct {
	ignoreNotFound bool
	timeout        time.Duration
	given          func(flag string) bool
}

func newWaitCommand(g *cli.Globals) *cobra.Command {
	c := &waitCommand{}
	cmd := &cobra.Command{
		Use:   "wait WORKFLOW...",
		Short: "Wait until workflows have ended, and fail if any did",
		Example: `  landfall wait @latest --timeout 10m
  landfall wait $(landfall list --running -o name) --ignore-not-found`,
		Args: usage.Args(selector.WorkflowArg, usage.Many),
		RunE: g.Connected(c.run),
	}
	cmd.Flags().BoolVar(&c.ignoreNotFound, "ignore-not-found", false, "ignore workflows that do not exist")
	cmd.Flags().DurationVar(&c.timeout, "timeout", 0, "give up after this `DURATION`, and exit with 124; 0 looks once (default no limit)")
	c.given = cmd.Flags().Changed
	return cmd
}

func (c *waitCommand) run(ctx context.Context, s cli.Session, names []string) error {
	if c.timeout < 0 {
		return usage.Errorf("--timeout is %s, but may not be negative", c.timeout)
	}
	// All at once, since one may be deleted soon after it ends, while another still runs.
	errs := make([]error, len(names))
	var waits sync.WaitGroup
	s.Stdout = &cli.LineWriter{Out: s.Stdout}
	for i, name := range names {
		waits.Go(func() {
			if err := c.wait(ctx, s, name); !c.ignoreNotFound || status.Code(err) != codes.NotFound {
				errs[i] = err
			}
		})
	}
	waits.Wait()
	// A failure decides the exit code, since waiting longer would not change it.
	if slices.ContainsFunc(errs, func(err error) bool { return err != nil && !errors.Is(err, cli.ErrTimedOut) }) {
		for i, err := range errs {
			if errors.Is(err, cli.ErrTimedOut) {
				errs[i] = errors.New(err.Error())
			}
		}
	}
	return errors.Join(errs...)
}

func (c *waitCommand) wait(ctx context.Context, s cli.Session, name string) error {
	if !c.given("timeout") {
		return follow.Wait(ctx, s, s.Namespace(), name)
	}
	waiting, cancel := context.WithTimeout(ctx, c.timeout)
	defer cancel()
	looking, cancelLook := context.WithTimeout(ctx, max(c.timeout, leastTimeout))
	defer cancelLook()
	workflow, err := s.Client.Summary(looking, s.Namespace(), name)
	switch {
	case err != nil:
		return err
	case client.Ended(workflow.GetPhase()):
		waiting = looking
	}
	err = follow.Wait(waiting, s, s.Namespace(), workflow.GetName())
	if code := status.Code(err); code != codes.DeadlineExceeded && (code != codes.Unavailable || waiting.Err() == nil) {
		return err
	}
	return fmt.Errorf("%w after %s: workflow %s has not ended, and goes on", cli.ErrTimedOut, c.timeout, workflow.GetName())
}
