//go:build unix

package main

import (
	"errors"
	"os"
	"os/exec"
	"regexp"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/landfall-workflows/landfall/pkg/platform/rpc/rpctest"
)

const waitTimeout = time.Minute

// scriptCommands are the commands that scripts have besides testscript's own:
//
//	exits CODE ARG...    run landfall, and check its exit code
//	start NAME ARG...    start landfall as a shell's job, with both outputs in NAME.log
//	serve NAME           start a server on ./data, at the same address each time, and use it
//	signal NAME SIGNAL   signal the job's process group, as a terminal does
//	ends NAME CODE       wait for the job, and check its exit code (-1 if a signal killed it)
//	await FILE REGEXP    wait until a file matches
//	poll REGEXP ARG...   run landfall until its output matches
//	gone FILE            check that no process named by "pid N" in a file is alive
//	edit FILE OLD NEW    replace a text that a file must have
var scriptCommands = map[string]func(*testscript.TestScript, bool, []string){
	"exits": exits, "start": start, "serve": serve, "signal": sendSignal, "ends": ends, "await": await, "poll": poll, "gone": gone,
	"edit": edit,
}

type (
	processesKey struct{}
	testKey      struct{}
)

type process struct {
	*exec.Cmd

	ended chan struct{}
}

func processes(ts *testscript.TestScript) map[string]*process {
	return ts.Value(processesKey{}).(map[string]*process)
}

func exits(ts *testscript.TestScript, _ bool, args []string) {
	code, err := 0, ts.Exec("landfall", args[1:]...)
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		code, err = exit.ExitCode(), nil
	}
	ts.Check(err)
	if strconv.Itoa(code) != args[0] {
		ts.Fatalf("exit code %d, want %s", code, args[0])
	}
}

func start(ts *testscript.TestScript, _ bool, args []string) {
	log, err := os.Create(ts.MkAbs(args[0] + ".log"))
	ts.Check(err)
	defer log.Close()
	p := &process{exec.Command("landfall", args[1:]...), make(chan struct{})}
	for _, name := range []string{"PATH", "HOME", "TMPDIR", "LANDFALL_SERVER", "LANDFALL_RUNTIME", "DOCKER_HOST", "KUBECONFIG", "LANDFALL_CACHE_DIR", "XDG_CONFIG_HOME"} {
		p.Env = append(p.Env, name+"="+ts.Getenv(name))
	}
	p.Dir, p.Stdout, p.Stderr, p.SysProcAttr = ts.MkAbs("."), log, log, &syscall.SysProcAttr{Setpgid: true}
	ts.Check(p.Start())
	go func() {
		defer close(p.ended)
		_ = p.Wait() // ends reads the exit code
	}()
	processes(ts)[args[0]] = p
	ts.Defer(func() {
		for range 3 {
			_ = p.Process.Signal(syscall.SIGTERM) // it may have ended
			select {
			case <-p.ended:
				return
			case <-time.After(waitTimeout / 10):
			}
		}
		_ = p.Process.Kill() // likewise
	})
}

func serve(ts *testscript.TestScript, _ bool, args []string) {
	if ts.Getenv("COLLECTOR") == "" {
		t := ts.Value(testKey{}).(testing.TB)
		ts.Setenv("LANDFALL_SERVER", rpctest.FreeAddress(t))
		ts.Setenv("COLLECTOR", rpctest.FreeAddress(t))
	}
	start(ts, false, append([]string{
		args[0], "server", "--runtime", "process", "--data-dir", ts.MkAbs("data"),
		"--listen", ts.Getenv("LANDFALL_SERVER"), "--collector-listen", ts.Getenv("COLLECTOR"),
	}, args[1:]...))
	eventually(ts, args[0]+".log", "the server to answer", func() bool {
		return exec.Command("landfall", "list", "--server", ts.Getenv("LANDFALL_SERVER"), "--token", ts.Getenv("LANDFALL_TOKEN")).Run() == nil
	})
}

func sendSignal(ts *testscript.TestScript, _ bool, args []string) {
	signals := map[string]syscall.Signal{"INT": syscall.SIGINT, "TERM": syscall.SIGTERM, "HUP": syscall.SIGHUP, "KILL": syscall.SIGKILL}
	ts.Check(syscall.Kill(-processes(ts)[args[0]].Process.Pid, signals[args[1]]))
}

func ends(ts *testscript.TestScript, _ bool, args []string) {
	p := processes(ts)[args[0]]
	select {
	case <-p.ended:
	case <-time.After(waitTimeout):
		ts.Fatalf("%s is still running:\n%s", args[0], ts.ReadFile(args[0]+".log"))
	}
	if code := p.ProcessState.ExitCode(); strconv.Itoa(code) != args[1] {
		ts.Fatalf("exit code %d, want %s:\n%s", code, args[1], ts.ReadFile(args[0]+".log"))
	}
}

func await(ts *testscript.TestScript, _ bool, args []string) {
	pattern := regexp.MustCompile("(?m)" + args[1])
	eventually(ts, args[0], args[1], func() bool { return pattern.MatchString(ts.ReadFile(args[0])) })
}

func poll(ts *testscript.TestScript, _ bool, args []string) {
	pattern := regexp.MustCompile("(?m)" + args[0])
	eventually(ts, "stdout", args[0], func() bool {
		return ts.Exec("landfall", args[1:]...) == nil && pattern.MatchString(ts.ReadFile("stdout"))
	})
}

func gone(ts *testscript.TestScript, _ bool, args []string) {
	matches := regexp.MustCompile(`pid (\d+)`).FindAllStringSubmatch(ts.ReadFile(args[0]), -1)
	if len(matches) == 0 {
		ts.Fatalf("%s names no process", args[0])
	}
	for _, match := range matches {
		pid, err := strconv.Atoi(match[1])
		ts.Check(err)
		// A zombie is dead, though a container's first process may never reap it.
		stat, _ := os.ReadFile("/proc/" + match[1] + "/stat")
		if syscall.Kill(pid, 0) == nil && !strings.Contains(string(stat), ") Z ") {
			ts.Fatalf("process %d is alive", pid)
		}
	}
}

func edit(ts *testscript.TestScript, _ bool, args []string) {
	text := ts.ReadFile(args[0])
	if !strings.Contains(text, args[1]) {
		ts.Fatalf("%s lacks %q", args[0], args[1])
	}
	ts.Check(os.WriteFile(ts.MkAbs(args[0]), []byte(strings.ReplaceAll(text, args[1], args[2])), 0o600))
}

func eventually(ts *testscript.TestScript, log, what string, holds func() bool) {
	for deadline := time.Now().Add(waitTimeout); !holds(); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			ts.Fatalf("gave up waiting for %s; %s holds:\n%s", what, log, ts.ReadFile(log))
		}
	}
}
