// Package admin has the commands that run and maintain an installation.
package admin

import (
	"fmt"
	"runtime"

	"github.com/spf13/cobra"

	"github.com/landfall-workflows/landfall/cmd/landfall/internal/certificates"
	"github.com/landfall-workflows/landfall/cmd/landfall/internal/cli"
	"github.com/landfall-workflows/landfall/pkg/platform/version"
)

// Commands gives the commands, which all stand directly under `landfall`.
func Commands(g *cli.Globals) []*cobra.Command {
	return []*cobra.Command{
		newServerCommand(), newDoctorCommand(g), newBackupCommand(), newRestoreCommand(), newStoreAuthorityCommand(), newVersionCommand(),
	}
}

func newVersionCommand() *cobra.Command {
	var short bool
	cmd := &cobra.Command{
		Use:     "version",
		Short:   "Print this program's version",
		Example: "  landfall version --short",
		Args:    cobra.NoArgs,
		Run: func(cmd *cobra.Command, _ []string) {
			fmt.Fprintln(cmd.OutOrStdout(), "landfall:", version.String())
			if short {
				return
			}
			if commit := version.Commit(); commit != "" {
				fmt.Fprintln(cmd.OutOrStdout(), "  Commit:", commit)
			}
			fmt.Fprintf(cmd.OutOrStdout(), "  Go: %s\n  Platform: %s/%s\n", runtime.Version(), runtime.GOOS, runtime.GOARCH)
		},
	}
	cmd.Flags().BoolVar(&short, "short", false, "print only the first line")
	return cmd
}

// newStoreAuthorityCommand is for the chart, which runs it before an upgrade.
func newStoreAuthorityCommand() *cobra.Command {
	return &cobra.Command{
		Use:    "store-authority NAMESPACE/NAME",
		Short:  "Put an installation's certificate authority into the Secret that outlives its chart",
		Hidden: true,
		Args:   cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			controller, err := certificates.New(args[0])
			if err != nil {
				return err
			}
			return controller.StoreAuthority(cmd.Context())
		},
	}
}
