package cluster_test

import (
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/landfall-workflows/landfall/pkg/spec"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
	"github.com/landfall-workflows/landfall/test/harness"
)

func TestAnArchivedRunLosesItsObjectAndItsPodsAndCanBeRetried(t *testing.T) {
	g := startGitOps(t, harness.Setup{OneProcess: true, Config: withoutArgo + "\npersistence: {archive: true}"})
	g.apply(object(spec.KindWorkflow, "job", "", `
  entrypoint: main
  ttlStrategy: {secondsAfterFailure: 0}
  arguments: {parameters: [{name: code, value: "1"}]}
  templates:
  - name: main
    container: {image: busybox, command: [sh, -c, "echo exits with {{workflow.parameters.code}}; exit {{workflow.parameters.code}}"]}`))
	g.until("the run to be archived, and its object and pod to go", func() bool {
		archived := g.run("job").GetArchivedAt() != nil
		pods, err := g.Core.Pods(g.Namespace).List(t.Context(), metav1.ListOptions{})
		harness.Check(t, err)
		return archived && len(pods.Items) == 0 && g.get(spec.KindWorkflow, "job") == nil
	})
	g.wantAll(g.CLI(t, "logs", "job"), "exits with 1")

	g.CLI(t, "retry", "job", "-p", "code=0", "--wait")
	if run := g.run("job"); run.GetPhase() != landfallv1.Phase_PHASE_SUCCEEDED || run.GetArchivedAt() != nil {
		t.Errorf("after a retry the run is %v", run)
	}
	g.CLI(t, "delete", "job")

	g.apply(object(spec.KindWorkflow, "job", "", endsAtOnce))
	g.awaitPhase("job", "Succeeded")
	g.kubectl("delete", "workflow", "job")
	g.until("the deleted object's run to be archived", func() bool { return g.run("job").GetArchivedAt() != nil })
}
