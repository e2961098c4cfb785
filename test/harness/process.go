package harness

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
)

// readyMessage is what `landfall server` logs once all its ports are open.
const readyMessage = "Landfall is running"

// Process is one `landfall server`, which keeps its flags and its log across restarts.
type Process struct {
	name    string
	args    []string
	env     []string
	log     *os.File
	starts  int
	command *exec.Cmd
	exited  chan struct{}
}

func startProcess(t testing.TB, name, kubeconfig string, args []string) *Process {
	t.Helper()
	return startProcessWith(t, name, []string{"KUBECONFIG=" + kubeconfig}, args)
}

func startProcessWith(t testing.TB, name string, env, args []string) *Process {
	t.Helper()
	log, err := os.Create(filepath.Join(t.TempDir(), name+".log"))
	Check(t, err)
	p := &Process{name: name, args: append([]string{"server"}, args...), env: env, log: log}
	t.Cleanup(func() {
		defer log.Close()
		p.cleanUp(t)
	})
	p.Start(t)
	return p
}

func (p *Process) cleanUp(t testing.TB) {
	if p.command != nil {
		p.Stop(t)
	}
	if t.Failed() {
		t.Logf("the log of %s:\n%s", p.name, p.Log(t))
	}
}

// Start starts a process that was stopped or killed, and waits until it serves.
func (p *Process) Start(t testing.TB) {
	t.Helper()
	command, exited := exec.Command(Binary(t), p.args...), make(chan struct{})
	command.Stdout, command.Stderr, command.SysProcAttr = p.log, p.log, dieWithParent()
	command.Env = append(os.Environ(), p.env...)
	Check(t, command.Start())
	p.command, p.exited = command, exited
	p.starts++
	go func() {
		defer close(exited)
		_ = command.Wait() // ProcessState has the outcome.
	}()
	Await(t, p.name+" to start", func() bool {
		select {
		case <-exited:
			t.Fatalf("%s did not start: %v", p.name, command.ProcessState)
		default:
		}
		return strings.Count(p.Log(t), readyMessage) == p.starts
	})
}

// Stop sends SIGTERM, and requires a clean exit.
func (p *Process) Stop(t testing.TB) {
	t.Helper()
	if state := p.end(t, syscall.SIGTERM); !state.Success() {
		t.Errorf("%s did not stop cleanly: %v", p.name, state)
	}
}

// Kill sends SIGKILL, and waits for the process to be gone.
func (p *Process) Kill(t testing.TB) {
	t.Helper()
	p.end(t, syscall.SIGKILL)
}

// Restart kills the process and starts it again.
func (p *Process) Restart(t testing.TB) {
	t.Helper()
	p.Kill(t)
	p.Start(t)
}

// Log is all that the process has printed, over all its starts.
func (p *Process) Log(t testing.TB) string {
	t.Helper()
	text, err := os.ReadFile(p.log.Name())
	Check(t, err)
	return string(text)
}

func (p *Process) end(t testing.TB, signal os.Signal) *os.ProcessState {
	t.Helper()
	command := p.command
	p.command = nil
	if err := command.Process.Signal(signal); err != nil {
		t.Errorf("%s had ended by itself: %v", p.name, err)
	}
	select {
	case <-p.exited:
	case <-Context(t).Done():
		// SIGQUIT puts the stacks of its goroutines in the log.
		t.Errorf("%s hangs; SIGQUIT gave %v", p.name, command.Process.Signal(syscall.SIGQUIT))
		<-p.exited
	}
	return command.ProcessState
}
