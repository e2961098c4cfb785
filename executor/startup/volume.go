package startup

import "path"

// Paths in the containers of the docker runtime, which mount two named volumes read-only.
const (
	// ExecutorVolume is where the volume of the programs is mounted.
	ExecutorVolume = "/.landfall/executor"
	// ProgramsDir appears in it whole or not at all. It has the executor, the toolbox and CABundleName.
	ProgramsDir = ExecutorVolume + "/bin"
	// RelayVolume is where the volume of the relay's socket is mounted.
	RelayVolume = "/.landfall/relay"
	RelaySocket = RelayVolume + "/collector.sock"
)

const (
	// PublishCommand takes a directory in ExecutorVolume and makes it ProgramsDir, unless there is one. It removes all else in the volume.
	PublishCommand = "publish"
	// RelayCommand listens at RelaySocket, and carries the connections over its standard input and output until those end.
	RelayCommand = "relay"
)

// A `landfall` that is linked dynamically brings its loader and its libraries along, since an image may have others or none.
const (
	LandfallName = "landfall"
	LoaderName   = "ld.so"
)

// The loader would put a container's LD_PRELOAD into the executor, beside a C library that it may not fit. So the variable
// is then empty, and the executor sets it for the command from EnvPreload.
const (
	LoaderPreload = "LD_PRELOAD"
	EnvPreload    = "LANDFALL_PRELOAD"
)

// ThroughLoader is the command that starts such a `landfall` in a directory.
func ThroughLoader(dir string) []string {
	return []string{path.Join(dir, LoaderName), "--library-path", dir, path.Join(dir, LandfallName)}
}

// CompanionsDir is the directory, beside a `landfall` for another system, that has the executor and the toolbox for Linux.
func CompanionsDir(arch string) string { return "linux_" + arch }
