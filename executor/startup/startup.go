// Package startup is how a runtime starts an executor: the subcommands, environment variables and
// paths that both must agree on. Everything else reaches the executor over gRPC.
package startup

// The executor's subcommands.
const (
	// InstallCommand takes a directory, and copies the executor into it, for any user.
	// It is what Landfall's init container runs.
	InstallCommand = "install"
	// RunCommand takes no arguments. It claims the container's task, runs it and reports.
	RunCommand = "run"
)

// The variables that RunCommand reads. It removes them from the command's environment.
const (
	// EnvCollector is the host:port, or any other gRPC target, of the collector's ExecutorService.
	EnvCollector = "LANDFALL_COLLECTOR"
	// EnvCollectorIPs lists, with commas, the collector's addresses as IP:PORT. They need no DNS, but
	// may go out of date while the pod runs.
	EnvCollectorIPs = "LANDFALL_COLLECTOR_IPS"
	// EnvNameServers lists, in the same form, the cluster's DNS servers, for a pod that has others.
	EnvNameServers = "LANDFALL_NAME_SERVERS"
	// EnvCollectorCA is the CA of the collector's certificate, as PEM in base64. If it is
	// empty, the collector speaks no TLS.
	EnvCollectorCA = "LANDFALL_COLLECTOR_CA"
	// EnvAttempt is the attempt's ID.
	EnvAttempt = "LANDFALL_ATTEMPT"
	// EnvContainer is the name of the container that the executor runs in.
	EnvContainer = "LANDFALL_CONTAINER"
	// EnvToken is the token that the claim spends.
	EnvToken = "LANDFALL_ATTEMPT_TOKEN"
	// EnvScratch is a directory that the executor may write to. Containers may share it. If it is
	// unset, the executor uses ScratchDir.
	EnvScratch = "LANDFALL_SCRATCH"
)

// Variables lists every variable that RunCommand reads.
func Variables() []string {
	return []string{
		EnvCollector, EnvCollectorIPs, EnvNameServers, EnvCollectorCA,
		EnvAttempt, EnvContainer, EnvToken, EnvScratch, EnvLocalTask, EnvToolsDir, EnvSharedPod, EnvSupervisor, EnvSetup, EnvTemporary, EnvMemoryLimited,
		EnvExec, EnvHostScratch, EnvPreload, EnvFailureNote,
	}
}

// What InstallCommand leaves in its directory.
const (
	ExecutorName = "landfall-executor"
	// ScratchName is a directory that every user may write to.
	ScratchName = "scratch"
)

// Paths in a Linux pod.
const (
	// ImageExecutor is the executor in its own image.
	ImageExecutor = "/" + ExecutorName
	// SharedDir is where every container mounts, writable, the emptyDir that InstallCommand fills.
	SharedDir = "/var/run/landfall"
	// SharedExecutor is the entry point of each declared container.
	SharedExecutor = SharedDir + "/" + ExecutorName
	// ScratchDir is the default for EnvScratch.
	ScratchDir = SharedDir + "/" + ScratchName
)

// Paths in a Windows pod. They mean what those of a Linux pod do.
const (
	WindowsExecutorName  = ExecutorName + ".exe"
	WindowsImageExecutor = `C:\` + WindowsExecutorName
	// WindowsSharedMount is where the emptyDir is mounted. Landfall's files are one directory further down: on many
	// nodes, a user who is no administrator may make a directory at the top of a volume and fill it, but no file.
	WindowsSharedMount    = `C:\var\run\landfall`
	WindowsSharedDir      = WindowsSharedMount + `\` + WindowsFilesName
	WindowsFilesName      = "files"
	WindowsSharedExecutor = WindowsSharedDir + `\` + WindowsExecutorName
	WindowsScratchDir     = WindowsSharedDir + `\` + ScratchName
)
