package process

import (
	"maps"
	"os"
	"runtime"
	"slices"
	"strings"

	"github.com/landfall-workflows/landfall/executor/startup"
	"github.com/landfall-workflows/landfall/pkg/platform/fault"
	"github.com/landfall-workflows/landfall/services/podmanager/internal/pod/kubelet"
)

// envPodUID marks every process of a pod.
const envPodUID = "LANDFALL_POD_UID"

// The variables without which a machine's programs do not work, in upper case. None holds a key.
var (
	commonVariables = []string{
		"PATH", "HOME", "TMPDIR", "USER", "LOGNAME", "TZ", "LANG", "LC_ALL", "LC_CTYPE", "SSL_CERT_FILE", "SSL_CERT_DIR",
		fault.Variable, fault.SeedVariable, "GORACE", // These are for executors under test.
	}
	windowsVariables = []string{
		"PATHEXT", "COMSPEC", "OS", "SYSTEMROOT", "SYSTEMDRIVE", "WINDIR", "TEMP", "TMP", "PSMODULEPATH",
		"USERNAME", "USERPROFILE", "HOMEDRIVE", "HOMEPATH", "APPDATA", "LOCALAPPDATA", "COMPUTERNAME",
		"PROGRAMDATA", "PROGRAMFILES", "PROGRAMFILES(X86)", "PROGRAMW6432", "COMMONPROGRAMFILES", "ALLUSERSPROFILE",
		"NUMBER_OF_PROCESSORS", "PROCESSOR_ARCHITECTURE",
	}
)

// minimalEnv stands in for an image's variables.
func minimalEnv() kubelet.Env {
	env := kubelet.Env{}
	for _, variable := range os.Environ() {
		if name, value, _ := strings.Cut(variable, "="); isMinimal(name, runtime.GOOS) {
			env[name] = value
		}
	}
	return env
}

func isMinimal(name, system string) bool {
	if system == "windows" {
		name = strings.ToUpper(name)
		return slices.Contains(commonVariables, name) || slices.Contains(windowsVariables, name)
	}
	return slices.Contains(commonVariables, name)
}

// override adds variables to env. On Windows, PATH must replace Path.
func override(env kubelet.Env, variables map[string]string) {
	if runtime.GOOS == "windows" {
		for name := range variables {
			maps.DeleteFunc(env, func(earlier, _ string) bool { return strings.EqualFold(earlier, name) })
		}
	}
	maps.Copy(env, variables)
}

func (p *planner) environment(container string, declared kubelet.Env) []string {
	env := minimalEnv()
	if p.options.Confinement != Unconfined {
		delete(env, "HOME") // The supervisor gives it directories that it may write to.
		delete(env, "TMPDIR")
		env[startup.EnvFailureNote] = p.options.Confinement.failureNote()
	}
	override(env, p.options.Grants.Env)
	override(env, declared)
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
