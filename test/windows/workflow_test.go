package windows

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
	"github.com/landfall-workflows/landfall/test/harness"
)

// workflow has one container, and the given further fields in its template.
func workflow(t *testing.T, command []string, fields string) string {
	return fmt.Sprintf(`
apiVersion: argoproj.io/v1alpha1
kind: Workflow
metadata: {generateName: windows-}
spec:
  entrypoint: main
  podSpecPatch: '{"terminationGracePeriodSeconds": 1}'
  templates:
    - {name: main, container: {image: windows, command: %s}, %s}
`, list(t, command), fields)
}

func list(t *testing.T, words []string) []byte {
	text, err := json.Marshal(words)
	harness.Check(t, err)
	return text
}

func needsWhole(t *testing.T) {
	if !*whole {
		t.Skip("needs landfall.exe: add -windows.whole")
	}
}

func TestWhoamiWorkflowSucceeds(t *testing.T) {
	manifest, err := os.ReadFile("../failures/windows-whoami.yaml")
	harness.Check(t, err)
	s := startServer(t)
	name := s.submit(t, string(manifest))
	s.pods(t, name, landfallv1.Phase_PHASE_SUCCEEDED)
	var log strings.Builder
	for line, err := range s.ReadLogs(harness.Context(t), &landfallv1.ReadLogsRequest{Namespace: namespace, Name: name}) {
		harness.Check(t, err)
		log.WriteString(line.GetText())
	}
	if !strings.Contains(log.String(), `\`) {
		t.Errorf(`%q is no DOMAIN\user`, &log)
	}
}

func TestStepWhoseExecutorCrashesIsRetried(t *testing.T) {
	s := startServer(t)
	name := s.submit(t, workflow(t, probe("{{= retries == '0' ? 'kill-executor' : 'args' }}"), "retryStrategy: {limit: 1, retryPolicy: Always}"))
	if pods := s.pods(t, name, landfallv1.Phase_PHASE_SUCCEEDED); len(pods) != 2 || pods[0].GetCause() != landfallv1.Cause_CAUSE_EXECUTOR_LOST {
		t.Errorf("got %v", pods)
	}
}

func TestTimeoutEndsTheStepAndItsTree(t *testing.T) {
	t.Parallel()
	s, tr := startServer(t), newTree(t)
	name := s.submit(t, workflow(t, tr.command("stubborn"), "activeDeadlineSeconds: 45"))
	tr.awaitGrown(t)
	if pod := s.pods(t, name, landfallv1.Phase_PHASE_FAILED)[0]; pod.GetCause() != landfallv1.Cause_CAUSE_DEADLINE {
		t.Errorf("got %v", pod)
	}
	tr.awaitDead(t)
}

func TestStepOutlivesARestartOfTheServer(t *testing.T) {
	needsWhole(t)
	s, tr := startServer(t), newTree(t)
	name := s.submit(t, workflow(t, tr.command("stubborn"), ""))
	tr.awaitGrown(t)
	s.kill()
	s.start(t)
	_, err := tr.members[0].Write([]byte{0})
	harness.Check(t, err)
	s.pods(t, name, landfallv1.Phase_PHASE_SUCCEEDED)
	tr.awaitDead(t)
}

func TestRunPassesValuesBetweenSteps(t *testing.T) {
	needsWhole(t)
	example, err := filepath.Abs("../../docs/examples/windows/report.yaml")
	harness.Check(t, err)
	output, err := program("landfall.exe", "run", "--runtime", "process", windowsPath(example)).CombinedOutput()
	if err != nil || !strings.Contains(string(output), "counted 42 orders") {
		t.Errorf("got %v:\n%s", err, output)
	}
}

func TestContainerSetRunsInOrderAndItsSidecarIsStopped(t *testing.T) {
	s, tr := startServer(t), newTree(t)
	gate := listen(t)
	name := s.submit(t, fmt.Sprintf(`
apiVersion: argoproj.io/v1alpha1
kind: Workflow
metadata: {generateName: windows-}
spec:
  entrypoint: main
  podSpecPatch: '{"terminationGracePeriodSeconds": 1}'
  templates:
    - name: main
      sidecars: [{name: side, image: windows, command: %s}]
      containerSet:
        containers:
          - {name: first, image: windows, command: %s}
          - {name: main, image: windows, dependencies: [first], command: [whoami]}
`, list(t, tr.command("stubborn")), list(t, probe("tree", gate.Addr().String(), "stubborn", "1"))))
	tr.awaitGrown(t)
	harness.Check(t, accept(t, gate).Close())
	s.pods(t, name, landfallv1.Phase_PHASE_SUCCEEDED)
	tr.awaitDead(t)
}

func TestDaemonIsProbedAndThenStoppedWithItsTree(t *testing.T) {
	needsWhole(t)
	s, tr := startServer(t), newTree(t)
	gate := listen(t)
	name := s.submit(t, fmt.Sprintf(`
apiVersion: argoproj.io/v1alpha1
kind: Workflow
metadata: {generateName: windows-}
spec:
  entrypoint: main
  podSpecPatch: '{"terminationGracePeriodSeconds": 1}'
  templates:
    - {name: main, steps: [[{name: daemon, template: daemon}], [{name: client, template: client}]]}
    - name: daemon
      daemon: true
      initContainers: [{name: prepare, image: windows, command: [whoami]}]
      container: {image: windows, command: %s, readinessProbe: {timeoutSeconds: 60, exec: {command: [whoami]}}}
    - {name: client, container: {image: windows, command: %s}}
`, list(t, tr.command("stubborn")), list(t, probe("tree", gate.Addr().String(), "stubborn", "1"))))
	tr.awaitGrown(t)
	harness.Check(t, accept(t, gate).Close())
	s.pods(t, name, landfallv1.Phase_PHASE_SUCCEEDED)
	tr.awaitDead(t)
}

func TestArtifactDirectoryKeepsItsShapeFromStepToStep(t *testing.T) {
	needsWhole(t)
	s := startServer(t)
	s.pods(t, s.submit(t, `
apiVersion: argoproj.io/v1alpha1
kind: Workflow
metadata: {generateName: windows-}
spec:
  entrypoint: main
  templates:
    - name: main
      steps:
        - [{name: make, template: make}]
        - - name: read
            template: read
            arguments:
              artifacts:
                - {name: packed, from: "{{steps.make.outputs.artifacts.packed}}"}
                - {name: file, from: "{{steps.make.outputs.artifacts.loose}}", subPath: deep/file}
    - name: make
      container: {image: windows, command: [cmd, /c, 'mkdir C:\landfall-test\deep && echo here> C:\landfall-test\deep\file']}
      outputs:
        artifacts:
          - {name: packed, path: /landfall-test}
          - {name: loose, path: 'C:\landfall-test', archive: {none: {}}}
    - name: read
      inputs:
        artifacts:
          - {name: packed, path: 'C:/landfall-test/packed'}
          - {name: file, path: /landfall-test/file}
      container: {image: windows, command: [cmd, /c, 'type C:\landfall-test\packed\deep\file && type C:\landfall-test\file']}
`), landfallv1.Phase_PHASE_SUCCEEDED)
}
