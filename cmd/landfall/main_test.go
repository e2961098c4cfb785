//go:build unix

package main

import (
	"errors"
	"net"
	"os"
	"os/signal"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
)

func TestMain(m *testing.M) {
	testscript.Main(apart{m}, map[string]func(){"landfall": main})
}

// apart keeps the tests' runs out of the user's directories.
type apart struct{ *testing.M }

func (a apart) Run() int {
	dir, err := os.MkdirTemp("", "landfall-test-")
	if err = errors.Join(err, os.Setenv("LANDFALL_CACHE_DIR", dir), os.Setenv("XDG_CONFIG_HOME", dir)); err != nil {
		panic(err)
	}
	defer os.RemoveAll(dir)
	return a.M.Run()
}

// TestScripts runs testdata/*.txtar against the real program. script_test.go has their own commands.
func TestScripts(t *testing.T) {
	testscript.Run(t, scriptsIn(t, "testdata"))
}

// scriptsIn gives the scripts of a directory these environment variables, as NAME=VALUE, besides the usual ones.
func scriptsIn(t *testing.T, dir string, variables ...string) testscript.Params {
	t.Helper()
	// Under nohup the program would inherit an ignored SIGHUP. One that is handled here is reset in it.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGHUP)
	examples, err := filepath.Abs(examplesDir)
	if err != nil {
		t.Fatal(err)
	}
	return testscript.Params{
		Dir:                 dir,
		RequireExplicitExec: true,
		Cmds:                scriptCommands,
		Setup: func(env *testscript.Env) error {
			// No script may find the machine's container engine or cluster.
			env.Setenv("LANDFALL_RUNTIME", "process")
			env.Setenv("DOCKER_HOST", "unix://"+filepath.Join(env.WorkDir, "no-engine"))
			env.Setenv("KUBECONFIG", filepath.Join(env.WorkDir, "kubeconfig"))
			env.Setenv("LANDFALL_CACHE_DIR", filepath.Join(env.WorkDir, ".cache"))
			env.Setenv("XDG_CONFIG_HOME", filepath.Join(env.WorkDir, ".config"))
			env.Vars = append(env.Vars, variables...)
			env.Setenv("EXAMPLES", examples)
			env.Values[testKey{}] = t
			env.Values[processesKey{}] = map[string]*process{}
			address, err := hangUpOnCallers(env)
			env.Setenv("LANDFALL_SERVER", address)
			if err != nil {
				return err
			}
			// Scripts look here for what a run left behind.
			env.Setenv("TMPDIR", filepath.Join(env.WorkDir, "tmp"))
			return os.Mkdir(env.Getenv("TMPDIR"), 0o700)
		},
	}
}

// hangUpOnCallers gives an address where no server answers, so that a script never reaches one of the user's.
func hangUpOnCallers(env *testscript.Env) (string, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return "", err
	}
	env.Defer(func() { listener.Close() })
	go func() {
		for {
			conn, err := listener.Accept()
			if err != nil {
				return
			}
			conn.Close()
		}
	}()
	return listener.Addr().String(), nil
}
