// Package auth has the commands about signing in.
package auth

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/landfall-workflows/landfall/cmd/landfall/internal/cli"
	"github.com/landfall-workflows/landfall/cmd/landfall/internal/render"
	"github.com/landfall-workflows/landfall/pkg/platform/kubetoken"
)

// Commands gives `landfall auth` and `landfall whoami`.
func Commands(g *cli.Globals) []*cobra.Command {
	token := newTokenCommand()
	return []*cobra.Command{cli.Group(&cobra.Command{Use: "auth", Short: "Get a token to sign in with", Example: token.Example}, token), newWhoamiCommand(g)}
}

func newWhoamiCommand(g *cli.Globals) *cobra.Command {
	return &cobra.Command{
		Use:     "whoami",
		Short:   "Show whom the server takes you for",
		Example: "  LANDFALL_TOKEN=$(kubectl create token ci) landfall whoami",
		Args:    cobra.NoArgs,
		RunE: g.Connected(func(ctx context.Context, s cli.Session, _ []string) error {
			info, err := s.Client.Info(ctx)
			switch user := info.GetUser(); {
			case err != nil:
				return err
			case len(info.GetSignInMethods()) == 0:
				fmt.Fprintln(s.Stdout, "The server has no authentication.")
			case user == nil:
				return status.Error(codes.Unauthenticated, "you have not signed in")
			case len(user.GetGroups()) == 0:
				fmt.Fprintln(s.Stdout, render.Clean(user.GetSubject()))
			default:
				fmt.Fprintln(s.Stdout, render.Clean(fmt.Sprintf("%s (%s)", user.GetSubject(), strings.Join(user.GetGroups(), ", "))))
			}
			return nil
		}),
	}
}

func newTokenCommand() *cobra.Command {
	rules, overrides := clientcmd.NewDefaultClientConfigLoadingRules(), &clientcmd.ConfigOverrides{}
	token := &cobra.Command{
		Use:     "token",
		Short:   "Print the token that kubectl would send to the cluster",
		Example: "  export LANDFALL_TOKEN=$(landfall auth token)",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			header, err := clusterToken(clientcmd.NewNonInteractiveDeferredLoadingClientConfig(rules, overrides))
			if err == nil {
				fmt.Fprintln(cmd.OutOrStdout(), header)
			}
			return err
		},
	}
	token.Flags().StringVar(&rules.ExplicitPath, "kubeconfig", "", "the `FILE` to read (default $KUBECONFIG, else ~/.kube/config)")
	token.Flags().StringVar(&overrides.CurrentContext, "context", "", "the context's `NAME` (default the current one)")
	return token
}

// clusterToken gives it as the value of an Authorization header.
func clusterToken(kubeconfig clientcmd.ClientConfig) (string, error) {
	config, err := kubeconfig.ClientConfig()
	if err != nil {
		return "", fmt.Errorf("read the kubeconfig: %w", err)
	}
	token, err := kubetoken.Of(config)
	if err == nil && token == "" {
		err = errors.New("the kubeconfig has no token, as when it signs in with a certificate: use `kubectl create token ACCOUNT`")
	}
	return "Bearer " + token, err
}
