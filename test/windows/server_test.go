package windows

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/landfall-workflows/landfall/executor/startup"
	"github.com/landfall-workflows/landfall/pkg/client"
	"github.com/landfall-workflows/landfall/pkg/platform/rpc/rpctest"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
	"github.com/landfall-workflows/landfall/test/harness"
)

const namespace = "default"

// server is `landfall server` with the process runtime, and Windows executors.
type server struct {
	*client.Client
	dir, address string
	process      *exec.Cmd
}

func startServer(t *testing.T) *server {
	s := &server{dir: t.TempDir(), address: rpctest.FreeAddress(t)}
	var err error
	s.Client, err = client.Dial(s.address)
	harness.Check(t, err)
	s.start(t)
	t.Cleanup(func() {
		defer s.Close()
		defer s.kill()
		// Windows cannot remove the test's directory while a supervisor has a file open in it.
		harness.Await(t, "the pods to be removed", func() bool {
			left, _ := filepath.Glob(filepath.Join(s.dir, "pods", "*", startup.DataDir))
			return len(left) == 0 || t.Failed()
		})
	})
	return s
}

func (s *server) start(t *testing.T) {
	if *whole {
		s.serve(t, program("landfall.exe", "server", "--runtime", "process", "--listen", s.address, "--data-dir", windowsPath(s.dir)))
		return
	}
	// The server starts executors by the path that it was itself started by. Once it runs, that
	// path gets a script which hands them to Wine.
	built, path := filepath.Join(*programs, "landfall"), filepath.Join(t.TempDir(), "landfall")
	harness.Check(t, os.Link(built, path))
	s.serve(t, exec.Command(path, "server", "--runtime", "process", "--listen", s.address, "--data-dir", s.dir))
	script := fmt.Sprintf("#!/bin/sh\n[ \"$2\" = run ] && TESTBED_TOOLS=%q exec %q %q run\nexec %q \"$@\"\n",
		os.Getenv("TESTBED_TOOLS"), wineRun, filepath.Join(*programs, startup.WindowsExecutorName), built)
	harness.Check(t, os.Remove(path))
	harness.Check(t, os.WriteFile(path, []byte(script), 0o700))
}

func (s *server) serve(t *testing.T, process *exec.Cmd) {
	log, err := os.Create(filepath.Join(s.dir, "server.log"))
	harness.Check(t, err)
	defer log.Close()
	s.process, process.Stderr = process, log
	harness.Check(t, process.Start())
	harness.Await(t, "the server to start", func() bool {
		text, _ := os.ReadFile(log.Name())
		if strings.Contains(string(text), "Error:") {
			t.Fatalf("%s", text)
		}
		return strings.Contains(string(text), "Landfall is running")
	})
}

func (s *server) kill() {
	_ = s.process.Process.Kill()
	_ = s.process.Wait()
}

func (s *server) submit(t *testing.T, manifest string) string {
	t.Helper()
	response, err := s.Submit(harness.Context(t), &landfallv1.SubmitWorkflowRequest{Namespace: namespace, Manifest: manifest})
	harness.Check(t, err)
	return response.GetWorkflow().GetName()
}

// pods returns the Pod nodes of a workflow that must end in the given phase.
func (s *server) pods(t *testing.T, name string, want landfallv1.Phase) (pods []*landfallv1.Node) {
	t.Helper()
	_, waitErr := s.Wait(harness.Context(t), namespace, name)
	run, err := s.Get(harness.Context(t), namespace, name)
	harness.Check(t, err)
	for _, node := range run.Nodes.InOrder() {
		if node.GetType() == landfallv1.NodeType_NODE_TYPE_POD {
			pods = append(pods, node)
		}
	}
	if waitErr != nil || run.Workflow.GetPhase() != want {
		t.Fatalf("want %v, got %v (error: %v) with %v", want, run.Workflow, waitErr, pods)
	}
	return pods
}
