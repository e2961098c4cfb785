package cluster_test

import (
	"fmt"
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

	// An object that follows takes its stored copy over, and may then delete it.
	g.apply(object(spec.KindWorkflowTemplate, "left", "", neverEnds))
	uid := string(g.get(spec.KindWorkflowTemplate, "left").GetUID())
	g.until("the template to be taken over", func() bool { return g.stored(spec.KindWorkflowTemplate, "left").MadeFrom() == uid })
	intake.Kill(t)
	g.kubectl("delete", "workflowtemplate", "left")
	intake.Start(t)
	g.until("the template to go", func() bool { return g.stored(spec.KindWorkflowTemplate, "left") == nil })
}

// The first release had no such permission either, so this is also what an upgrade finds.
func TestAnIntakeThatMayNotReadNamespacesFollowsWhatItSeesAndCatchesUpOnceItMay(t *testing.T) {
	g := startGitOps(t, harness.Setup{Config: withoutArgo})
	const binding = `jsonpath={.items[?(@.subjects[0].name==%q)].roleRef.name}`
	role := g.kubectl("get", "clusterrolebindings", "-o", fmt.Sprintf(binding, g.Namespace))
	rules := g.kubectl("get", "clusterrole", role, "-o", "jsonpath={.rules}")
	grant := func(rules string, mayRead bool) {
		g.kubectl("patch", "clusterrole", role, "--type=merge", "--patch", `{"rules": `+rules+`}`)
		g.until("the permissions to apply", func() bool {
			return mayRead == (g.Tool(t, "kubectl", "get", "namespace", g.Namespace, "--as", g.Namespace).Run() == nil)
		})
	}
	grant(strings.ReplaceAll(rules, `"namespaces"`, `"nothings"`), false)
	intake := g.StartIntake(t)
	g.apply(object(spec.KindWorkflow, "seen", "", neverEnds), object(spec.KindCronWorkflow, "unseen", "", yearly))
	g.awaitPhase("seen", "Running")
	g.kubectl("delete", "workflow", "seen")
	g.until("the run to go", func() bool { return g.run("seen") == nil })
	g.until("the cron workflow", func() bool { return g.stored(spec.KindCronWorkflow, "unseen") != nil })
	g.CLI(t, "cron", "suspend", "unseen")

	grant(rules, true)
	intake.Restart(t)
	g.until("the cron workflow to be marked", func() bool {
		return g.stored(spec.KindCronWorkflow, "unseen").Metadata.Annotations[spec.AnnotationObjectNamespaceUID] != ""
	})
	if !g.suspended("unseen") {
		t.Error("an edit through the API was undone")
	}
	intake.Kill(t)
	g.kubectl("delete", "cronworkflow", "unseen")
	intake.Start(t)
	g.until("the cron workflow to go", func() bool { return g.stored(spec.KindCronWorkflow, "unseen") == nil })
}
