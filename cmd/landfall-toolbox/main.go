// Landfall-toolbox holds the artifact drivers, and carries out http, resource and data templates.
package main

import (
	"os"

	"github.com/landfall-workflows/landfall/executor/toolbox"
)

func main() {
	os.Exit(toolbox.Main(os.Args[1:]))
}
