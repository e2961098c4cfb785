// Package auth has the commands about signing in.
package auth

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"

	"github.com/spf13/cobra"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/landfall-workflows/landfall/cmd/landfall/internal/cli"
	"github.com/landfall-workflows/landfall/cmd/landfall/internal/render"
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
			header, err := clusterToken(cmd.Context(), clientcmd.NewNonInteractiveDeferredLoadingClientConfig(rules, overrides))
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

// clusterToken has client-go prepare a request that is never sent, so that credential plugins work.
func clusterToken(ctx context.Context, kubeconfig clientcmd.ClientConfig) (string, error) {
	config, err := kubeconfig.ClientConfig()
	if err != nil {
		return "", fmt.Errorf("read the kubeconfig: %w", err)
	}
	var last lastAuthorization
	transport, err := rest.HTTPWrappersForConfig(config, &last)
	if err != nil {
		return "", err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, "/", nil)
	if err != nil {
		return "", err
	}
	response, err := transport.RoundTrip(request)
	if err != nil {
		return "", fmt.Errorf("get the kubeconfig's token: %w", err)
	}
	defer response.Body.Close()
	if !strings.HasPrefix(string(last), "Bearer ") {
		return "", errors.New("the kubeconfig has no token, as when it signs in with a certificate: use `kubectl create token ACCOUNT`")
	}
	return string(last), nil
}

// lastAuthorization is a transport that sends nothing, and keeps the request's Authorization header.
type lastAuthorization string

func (l *lastAuthorization) RoundTrip(request *http.Request) (*http.Response, error) {
	*l = lastAuthorization(request.Header.Get("Authorization"))
	return &http.Response{StatusCode: http.StatusOK, Body: http.NoBody}, nil
}
