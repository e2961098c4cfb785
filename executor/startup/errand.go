package startup

import "time"

// The subcommands with which a keeper does the kubelet's work inside a container, that is, with its
// paths and its variables. Both read an Errand.
const (
	// InitCommand runs the errand's command, and exits with its code.
	InitCommand = "init"
	// ProbeCommand exits with 0 once each of the errand's probes has passed, one after the other.
	ProbeCommand = "probe"
)

// EnvErrand holds an Errand as JSON.
const EnvErrand = "LANDFALL_ERRAND"

// Errand is work in a container that no collector hears of.
type Errand struct {
	Command []string `json:"command,omitempty"`
	Args    []string `json:"args,omitempty"`
	Probes  []Probe  `json:"probes,omitempty"`
}

// Probe is one of four kinds of check: Exec, URL, TCP or GRPC.
type Probe struct {
	Delay   time.Duration `json:"delay,omitempty"`
	Timeout time.Duration `json:"timeout"`
	// Passes is how often in a row it must pass.
	Passes int32 `json:"passes"`

	Exec    []string            `json:"exec,omitempty"`
	URL     string              `json:"url,omitempty"`
	Headers map[string][]string `json:"headers,omitempty"`
	// TCP and GRPC are host:port.
	TCP     string `json:"tcp,omitempty"`
	GRPC    string `json:"grpc,omitempty"`
	Service string `json:"service,omitempty"`
}
