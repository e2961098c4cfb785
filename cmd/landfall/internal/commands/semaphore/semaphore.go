// Package semaphore has the commands under `landfall sync`, which keep semaphores in the database.
package semaphore

import (
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/landfall-workflows/landfall/cmd/landfall/internal/cli"
	"github.com/landfall-workflows/landfall/cmd/landfall/internal/render"
	"github.com/landfall-workflows/landfall/cmd/landfall/internal/usage"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
)

// Command gives `landfall sync`.
func Command(g *cli.Globals) *cobra.Command {
	create := newLimitVerb(g, "create", "Make a semaphore")
	return cli.Group(
		&cobra.Command{Use: "sync", Short: "Keep the semaphores that workflows name by database.key", Example: create.Example},
		create,
		newLimitVerb(g, "update", "Change a semaphore's limit"),
		newVerb(g, "get", "Show a semaphore's limit and its use", show),
		newVerb(g, "delete", "Delete a semaphore that nothing holds or waits for", remove),
	)
}

func newLimitVerb(g *cli.Globals, verb, short string) *cobra.Command {
	var limit int32
	cmd := newVerb(g, verb, short, func(ctx context.Context, s cli.Session, key string) error {
		return setLimit(ctx, s, key, limit, verb == "create")
	})
	cmd.Example += " --limit 3"
	cmd.Flags().Int32Var(&limit, "limit", 0, "how many may hold it at once")
	cobra.CheckErr(cmd.MarkFlagRequired("limit"))
	return cmd
}

func newVerb(g *cli.Globals, verb, short string, do func(ctx context.Context, s cli.Session, key string) error) *cobra.Command {
	kind := "database"
	cmd := &cobra.Command{
		Use: verb + " KEY", Short: short, Example: "  landfall sync " + verb + " warehouse",
		Args: func(cmd *cobra.Command, keys []string) error {
			if kind != "database" || cmd.Flags().Changed("cm-name") {
				return errors.New("only database semaphores are kept here: change a ConfigMap's limit with kubectl, or with no cluster with 'landfall apply'")
			}
			return usage.Args("a semaphore's key", 1)(cmd, keys)
		},
		RunE: g.Connected(func(ctx context.Context, s cli.Session, keys []string) error { return do(ctx, s, keys[0]) }),
	}
	cmd.Flags().StringVar(&kind, "type", kind, "only database")
	cmd.Flags().String("cm-name", "", "")
	cobra.CheckErr(cmd.Flags().MarkHidden("cm-name"))
	return cmd
}

// setLimit creates a semaphore, or updates one. The API has one call for both.
func setLimit(ctx context.Context, s cli.Session, key string, limit int32, create bool) error {
	_, err := s.Client.Semaphores.GetSemaphore(ctx, &landfallv1.GetSemaphoreRequest{Namespace: s.Namespace(), Key: key})
	switch {
	case create && err == nil:
		return fmt.Errorf("semaphore %q already exists: use sync update", key)
	case err != nil && (!create || status.Code(err) != codes.NotFound):
		return err
	}
	response, err := s.Client.Semaphores.SetSemaphore(ctx, &landfallv1.SetSemaphoreRequest{Namespace: s.Namespace(), Key: key, Limit: limit})
	if err == nil {
		_, err = fmt.Fprint(s.Stdout, render.Semaphore(response.GetSemaphore()))
	}
	return err
}

func show(ctx context.Context, s cli.Session, key string) error {
	response, err := s.Client.Semaphores.GetSemaphore(ctx, &landfallv1.GetSemaphoreRequest{Namespace: s.Namespace(), Key: key})
	if err == nil {
		_, err = fmt.Fprint(s.Stdout, render.Semaphore(response.GetSemaphore()))
	}
	return err
}

func remove(ctx context.Context, s cli.Session, key string) error {
	return s.ForEachName([]string{key}, "deleted", func(key string) error {
		_, err := s.Client.Semaphores.DeleteSemaphore(ctx, &landfallv1.DeleteSemaphoreRequest{Namespace: s.Namespace(), Key: key})
		return err
	})
}
