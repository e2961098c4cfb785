package executor

import "github.com/landfall-workflows/landfall/executor/startup"

const (
	installedName  = startup.WindowsExecutorName
	defaultScratch = startup.WindowsScratchDir

	// A read-only file could not be replaced when the init container runs again.
	programMode = 0o755
	dataMode    = 0o644
)
