package cli

import (
	"fmt"
	"runtime"

	"github.com/spf13/cobra"

	"github.com/landfall-workflows/landfall/pkg/platform/version"
)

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
