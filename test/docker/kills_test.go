package docker_test

import (
	"bufio"
	"os/exec"
	"slices"
	"strings"
	"testing"

	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
	"github.com/landfall-workflows/landfall/test/harness"
)

// untilTold ends once release has been called for its container.
const untilTold = "until test -e /tmp/go; do sleep 0.1; done"

func release(t *testing.T, engine *harness.Engine, container string) {
	_ = engine.Command(t, "docker", "exec", container, "touch", "/tmp/go").Run() // It may end with its container.
}

func TestARestartedServerTakesOverItsPods(t *testing.T) {
	onEachEngine(t, func(t *testing.T, engine *harness.Engine) {
		s := serve(t, engine)
		const mount = "volumeMounts: [{name: v, mountPath: /v}]"
		running := s.Submit(t, oneStep(shell("echo started; "+untilTold+"; echo ended", "")))
		removed := s.Submit(t, oneStep(shell(waits, "")))
		initializing := s.Submit(t, oneStep("volumes: [{name: v, emptyDir: {}}], "+
			"initContainers: [{name: first, image: busybox, command: [sh, -c, 'echo once >>/v/file; "+untilTold+"'], "+mount+"}], "+shell("cat /v/file", mount)))
		s.AwaitLine(t, running, "started")
		s.AwaitLine(t, removed, "started")
		first := s.container(t, initializing, "first")

		s.process.Kill(t)
		release(t, engine, s.container(t, running, "main"))
		release(t, engine, first)
		victim := s.container(t, removed, "main")
		engine.Docker(t, "kill", victim)
		engine.Docker(t, "rm", victim)
		s.process.Start(t)

		s.expect(t, removed, landfallv1.Cause_CAUSE_POD_DELETED, "pod deleted")
		for name, want := range map[string][]string{running: {"started", "ended"}, initializing: {"once"}} {
			s.Wait(t, name, landfallv1.Phase_PHASE_SUCCEEDED)
			if got := s.Logs(t, name); !slices.Equal(got, want) {
				t.Errorf("got the log %q, want %q", got, want)
			}
		}
	})
}

// withClaim is a workflow whose step has a claim, a Secret's value and a sidecar, and is retried once.
func withClaim(script string) string {
	return `{apiVersion: v1, kind: Secret, metadata: {name: s}, stringData: {k: hunter2}}
---
apiVersion: argoproj.io/v1alpha1
kind: Workflow
metadata: {generateName: claim-}
spec:
  entrypoint: main
  volumeClaimTemplates: [{metadata: {name: v}, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}]
  templates:
  - name: main
    retryStrategy: {limit: 1, retryPolicy: OnError}
    sidecars: [{name: side, image: busybox, command: [sleep, "600"]}]
    ` + shell(script, "volumeMounts: [{name: v, mountPath: /v}], env: [{name: K, valueFrom: {secretKeyRef: {name: s, key: k}}}]")
}

// startRun returns once the step has printed "started". rest waits for the run's end, and returns the rest of its output.
func startRun(t *testing.T, engine *harness.Engine, manifest string) (run *exec.Cmd, temp string, rest func() (string, error)) {
	run, temp = runOn(t, engine, "-")
	output, err := run.StdoutPipe()
	harness.Check(t, err)
	run.Stdin, run.Stderr = strings.NewReader(manifest), run.Stdout
	harness.Check(t, run.Start())
	var seen strings.Builder
	lines := bufio.NewScanner(output)
	for !strings.HasSuffix(lines.Text(), ": started") {
		if !lines.Scan() {
			t.Fatalf("the step never started:\n%s", &seen)
		}
		seen.WriteString(lines.Text() + "\n")
	}
	return run, temp, func() (string, error) {
		for lines.Scan() {
			seen.WriteString(lines.Text() + "\n")
		}
		return seen.String(), run.Wait()
	}
}

// It has an engine to itself, since any other Landfall would clean up after the killed run too.
func TestRunsOutliveTheEngineAndCleanUpAfterKilledOnes(t *testing.T) {
	onEngines(t, usualKinds(), harness.StartOwnEngine, func(t *testing.T, engine *harness.Engine) {
		_, live, rest := startRun(t, engine, withClaim("if test -e /v/tried; then echo again with $K; else touch /v/tried; "+waits+"; fi"))
		killed, dead, wait := startRun(t, engine, withClaim(waits))
		if shown := engine.Docker(t, append([]string{"inspect"}, strings.Fields(engine.Docker(t, "ps", "--all", "--quiet"))...)...); strings.Contains(shown, "hunter2") {
			t.Error("docker inspect shows a Secret's value")
		}
		harness.Check(t, killed.Process.Kill())
		_, _ = wait()
		isRunning := func(line string) bool { return strings.HasPrefix(line, "running ") }
		harness.Await(t, "the killed run's containers to stop", func() bool { return !slices.ContainsFunc(leftBy(t, engine, dead), isRunning) })

		next, temp := runOn(t, engine, "-")
		next.Stdin = strings.NewReader(oneStep(shell("true", "")))
		succeedsAndLeavesNothing(t, engine, next, temp)
		if left, kept := leftBy(t, engine, dead), leftBy(t, engine, live); len(left) > 0 || !slices.ContainsFunc(kept, isRunning) {
			t.Errorf("the next run has left %q of the killed one, and %q of the one that lives", left, kept)
		}

		engine.Restart(t)
		if output, err := rest(); err != nil || !strings.Contains(output, "container engine") || !strings.Contains(output, "again with hunter2") {
			t.Errorf("after the engine's restart: %v\n%s", err, output)
		}
		left := strings.Fields(engine.Docker(t, "ps", "--all", "--quiet") + "\n" + engine.Docker(t, "volume", "ls", "--quiet"))
		if len(left) != 1 || !strings.HasPrefix(left[0], "landfall-executor-") {
			t.Errorf("the engine has %q", left)
		}
	})
}
