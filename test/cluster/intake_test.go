package cluster_test

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	rbacv1 "k8s.io/api/rbac/v1"

	"github.com/landfall-workflows/landfall/pkg/spec"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
	"github.com/landfall-workflows/landfall/test/harness"
)

const withoutArgo = "intake: {namespaces: [NAMESPACE], withoutArgo: [NAMESPACE], templateWait: 30m, statusInterval: 200ms}\n"

func TestKubectlFeedsANamespaceWithoutArgo(t *testing.T) {
	g := startGitOps(t, harness.Setup{OneProcess: true, Config: withoutArgo})
	g.part("a workflow runs a child and shows its end", applyParentAndChild)
	g.part("an invalid workflow says why and runs once fixed", applyInvalid)
	g.part("a patch steers a workflow", patchRunning)
	g.part("deletion goes both ways", deleteEitherSide)
	g.part("a workflow sees the template applied with it", applyWithTemplate)
	g.part("a library with a problem is stored, with a warning", applyLibraryWithProblem)
	g.part("what came through the API is not taken over", applyOverAPI)
	g.part("the API neither sets nor removes the marks of an object", exportAndEdit)
	g.part("a cron workflow fires", applyCron)
}

func applyParentAndChild(g gitOps) {
	g.TokenFor(g.t, "parent", rbacv1.PolicyRule{APIGroups: []string{"argoproj.io"}, Resources: []string{"workflows"}, Verbs: []string{"create", "get"}})
	g.apply(object(spec.KindWorkflow, "parent", "", `
  entrypoint: main
  serviceAccountName: parent
  templates:
  - name: main
    outputs:
      parameters: [{name: heard, globalName: heard, valueFrom: {jsonPath: "{.status.outputs.parameters[0].value}"}}]
    resource:
      action: create
      successCondition: status.phase == Succeeded
      failureCondition: status.phase in (Failed, Error)
      manifest: |
        apiVersion: argoproj.io/v1alpha1
        kind: Workflow
        metadata: {generateName: child-}
        spec:
          entrypoint: main
          templates:
          - name: main
            container: {image: busybox, command: [sh, -c, "echo hello > /tmp/said"]}
            outputs: {parameters: [{name: said, globalName: said, valueFrom: {path: /tmp/said}}]}`))
	status := g.awaitPhase("parent", "Succeeded").Status
	if *status.Outputs.Parameters[0].Value != "hello" || status.Nodes["parent"].Phase != "Succeeded" || status.StartedAt.IsZero() || status.FinishedAt.IsZero() {
		g.t.Errorf("got %+v", status)
	}
	if table := g.kubectl("get", "workflows"); len(regexp.MustCompile(`(?m)^(parent|child-\w+) +Succeeded `).FindAllString(table, -1)) != 2 {
		g.t.Errorf("got\n%s", table)
	}
	g.wantAll(g.Process("gateway").Log(g.t), "call=SubmitWorkflow namespace="+g.Namespace+" name=parent result=OK user=landfall-intake")
}

func applyInvalid(g gitOps) {
	g.apply(object(spec.KindWorkflow, "invalid", "", strings.Replace(endsAtOnce, "entrypoint: main", "entrypoint: mian", 1)))
	g.wantAll(g.awaitPhase("invalid", "Error").Status.Message, "spec.entrypoint", `"mian"`)
	g.apply(object(spec.KindWorkflow, "invalid", "", endsAtOnce))
	g.awaitPhase("invalid", "Succeeded")
}

func patchRunning(g gitOps) {
	g.apply(object(spec.KindWorkflow, "steered", "", neverEnds))
	g.awaitPhase("steered", "Running")
	g.kubectl("patch", "workflow", "steered", "--type=merge", `-p={"spec": {"suspend": true}}`)
	g.until("the suspension", func() bool { return g.run("steered").GetSuspended() })
	g.kubectl("patch", "workflow", "steered", "--type=merge", `-p={"spec": {"shutdown": "Terminate"}}`)
	g.awaitPhase("steered", "Failed")

	g.CLI(g.t, "retry", "steered")
	g.awaitPhase("steered", "Running")
	g.CLI(g.t, "resume", "steered")
	g.awaitPhase("steered", "Succeeded")
}

