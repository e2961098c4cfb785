//go:build unix

package executor

import "github.com/landfall-workflows/landfall/executor/startup"

const (
	installedName  = startup.ExecutorName
	defaultScratch = startup.ScratchDir

	programMode = 0o555
	dataMode    = 0o444
)
