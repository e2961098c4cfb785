package cluster_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/landfall-workflows/landfall/pkg/argo/crd"
	"github.com/landfall-workflows/landfall/pkg/spec"
	"github.com/landfall-workflows/landfall/test/harness"
)

func TestEachObjectRunsOnceThoughIntakesAreKilled(t *testing.T) {
	g := startGitOps(t, harness.Setup{Config: withoutArgo})
	replicas := []*harness.Process{g.StartIntake(t), g.StartIntake(t)}
	const batches, size = 4, 10
	firstRuns := map[string]string{}
	for batch := range batches {
		var documents []string
		for i := range size {
			documents = append(documents, object(spec.KindWorkflow, fmt.Sprint("w", batch*size+i), "", endsAtOnce))
		}
		kubectl := g.applying(documents)
		harness.Check(t, kubectl.Start())
		first := fmt.Sprint("w", batch*size)
		g.until("the batch to be under way", func() bool { return g.run(first) != nil })
		firstRuns[first] = g.run(first).GetUid()
		if replicas[batch%2].Restart(t); batch == 1 {
			g.Process("orchestrator").Restart(t)
		}
		harness.Check(t, kubectl.Wait())
	}
	for i := range batches * size {
		name := fmt.Sprint("w", i)
		shown, run := g.awaitPhase(name, "Succeeded"), g.run(name)
		g.wantAll(shown.Annotations[crd.AnnotationReceipt], run.GetUid(), firstRuns[name])
	}
	// A name has one run at a time, so a second would need the first to be deleted.
	if log := replicas[0].Log(t) + replicas[1].Log(t); strings.Contains(log, "call=DeleteWorkflow") {
		t.Error("a run was deleted")
	}
}

func TestTheIntakeCatchesUpWithWhatHappenedWhileItWasDown(t *testing.T) {
	g := startGitOps(t, harness.Setup{Config: withoutArgo})
	intake := g.StartIntake(t)
	names := []string{"deleted", "replaced", "run-deleted", "unrecorded", "unrecorded-long-ago"}
	for _, name := range names {
		g.apply(object(spec.KindWorkflow, name, "", neverEnds))
	}
	g.apply(object(spec.KindWorkflowTemplate, "deleted", "", neverEnds), object(spec.KindCronWorkflow, "deleted", "", yearly))
	for _, name := range names {
		g.awaitPhase(name, "Running")
	}
	g.until("both to be stored", func() bool {
		return g.stored(spec.KindWorkflowTemplate, "deleted") != nil && g.stored(spec.KindCronWorkflow, "deleted") != nil
	})
	intake.Kill(t)

	g.kubectl("delete", "workflow/deleted", "workflow/replaced", "workflowtemplate/deleted", "cronworkflow/deleted")
	g.apply(object(spec.KindWorkflow, "replaced", "", endsAtOnce), object(spec.KindWorkflow, "run-unknown", "", endsAtOnce)+"status: {phase: Running}\n")
	g.CLI(t, "delete", "run-deleted", "unrecorded", "unrecorded-long-ago")
	// As if the kill had come between a submission and the record of it, and as if the database were new.
	g.rewriteSubmissionRecord("unrecorded", time.Now(), "")
	g.rewriteSubmissionRecord("unrecorded-long-ago", time.Now().Add(-2*time.Hour), "")
	g.rewriteSubmissionRecord("run-unknown", time.Now(), "00000000-0000-7000-8000-000000000000")
	intake.Start(t)

	g.until("what was made from deleted objects to go", func() bool {
		return g.run("deleted") == nil && g.stored(spec.KindWorkflowTemplate, "deleted") == nil && g.stored(spec.KindCronWorkflow, "deleted") == nil
	})
	g.awaitPhase("replaced", "Succeeded")
	for _, name := range []string{"run-deleted", "unrecorded"} {
		g.until("the object of a deleted run to go", func() bool { return g.get(spec.KindWorkflow, name) == nil })
	}
	for name, why := range map[string]string{"unrecorded-long-ago": "whether it ran", "run-unknown": "no longer has"} {
		if g.awaitPhase(name, "Error", why); g.run(name) != nil {
			t.Errorf("%s ran again", name)
		}
	}
}

func TestWorkflowsEndWithoutTheIntakeAndTheirStepsRunOnce(t *testing.T) {
	g := startGitOps(t, harness.Setup{Config: withoutArgo})
	const gated = `{entrypoint: main, templates: [
  {name: main, steps: [[{name: gate, template: gate}], [{name: say, template: say}]]},
  {name: gate, suspend: {}},
  {name: say, container: {image: busybox, command: [echo, hello]}}]}`
	intake := g.StartIntake(t)
	g.apply(object(spec.KindWorkflow, "before", "", gated))
	g.awaitPhase("before", "Running", `"type":"Suspend"`)
	intake.Kill(t)

	g.apply(object(spec.KindWorkflow, "during", "", strings.Replace(gated, "entrypoint: main", "entrypoint: say", 1)))
	g.CLI(t, "resume", "before")
	g.CLI(t, "wait", "before")
	first := g.run("before").GetUid()
	g.awaitPhase("before", "Running")
	if g.run("during") != nil {
		t.Error("a workflow ran with no intake")
	}
	intake.Start(t)

	g.awaitPhase("before", "Succeeded", first)
	g.awaitPhase("during", "Succeeded")
	for _, name := range []string{"before", "during"} {
		if pods := g.Pods(t, name); len(pods) != 1 {
			t.Errorf("%s has %d pods", name, len(pods))
		}
	}
	if submissions := strings.Count(intake.Log(t), "call=SubmitWorkflow"); submissions != 2 {
		t.Errorf("there were %d submissions", submissions)
	}
	g.kubectl("delete", "workflows", "--all")
	g.until("the pods to go with the objects", func() bool { return len(g.Pods(t, "before"))+len(g.Pods(t, "during")) == 0 })
}

func (g gitOps) rewriteSubmissionRecord(name string, takenAt time.Time, run string) {
	record := fmt.Sprintf(`{"object": %q, "takenAt": %q, "run": %q}`, g.get(spec.KindWorkflow, name).GetUID(), takenAt.Format(time.RFC3339), run)
	g.kubectl("annotate", "--overwrite", "workflow", name, crd.AnnotationReceipt+"="+record)
}
