package server

import (
	"cmp"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"github.com/landfall-workflows/landfall/services/podmanager"
)

// The runtimes, which decide what a step is.
const (
	AutoRuntime       = "auto"
	DockerRuntime     = podmanager.RuntimeDocker
	ConfinedRuntime   = podmanager.RuntimeConfined
	ProcessRuntime    = podmanager.RuntimeProcess
	KubernetesRuntime = podmanager.RuntimeKubernetes
)

const runtimeVariable = "LANDFALL_RUNTIME"

var localRuntimes = []string{AutoRuntime, DockerRuntime, ConfinedRuntime, ProcessRuntime}

// RuntimeOptions say what steps are, and what they get of the user's. Every command that runs steps has them.
type RuntimeOptions struct {
	Runtime string
	// Env names the variables of this process that steps get.
	Env []string
	// Context is the one of the user's kubeconfig on which resource steps act.
	Context string
	// Allow lists what pods may have of this machine: privileged, hostNetwork, hostPath=DIR or volume=NAME.
	Allow []string

	// chosen is nil until Runtime has been resolved.
	chosen *choice
}

// AddFlags adds --runtime, --env, --context and --allow. more are the runtimes that the command has besides the local ones.
func (o *RuntimeOptions) AddFlags(flags *pflag.FlagSet, more ...string) {
	flags.StringVar(&o.Runtime, "runtime", "", "what steps are: "+either(slices.Concat(localRuntimes, more))+" (default $"+runtimeVariable+", else auto)")
	o.Runtime = defaultRuntime()
	flags.StringSliceVar(&o.Env, "env", nil, "pass the environment variable `NAME` to steps; may be repeated")
	flags.StringVar(&o.Context, "context", "", "let resource steps act on this `CONTEXT` of your kubeconfig")
	flags.StringArrayVar(&o.Allow, "allow", nil, "let steps have `WHAT` of this machine: hostPath=DIR, volume=NAME, hostNetwork or privileged; may be repeated")
}

func defaultRuntime() string { return cmp.Or(os.Getenv(runtimeVariable), AutoRuntime) }

// CheckFlags refuses what is wrong whether or not a step runs.
func (o RuntimeOptions) CheckFlags() error { return o.validate() }

func (o RuntimeOptions) validate(more ...string) error {
	if known := slices.Concat(localRuntimes, more); !slices.Contains(known, o.Runtime) {
		source := "--runtime"
		if o.Runtime != "" && o.Runtime == os.Getenv(runtimeVariable) {
			source = runtimeVariable
		}
		return fmt.Errorf("%s is %q, but must be %s", source, o.Runtime, either(known))
	}
	if o.Runtime == KubernetesRuntime && (len(o.Env)+len(o.Allow) > 0 || o.Context != "") {
		return fmt.Errorf("--allow, --env and --context are for steps on this machine, and not for --runtime %s", KubernetesRuntime)
	}
	for _, name := range o.Env {
		if before, _, hasValue := strings.Cut(name, "="); hasValue || name == "" {
			return fmt.Errorf("--env takes only a variable's name, and passes the value that it has here: set %s, and give --env %[1]s", cmp.Or(before, "NAME"))
		}
	}
	return nil
}

// passedEnv gives the variables that Env names.
func (o RuntimeOptions) passedEnv() (map[string]string, error) {
	passed := map[string]string{}
	for _, name := range o.Env {
		value, set := os.LookupEnv(name)
		if !set {
			return nil, fmt.Errorf("--env %s: no such variable is set here (has it been exported?)", name)
		}
		passed[name] = value
	}
	return passed, nil
}

func either(words []string) string {
	last := len(words) - 1
	return strings.Join(words[:last], ", ") + " or " + words[last]
}
