package startup

import "time"

// The subcommands with which a supervisor does the kubelet's work inside a container, that is, with its
// paths and its variables. Both read a LocalTask.
const (
	// InitCommand runs the task's command, and exits with its code.
	InitCommand = "init"
	// ProbeCommand exits with 0 once each of the task's probes has passed, one after the other.
	ProbeCommand = "probe"
)

// ExitProbeFailed is ProbeCommand's exit code for a probe that has used up its Failures.
const ExitProbeFailed = 3

// EnvLocalTask holds a LocalTask as JSON.
const EnvLocalTask = "LANDFALL_ERRAND"

// LocalTask is a task that comes from the supervisor, not from the collector, and is not reported.
type LocalTask struct {
	Command []string `json:"command,omitempty"`
	Args    []string `json:"args,omitempty"`
	Probes  []Probe  `json:"probes,omitempty"`
}

// Probe is one of four kinds of check: Exec, URL, TCP or GRPC. With none of them, it passes after its Delay.
type Probe struct {
	Delay   time.Duration `json:"delay,omitempty"`
	Timeout time.Duration `json:"timeout"`
	// Passes is the probe's successThreshold: how often in a row it must pass.
	Passes int32 `json:"passes"`
	// Failures, if it is set, is how many Periods in a row it may fail for.
	Failures int32         `json:"failures,omitempty"`
	Period   time.Duration `json:"period,omitempty"`
	// Lasting makes it a liveness probe, which only a failure ends.
	Lasting bool `json:"lasting,omitempty"`

	Exec    []string            `json:"exec,omitempty"`
	URL     string              `json:"url,omitempty"`
	Headers map[string][]string `json:"headers,omitempty"`
	// TCP and GRPC are host:port.
	TCP     string `json:"tcp,omitempty"`
	GRPC    string `json:"grpc,omitempty"`
	Service string `json:"service,omitempty"`
}
