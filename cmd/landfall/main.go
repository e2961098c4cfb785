// Command landfall runs workflows, serves them, and is the client of a Landfall server.
package main

import (
	"os"

	"github.com/landfall-workflows/landfall/cmd/landfall/internal/commands"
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
	webproxy.ExemptCluster()
	os.Exit(commands.Main(os.Args[1:]))
}
