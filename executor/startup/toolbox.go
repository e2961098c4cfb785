package startup

import "encoding/json"

// The toolbox is the second program in the executor's image. It holds what is too large to copy
// into every pod. The process runtime reaches it as `landfall toolbox`.
const (
	ToolboxName         = "landfall-toolbox"
	WindowsToolboxName  = ToolboxName + ".exe"
	ImageToolbox        = "/" + ToolboxName
	WindowsImageToolbox = `C:\` + WindowsToolboxName
)

// EnvToolbox is the toolbox's path in an action's container, whose command refers to it.
const EnvToolbox = "LANDFALL_TOOLBOX"

// TransferCommand is the toolbox's subcommand that carries out the Transfer on its standard input.
// If it fails, its standard error is a message for the user. It retries transient errors itself.
const TransferCommand = "transfer"

// ExitNotFound is TransferCommand's exit code when there is nothing to get.
const ExitNotFound = 3

// Operation is what a Transfer does.
type Operation string

// The operations of a Transfer.
const (
	// Get makes Path, which must not exist, a file or a directory, as the location is. Its parent must exist.
	Get Operation = "get"
	// Put stores the file at Path, or each regular file below the directory at Path.
	Put Operation = "put"
)

// Transfer moves the bytes of one artifact under a named driver, without packing or unpacking them.
type Transfer struct {
	Operation Operation `json:"operation"`
	// Artifact is a landfall.v1.Artifact's definition. Only its driver is read.
	Artifact json.RawMessage `json:"artifact"`
	Path     string          `json:"path,omitempty"`
	// Secrets has the values of SecretsIn(Artifact).
	Secrets Secrets `json:"secrets,omitempty"`
}
