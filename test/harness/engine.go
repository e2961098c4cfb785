package harness

import (
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"testing"

	"github.com/landfall-workflows/landfall/pkg/platform/rpc/rpctest"
)

// EngineKinds are the container engines that test/testbed/engine starts.
var EngineKinds = []string{"docker", "podman"}

// Engine is one of those.
type Engine struct {
	Kind string
	// Host is its address, for DOCKER_HOST.
	Host string
	// state is the value of TESTBED_ENGINES.
	state string
}

var (
	startingEngine sync.Mutex
	engineScript   = sync.OnceValues(func() (string, error) {
		dir, err := runGo(nil, "list", "-m", "-f", "{{.Dir}}", module+"/test")
		return filepath.Join(dir, "testbed", "engine"), err
	})
)

// StartEngine returns the engine that all tests share, and leaves it running.
func StartEngine(t testing.TB, kind string) *Engine {
	t.Helper()
	startingEngine.Lock()
	defer startingEngine.Unlock()
	e := &Engine{Kind: kind, state: os.Getenv("TESTBED_ENGINES")}
	e.Start(t)
	return e
}

// StartOwnEngine starts an empty engine for one test, which may stop it.
func StartOwnEngine(t testing.TB, kind string) *Engine {
	t.Helper()
	state, err := os.MkdirTemp("/var/tmp", "engine") //nolint:usetesting // A socket's path must be short.
	Check(t, err)
	t.Cleanup(func() { Check(t, os.RemoveAll(state)) })
	e := &Engine{Kind: kind, state: state}
	down := e.script(t, "down")
	t.Cleanup(func() { Output(t, down) })
	e.Start(t)
	return e
}

func (e *Engine) script(t testing.TB, action string, args ...string) *exec.Cmd {
	t.Helper()
	if runtime.GOOS != "linux" || os.Getuid() != 0 {
		Missing(t, "the container engines of test/testbed need root on Linux")
	}
	script, err := engineScript()
	Check(t, err)
	command := exec.Command(script, append([]string{action, e.Kind}, args...)...)
	command.Env = append(os.Environ(), "TESTBED_ENGINES="+e.state)
	return command
}

// Start starts an engine that was stopped.
func (e *Engine) Start(t testing.TB) {
	t.Helper()
	e.Host = strings.TrimSpace(Output(t, e.script(t, "up")))
}

// Stop kills the engine and its containers, and keeps its data.
func (e *Engine) Stop(t testing.TB) {
	t.Helper()
	Output(t, e.script(t, "stop"))
}

// Restart is Stop and then Start.
func (e *Engine) Restart(t testing.TB) {
	t.Helper()
	e.Stop(t)
	e.Start(t)
}

// Env leads a program to this engine, and keeps it from the user's logins, clusters and cache.
func (e *Engine) Env(t testing.TB) []string {
	home := t.TempDir()
	return []string{
		"DOCKER_HOST=" + e.Host, "DOCKER_CONFIG=" + home, "HOME=" + home, "XDG_CACHE_HOME=" + home, "XDG_CONFIG_HOME=" + home,
		"XDG_RUNTIME_DIR=" + home, "KUBECONFIG=" + filepath.Join(home, "none"),
	}
}

// Command prepares a program, such as docker or [Binary], with that environment.
func (e *Engine) Command(t testing.TB, program string, args ...string) *exec.Cmd {
	command := exec.CommandContext(Context(t), program, args...)
	command.Env = append(os.Environ(), e.Env(t)...)
	return command
}

// Docker runs a docker command that must succeed, and returns its trimmed output.
func (e *Engine) Docker(t testing.TB, args ...string) string {
	t.Helper()
	return strings.TrimSpace(Output(t, e.Command(t, "docker", args...)))
}

// StartServer runs a whole server on this engine, and returns the gateway's address.
func (e *Engine) StartServer(t testing.TB, flags ...string) (string, *Process) {
	t.Helper()
	return e.StartServerWith(t, nil, flags...)
}

// StartServerWith also sets variables for it.
func (e *Engine) StartServerWith(t testing.TB, env []string, flags ...string) (string, *Process) {
	t.Helper()
	address := rpctest.FreeAddress(t)
	own := []string{"--runtime", "docker", "--data-dir", t.TempDir(), "--listen", address, "--collector-listen", rpctest.FreeAddress(t)}
	return address, startProcessWith(t, "all", append(e.Env(t), env...), append(own, flags...))
}