func deleteEitherSide(g gitOps) {
	g.apply(object(spec.KindWorkflow, "deleted", "", neverEnds), object(spec.KindWorkflow, "expires", "", `{ttlStrategy: {secondsAfterCompletion: 0}, `+endsAtOnce[1:]))
	g.awaitPhase("deleted", "Running")
	again, err := g.Client.Resubmit(g.t.Context(), &landfallv1.ResubmitWorkflowRequest{Namespace: g.Namespace, Name: "deleted"})
	harness.Check(g.t, err)
	g.kubectl("delete", "workflow", "deleted")
	g.until("the run to go", func() bool { return g.run("deleted") == nil })
	g.until("the expired object to go", func() bool { return g.get(spec.KindWorkflow, "expires") == nil })
	if g.run(again.GetName()) == nil {
		g.t.Error("a resubmission, which has no object, was deleted")
	}
}

func applyWithTemplate(g gitOps) {
	for i, templateFirst := range []bool{false, true, true} {
		name := fmt.Sprint("user-", i)
		template := object(spec.KindWorkflowTemplate, "library", "", strings.ReplaceAll(endsAtOnce, "main", name))
		workflow := object(spec.KindWorkflow, name, "", `{workflowTemplateRef: {name: library}}`)
		if templateFirst {
			g.apply(template, workflow)
		} else {
			g.apply(workflow)
			g.awaitPhase(name, "Pending", "waiting for a template")
			g.apply(template)
		}
		g.awaitPhase(name, "Succeeded", `"templateName":"`+name+`"`)
	}
	g.apply(object(spec.KindWorkflowTemplate, "library", "", `{templates: [{name: main, suspnd: {}}]}`))
	g.await(spec.KindWorkflowTemplate, "library", "landfall.io/refusal", "spec.templates[0].suspnd")
	g.wantAll(string(g.stored(spec.KindWorkflowTemplate, "library").Spec), "user-2")
}

func applyLibraryWithProblem(g gitOps) {
	g.apply(object(spec.KindWorkflowTemplate, "shelf", "", `{templates: [{name: empty}, {name: sound, suspend: {duration: "0"}}]}`),
		object(spec.KindWorkflow, "borrower", "", `{entrypoint: main, templates: [{name: main, steps: [[{name: s, templateRef: {name: shelf, template: sound}}]]}]}`))
	g.awaitPhase("borrower", "Succeeded")
	g.await(spec.KindWorkflowTemplate, "shelf", "landfall.io/warnings", "spec.templates[0]: has nothing to do")
	g.apply(object(spec.KindWorkflowTemplate, "shelf", "", endsAtOnce))
	g.until("the warning to go", func() bool {
		return g.get(spec.KindWorkflowTemplate, "shelf").GetAnnotations()["landfall.io/warnings"] == ""
	})
}

func applyOverAPI(g gitOps) {
	g.Submit(g.t, object(spec.KindWorkflow, "taken", "", neverEnds))
	_, err := g.Client.Templates().SaveTemplate(g.t.Context(), &landfallv1.SaveTemplateRequest{Namespace: g.Namespace, Manifest: object(spec.KindWorkflowTemplate, "taken", "", neverEnds)})
	harness.Check(g.t, err)
	g.apply(object(spec.KindWorkflow, "taken", "", endsAtOnce), object(spec.KindWorkflowTemplate, "taken", "", endsAtOnce))
	g.awaitPhase("taken", "Error", "another workflow of this name")
	g.await(spec.KindWorkflowTemplate, "taken", "another WorkflowTemplate of this name")
	if run, template := g.run("taken"), g.stored(spec.KindWorkflowTemplate, "taken"); run.GetPhase() != landfallv1.Phase_PHASE_RUNNING || template.Revision != 1 {
		g.t.Errorf("got %v and %v", run, template)
	}
}

func exportAndEdit(g gitOps) {
	send := func(document string, args ...string) {
		command := g.Command(g.t, append(args, "-")...)
		command.Stdin = strings.NewReader(document)
		harness.Output(g.t, command)
	}
	exported := func(kind, content string) string {
		marks := "labels: {" + spec.LabelObjectUID + ": elsewhere}, annotations: {" + spec.AnnotationObject + ": " + g.key(kind, "exported").String() + "}"
		return strings.Replace(object(kind, "exported", "", content), "labels: {}", marks, 1)
	}
	send(exported(spec.KindWorkflow, endsAtOnce), "submit")
	if run := g.run("exported"); run == nil || run.GetLabels()[spec.LabelObjectUID] != "" {
		g.t.Errorf("the exported workflow is %v", run)
	}
	for _, c := range []struct{ kind, command, content string }{{spec.KindWorkflowTemplate, "template", endsAtOnce}, {spec.KindCronWorkflow, "cron", yearly}} {
		send(exported(c.kind, c.content), c.command, "create")
		if stored := g.stored(c.kind, "exported"); stored == nil || stored.MadeFrom() != "" {
			g.t.Errorf("the exported %s is %v", c.kind, stored)
		}
		g.apply(object(c.kind, "edited", "", c.content))
		g.until("it to be stored", func() bool { return g.stored(c.kind, "edited") != nil })
		send(object(c.kind, "edited", "", c.content), c.command, "update")
		if g.stored(c.kind, "edited").MadeFrom() == "" {
			g.t.Errorf("the edited %s has lost its object", c.kind)
		}
	}
}

