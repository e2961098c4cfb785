package admin

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/signal"
	"path/filepath"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/landfall-workflows/landfall/cmd/landfall/internal/backup"
	"github.com/landfall-workflows/landfall/cmd/landfall/internal/render"
	"github.com/landfall-workflows/landfall/cmd/landfall/internal/server"
	"github.com/landfall-workflows/landfall/cmd/landfall/internal/usage"
	"github.com/landfall-workflows/landfall/services/podmanager"
)

func newBackupCommand() *cobra.Command {
	var options server.Options
	cmd := &cobra.Command{
		Use:   "backup FILE",
		Short: "Copy a server's SQLite database and artifacts, while it runs or not",
		Long: `Copy one moment of the SQLite database on this machine, and the artifacts in the data directory, into a new FILE,
or with - to standard output. Artifacts in a bucket or in another directory are not copied, and neither are Secrets and ConfigMaps.`,
		Example: `  landfall backup monday.tar.gz
  kubectl -n landfall exec deploy/landfall -- /landfall backup - --data-dir /data > monday.tar.gz`,
		Args: usage.Args("a file to write, or - for standard output", 1),
		RunE: func(cmd *cobra.Command, args []string) error {
			ctx, release := signal.NotifyContext(cmd.Context(), os.Interrupt, syscall.SIGTERM)
			defer release()
			if dir, kept := podmanager.KeptObjects(options.DataDir); kept {
				fmt.Fprintf(cmd.ErrOrStderr(), "A backup holds no Secrets or ConfigMaps. They are in %s: keep the manifests that you applied.\n", dir)
			}
			if args[0] == "-" {
				return sendBackup(ctx, stateOf(options), cmd.OutOrStdout())
			}
			return saveBackup(ctx, stateOf(options), args[0])
		},
	}
	addStateFlags(cmd.Flags(), &options)
	return cmd
}

func stateOf(options server.Options) backup.State {
	return backup.State{Database: options.DatabaseURL(), DataDir: options.DataDir}
}

// saveBackup gives the file its name only once it is whole.
func saveBackup(ctx context.Context, state backup.State, name string) error {
	if _, err := os.Lstat(name); !errors.Is(err, fs.ErrNotExist) {
		return usage.Errorf("%s exists, and a backup overwrites nothing", name)
	}
	file, err := os.CreateTemp(filepath.Dir(name), ".landfall-backup-")
	if err != nil {
		return err
	}
	defer os.Remove(file.Name())
	if err := cmp.Or(backup.Write(ctx, file, state, filepath.Dir(name)), file.Sync(), file.Close()); err != nil {
		return err
	}
	return os.Rename(file.Name(), name)
}

func sendBackup(ctx context.Context, state backup.State, out io.Writer) error {
	if render.StyleOf(out).Terminal {
		return usage.Errorf("a backup is not text: redirect it to a file, and give kubectl exec no -t")
	}
	signal.Ignore(syscall.SIGPIPE) // A reader that goes away must not leave the database's copy behind.
	return backup.Write(ctx, out, state, os.TempDir())
}

func newRestoreCommand() *cobra.Command {
	var options server.Options
	cmd := &cobra.Command{
		Use:   "restore FILE",
		Short: "Put a backup in the place of a stopped server's SQLite database and artifacts",
		Long: `Check the backup in FILE, or with - on standard input, and put its database and artifacts in place on this machine.
Those that it replaces are kept under other names.`,
		Example: "  landfall restore monday.tar.gz",
		Args:    usage.Args("a backup's file, or - for standard input", 1),
		RunE: func(cmd *cobra.Command, args []string) error {
			in := cmd.InOrStdin()
			if args[0] != "-" {
				file, err := os.Open(args[0])
				if err != nil {
					return usage.Wrap(err)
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
				fmt.Fprintln(cmd.OutOrStdout(), "Secrets and ConfigMaps are in no backup, and were left as they are. With no cluster, add any that are missing with 'landfall apply'.")
			}
			return err
		},
	}
	addStateFlags(cmd.Flags(), &options)
	return cmd
}
