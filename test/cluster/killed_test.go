package cluster_test

import (
	"io"
	"testing"

	"github.com/landfall-workflows/landfall/pkg/artifact/bucket"
	"github.com/landfall-workflows/landfall/pkg/spec"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
	"github.com/landfall-workflows/landfall/test/harness"
)

// SIGKILL for all of a container's processes is what the OOM killer sends under cgroup v2. The collector
// is down meanwhile, so that the last lines die with the executor.
func TestStepThatIsKilledWithItsExecutorFailsAndKeepsItsLog(t *testing.T) {
	t.Parallel()
	cluster := harness.NewCluster(t)
	location, secrets := cluster.S3(t)
	dir := location.Key
	location.Key = ""
	repository := asJSON(t, location)
	l := cluster.Start(t, harness.Setup{Config: "artifactRepository: {archiveLogs: true, s3: " + repository[:len(repository)-1] + `, "keyFormat": "` + dir + `/{{pod.name}}"}}`})
	name := l.Submit(t, header+`
  templates:
  - name: main
    steps:
    - [{name: dies, template: dies, continueOn: {failed: true}}]
    - [{name: reads, template: reads, arguments: {artifacts: [{name: log, from: "{{steps.dies.outputs.artifacts.main-logs}}"}]}}]
  - {name: dies, `+signalsReachExecutor+`, `+script("echo sent; gate 7000; echo unsent; printf unfinished; gate 7001; kill -KILL $PPID $$$$")+`}
  - {name: reads, inputs: {artifacts: [{name: log, path: /log}]}, `+script("wc -l </log")+`}`)
	l.AwaitLine(t, name, "sent")
	pod := onlyPod(t, l, name)
	l.Process("collector").Kill(t)
	openGate(t, l, pod, 7000)
	openGate(t, l, pod, 7001)
	awaitExit(t, l, pod)
	l.Process("collector").Start(t)

	step := steps(l.Wait(t, name, succeeded))[0]
	wantAttempts(t, step, ranUntil(landfallv1.Cause_CAUSE_EXIT_CODE))
	if step.GetPhase() != failed || step.GetMessage() != "main: Error (exit code 137)" || step.GetOutputs().GetExitCode() != 137 {
		t.Errorf("the step is %v", step)
	}
	wantLines(t, l.Logs(t, name), "sent", "unsent", "unfinished", "3")

	store, err := bucket.Open(&spec.ArtifactLocation{S3: location}, secrets)
	harness.Check(t, err)
	var archived io.ReadCloser
	harness.Await(t, "the log to be in the bucket", func() bool {
		archived, err = store.Get(t.Context(), dir+"/"+pod+"/main.log")
		return err == nil
	})
	defer archived.Close()
	if got, err := io.ReadAll(archived); string(got) != "sent\nunsent\nunfinished\n" {
		t.Errorf("the bucket has %q (error: %v)", got, err)
	}
}
