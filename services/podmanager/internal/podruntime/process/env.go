package process

import (
	"maps"
	"os"
	"runtime"
	"slices"
	"strings"

	"github.com/landfall-workflows/landfall/executor/startup"
	"github.com/landfall-workflows/landfall/services/podmanager/internal/pod/kubelet"
)

// envPodUID marks every process of a pod.
const envPodUID = "LANDFALL_POD_UID"

// inheritedEnv stands in for an image's variables, so that the user's programs work.
func inheritedEnv() kubelet.Env {
	env := kubelet.Env{}
	for _, variable := range os.Environ() {
		name, value, _ := strings.Cut(variable, "=")
		if name != "" && !slices.Contains(startup.Variables(), name) {
			env[name] = value
		}
	}
	return env
}

func (p *planner) environment(container string, declared kubelet.Env) []string {
	env := inheritedEnv()
	delete(env, "PWD")             // The command may start elsewhere.
	if runtime.GOOS == "windows" { // PATH must replace Path.
		for name := range declared {
			maps.DeleteFunc(env, func(inherited, _ string) bool { return strings.EqualFold(inherited, name) })
		}
	}
	maps.Copy(env, declared)
	delete(env, startup.EnvScratch) // The supervisor sets it.
	for _, variable := range p.launch.ExecutorEnv(container) {
		env[variable.Name] = variable.Value
	}
	env[startup.EnvHostScratch] = p.dir.path(startup.DataDir, "scratch")
	env[envPodUID] = string(p.Pod.UID)
	if p.launch.Shared {
		env[startup.EnvSharedPod] = "true"
	}
	return env.List()
}
