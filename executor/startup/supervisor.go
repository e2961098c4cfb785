package startup

import "time"

// SuperviseCommand runs a supervisor, which does the kubelet's work for one pod of the process runtime.
// It reads a gob-encoded Plan from standard input, starts the plan's executors, and exits once they
// and all their descendants are gone. It inherits the pod's locked lock file (on Unix as descriptor 3),
// and holds it until it exits.
const SuperviseCommand = "keep"

// EnvSupervisor is the descriptor on which RunCommand asks its supervisor to write back the files beside its
// declared paths. It is unset unless the container is isolated.
const EnvSupervisor = "LANDFALL_KEEPER"

// EnvFailureNote is what RunCommand adds to the log if its command fails.
const EnvFailureNote = "LANDFALL_FAILURE_NOTE"

// Files in a Plan's Dir.
const (
	// StatusFile is a Status as JSON, which the supervisor replaces atomically.
	StatusFile = "status.json"
	// StopFile asks the supervisor to end the pod. Removing Dir does so too.
	StopFile = "stop"
	// KillFile cuts short the grace period that StopFile began.
	KillFile = "kill"
	// DataDir holds what can be deleted once the pod has ended.
	DataDir = "data"
)

// Plan is a pod of local processes. Its paths are absolute and clean.
// The names of its fields, at any depth, are part of the encoding: a running server may start a newer program.
type Plan struct {
	Dir string
	// Executor is the executor's command line, without the subcommand.
	Executor []string
	// Init containers run one after the other, before Containers.
	Init        []Container
	Containers  []Container
	GracePeriod time.Duration
	// Isolate gives each container a mount namespace. Otherwise the pod locks its paths.
	Isolate bool
	// EndsWithInput says that standard input stays open for as long as the pod-manager lives. At its end, the pod is killed.
	EndsWithInput bool
	// Stage, if set, runs before any container.
	Stage *Stage
	// Confinement, if set, makes the machine read-only to the pod: by namespaces if Isolate is set, and else by Landlock.
	Confinement *Confinement
}

// Confinement has the exceptions to what a confined pod can read. The innermost one above a path decides.
type Confinement struct {
	Hidden []string
	// Visible paths can be read even in a directory that is hidden, or that a container has to itself, such as /tmp.
	Visible []string
}

// Stage is a run of StageCommand.
type Stage struct {
	Command []string
	Env     []string
	// Sources are those of mounts. Any that the command leaves missing becomes an empty directory, as under the kubelet.
	Sources []string
	// Dirs are those that the command may write to if the pod is confined.
	Dirs []string
}

// Container is one executor, and the paths that it declares.
type Container struct {
	Name    string
	Scratch string
	Env     []string
	// WorkingDir is made if it is missing. If it is empty, the supervisor's own directory is used.
	WorkingDir string
	Mounts     []Mount
	// Outputs are files or directories that must not exist when the command starts, unless a mount holds them.
	Outputs []string
	// Errand is an init container's command, or another container's probes if it has any. The encoding fixes its name.
	Errand *LocalTask
}

// Mount makes a file or directory appear at another path.
type Mount struct {
	Source   string
	Target   string
	ReadOnly bool
}

// Status is what a supervisor has seen so far.
type Status struct {
	// WaitingFor is a path that another pod has locked.
	WaitingFor string `json:"waitingFor,omitempty"`
	Staging    bool   `json:"staging,omitempty"`
	// Init is the init container that runs, or that failed with InitCode.
	Init     string `json:"init,omitempty"`
	InitCode int64  `json:"initCode,omitempty"`
	Started  bool   `json:"started,omitempty"`
	// Unready names the containers whose probes have yet to pass.
	Unready []string `json:"unready,omitempty"`
	Exits   []Exit   `json:"exits,omitempty"`
	// Failure is why the pod could not start.
	Failure string `json:"failure,omitempty"`
	// Done says that no process of the pod is left.
	Done bool `json:"done,omitempty"`
}

// Exit is how an executor ended.
type Exit struct {
	Container string    `json:"container"`
	Code      int64     `json:"code"`
	Time      time.Time `json:"time"`
}