func applyCron(g gitOps) {
	g.apply(object(spec.KindCronWorkflow, "ticker", "", `{schedules: ["@every 1s"], workflowSpec: {workflowTemplateRef: {name: tick}}}`))
	g.await(spec.KindCronWorkflow, "ticker", "SpecError", `there is no WorkflowTemplate \"tick\"`)
	g.apply(object(spec.KindWorkflowTemplate, "tick", "", endsAtOnce))
	if text := g.await(spec.KindCronWorkflow, "ticker", `"phase":"Active"`, `"lastScheduledTime":"2`); strings.Contains(text, "SpecError") {
		g.t.Errorf("got %s", text)
	}
	g.kubectl("delete", "cronworkflow", "ticker")
	g.until("the cron workflow to go", func() bool { return g.stored(spec.KindCronWorkflow, "ticker") == nil })
}

func TestTheIntakeLeavesArgosObjectsAloneAndObeysStrictMode(t *testing.T) {
	g := startGitOps(t, harness.Setup{OneProcess: true, Config: `
instanceID: NAMESPACE
intake: {namespaces: [NAMESPACE], clusterTemplates: true, templateWait: 1s, statusInterval: 200ms}
workflowRestrictions: {templateReferencing: Strict}`})
	us, byReference := g.Namespace, `{workflowTemplateRef: {clusterScope: true, name: `+g.Namespace+`}}`
	t.Cleanup(func() { g.kubectl("delete", "clusterworkflowtemplate", us) })
	g.apply(
		object(spec.KindClusterWorkflowTemplate, us, us, endsAtOnce),
		object(spec.KindWorkflow, "unlabelled", "", byReference),
		object(spec.KindWorkflow, "argos", "argo", byReference),
		object(spec.KindCronWorkflow, "unlabelled", "", `{schedules: ["@yearly"], workflowSpec: `+byReference+`}`),
		object(spec.KindCronWorkflow, "argos", "argo", `{schedules: ["@yearly"], workflowSpec: `+byReference+`}`),
		object(spec.KindWorkflow, "has-run", us, byReference)+"status: {phase: Succeeded}\n",
		object(spec.KindWorkflow, "inline", us, endsAtOnce),
		object(spec.KindWorkflow, "no-template", us, `{workflowTemplateRef: {name: missing}}`),
		object(spec.KindWorkflow, "ours", us, byReference),
		object(spec.KindCronWorkflow, "moves", us, `{schedules: ["@yearly"], workflowSpec: `+byReference+`}`),
	)
	g.awaitPhase("inline", "Error", "templateReferencing: Strict")
	g.awaitPhase("no-template", "Error", "there is no WorkflowTemplate")
	g.awaitPhase("ours", "Succeeded")
	g.await(spec.KindCronWorkflow, "moves", `"phase":"Active"`)

	g.kubectl("label", "cronworkflow", "moves", spec.LabelInstanceID+"-")
	g.until("the cron workflow that went back to Argo to be suspended", func() bool { return g.suspended("moves") })
	g.kubectl("label", "cronworkflow", "moves", spec.LabelInstanceID+"="+us)
	g.until("it to be resumed", func() bool { return !g.suspended("moves") })

	for _, name := range []string{"unlabelled", "argos", "has-run"} {
		if found := g.get(spec.KindWorkflow, name); g.run(name) != nil || found.GetGeneration() != 1 {
			t.Errorf("%s was taken: %v", name, found)
		}
	}
	for _, name := range []string{"unlabelled", "argos"} {
		if found := g.get(spec.KindCronWorkflow, name); g.stored(spec.KindCronWorkflow, name) != nil || found.GetGeneration() != 1 {
			t.Errorf("the cron workflow %s was taken: %v", name, found)
		}
	}
}
