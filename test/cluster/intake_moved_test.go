package cluster_test

import (
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/landfall-workflows/landfall/pkg/spec"
	"github.com/landfall-workflows/landfall/test/harness"
)

// A namespace that is made anew is all that the intake sees of another cluster.
func TestADatabaseThatMovesToAClusterWithoutItsObjectsLosesNothing(t *testing.T) {
	g := startGitOps(t, harness.Setup{Config: withoutArgo})
	intake := g.StartIntake(t)
	g.apply(object(spec.KindWorkflow, "left", "", neverEnds), object(spec.KindWorkflow, "applied-again", "", endsAtOnce),
		object(spec.KindWorkflowTemplate, "left", "", neverEnds), object(spec.KindCronWorkflow, "left", "", yearly))
	g.awaitPhase("left", "Running")
	g.awaitPhase("applied-again", "Succeeded")
	g.until("both to be stored", func() bool {
		return g.stored(spec.KindWorkflowTemplate, "left") != nil && g.stored(spec.KindCronWorkflow, "left") != nil
	})
	first := g.run("applied-again").GetUid()
	intake.Kill(t)

	g.kubectl("delete", "namespace", g.Namespace)
	_, err := g.Core.Namespaces().Create(t.Context(), &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: g.Namespace}}, metav1.CreateOptions{})
	harness.Check(t, err)
	g.apply(object(spec.KindWorkflow, "applied-again", "", endsAtOnce))
	intake.Start(t)

	g.until("all four to be compared", func() bool { return strings.Count(intake.Log(t), "not known to be deleted") == 4 })
	g.awaitPhase("applied-again", "Error", "not known to have been in this cluster")
	if g.run("left") == nil || g.run("applied-again").GetUid() != first ||
		g.stored(spec.KindWorkflowTemplate, "left") == nil || g.stored(spec.KindCronWorkflow, "left") == nil {
		t.Fatal("something was deleted")
	}

	// An object that follows takes its entry over, and may then delete it.
	g.apply(object(spec.KindWorkflowTemplate, "left", "", neverEnds))
	uid := string(g.get(spec.KindWorkflowTemplate, "left").GetUID())
	g.until("the template to be taken over", func() bool { return g.stored(spec.KindWorkflowTemplate, "left").MadeFrom() == uid })
	intake.Kill(t)
	g.kubectl("delete", "workflowtemplate", "left")
	intake.Start(t)
	g.until("the template to go", func() bool { return g.stored(spec.KindWorkflowTemplate, "left") == nil })
}
