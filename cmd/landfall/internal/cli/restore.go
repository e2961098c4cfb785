package cli

import (
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/landfall-workflows/landfall/cmd/landfall/internal/backup"
	"github.com/landfall-workflows/landfall/cmd/landfall/internal/server"
)

func newRestoreCommand() *cobra.Command {
	var options server.Options
	cmd := &cobra.Command{
		Use:   "restore FILE",
		Short: "Put a backup in the place of a stopped server's SQLite database and artifacts",
		Long: `Check the backup in FILE, or with - on standard input, and put its database and artifacts in place on this machine.
Those that it replaces are kept under other names.`,
		Example: "  landfall restore monday.tar.gz",
		Args:    needs("a backup's file, or - for standard input", 1),
		RunE: func(cmd *cobra.Command, args []string) error {
			in := cmd.InOrStdin()
			if args[0] != "-" {
				file, err := os.Open(args[0])
				if err != nil {
					return refusal{err}
				}
				defer file.Close()
				in = file
			}
			replaced, err := backup.Restore(cmd.Context(), in, stateOf(options))
			if replaced.Artifacts != "" {
				fmt.Fprintln(cmd.OutOrStdout(), "The old artifacts are now in", replaced.Artifacts)
			}
			if replaced.Database != "" {
				fmt.Fprintln(cmd.OutOrStdout(), "The old database is now", replaced.Database)
			}
			if err == nil {
				fmt.Fprintln(cmd.OutOrStdout(), "Restored", options.DatabaseURL())
			}
			return err
		},
	}
	addStateFlags(cmd.Flags(), &options)
	return cmd
}
