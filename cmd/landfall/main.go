// Command landfall runs workflows, serves them, and is the client of a Landfall server.
package main

import (
	"os"

	"github.com/landfall-workflows/landfall/cmd/landfall/internal/commands"
	"github.com/landfall-workflows/landfall/cmd/landfall/internal/debugger"
	"github.com/landfall-workflows/landfall/executor"
	"github.com/landfall-workflows/landfall/executor/toolbox"
	"github.com/landfall-workflows/landfall/pkg/platform/webproxy"
)

func main() {
	// The process runtime starts this program again for each step.
	if len(os.Args) > 1 && os.Args[1] == "executor" {
		os.Exit(executor.Main(os.Args[2:]))
	}
	if len(os.Args) > 1 && os.Args[1] == "toolbox" {
		os.Exit(toolbox.Main(os.Args[2:]))
	}
	if len(os.Args) == 2 && os.Args[1] == debugger.SweeperCommand {
		if debugger.Sweep(os.Stdin) != nil { // Nobody is left to be told why.
			os.Exit(1)
		}
		return
	}
	webproxy.ExemptCluster()
	os.Exit(commands.Main(os.Args[1:]))
}
