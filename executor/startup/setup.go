package startup

import "io/fs"

// The subcommands with which the docker runtime does the kubelet's work in containers of its own.
const (
	// PauseCommand holds a pod's namespaces until it gets a signal.
	PauseCommand = "pause"
	// SetUpCommand carries out the container's Setup. Its exit code may be StageCommand's.
	SetUpCommand = "setup"
)

// EnvTemporary, if it is set, says that the container's Landfall will not be back. The executor then ends once the relay has.
const EnvTemporary = "LANDFALL_TEMPORARY"

// EnvMemoryLimited, if it is set, has the command and not the executor killed at the container's memory limit. Not every
// engine can tell that an executor died of that.
const EnvMemoryLimited = "LANDFALL_MEMORY_LIMITED"

// EnvSetup names a file that has a Setup, encoded with gob. Every subcommand takes its variables from there.
const EnvSetup = "LANDFALL_SETUP"

// Setup is what a container is told through a file, because the engine would show its configuration to anyone who asks.
type Setup struct {
	// Env has variables as NAME=VALUE.
	Env     []string
	Volumes []Volume
	// FSGroup is the pod's fsGroup, or negative for none.
	FSGroup int
	// Stage is the command line of a StageCommand, or empty. It runs as User, in Groups, of which the first is its own.
	Stage  []string
	User   uint32
	Groups []uint32
}

// Volume says what SetUpCommand does to a volume.
type Volume struct {
	// Name is the one in the pod, and Path is where it is mounted.
	Name, Path string
	// Open makes the volume writable by any user, unless it has been used.
	Open bool
	// Managed says that fsGroup applies to it.
	Managed bool
	Files   []File
	// SubPaths must exist in the end, inside the volume. Those that are missing become directories.
	SubPaths []string
}

// File is a file of a Secret, a ConfigMap or the downward API. Its path is relative, with slashes.
type File struct {
	Path    string
	Content string
	Mode    fs.FileMode
}
