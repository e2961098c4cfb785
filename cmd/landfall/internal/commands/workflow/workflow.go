// Package workflow has the commands that start, show and change workflows on a server.
package workflow

import (
	"github.com/spf13/cobra"

	"github.com/landfall-workflows/landfall/cmd/landfall/internal/cli"
)

// Commands gives the commands, which all stand directly under `landfall`.
func Commands(g *cli.Globals) []*cobra.Command {
	const archive = false
	return []*cobra.Command{
		newSubmitCommand(g), newRetryCommand(g, archive), newResubmitCommand(g, archive),
		newGetCommand(g, archive), newListCommand(g, archive), newLogsCommand(g, archive),
		newWatchCommand(g), newWaitCommand(g), newWhyCommand(g), newCpCommand(g),
		newSuspendCommand(g), newResumeCommand(g), newNodeCommand(g),
		newStopCommand(g), newTerminateCommand(g), newDeleteCommand(g, archive),
		newArchiveCommand(g),
	}
}
