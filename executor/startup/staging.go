package startup

// StageCommand puts input artifacts in place before any command starts. It reads the variables of
// RunCommand, for one of the main containers, and takes these arguments:
//
//	TOOLS      the tools directory to fill, or "" for none
//	SECRETS    a directory that has each secret as the file NAME/KEY, or "" for none
//	TARGET...  where to put each of the task's staged inputs, in their order
//
// If the same arguments follow InstallCommand's directory, it stages as well.
const StageCommand = "stage"

// ExitUnreachable is StageCommand's exit code when it has given up waiting for the collector.
const ExitUnreachable = 124

// The tools directory holds what a main container needs for the toolbox's drivers: the toolbox, the CA
// bundle, and the secrets, encrypted with a key that only the claim returns. A pod mounts it read-only,
// so that no command can replace the program that is later given the secrets.
const (
	// EnvToolsDir is the tools directory. If it is unset, that is ToolsDirName in the scratch directory.
	EnvToolsDir  = "LANDFALL_KIT"
	ToolsDirName = "kit"
	// CABundleName is a file in the tools directory.
	CABundleName = "ca-certificates.crt"
)

// EnvStoredKeys is set for the command of a task that has a key to list. It names a file with the
// keys as a JSON list.
const EnvStoredKeys = "LANDFALL_STORED_KEYS"
