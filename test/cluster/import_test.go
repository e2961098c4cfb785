package cluster_test

import (
	"os/exec"
	"strings"
	"testing"

	"github.com/landfall-workflows/landfall/pkg/spec"
	"github.com/landfall-workflows/landfall/test/harness"
)

func (g gitOps) importing(wantExit int, flags ...string) string {
	g.t.Helper()
	args := append([]string{"import", "--server", g.Address, "--namespace", g.Namespace, "--cluster-templates=false"}, flags...)
	command := exec.CommandContext(harness.Context(g.t), harness.Binary(g.t), args...)
	output, err := command.CombinedOutput()
	if command.ProcessState.ExitCode() != wantExit {
		g.t.Errorf("import %q: got %v, want the exit code %d:\n%s", flags, err, wantExit, output)
	}
	return strings.ReplaceAll(string(output), g.Namespace+"/", "")
}

func TestImportCopiesReportsAndHandsOverToTheIntake(t *testing.T) {
	g := startGitOps(t, harness.Setup{OneProcess: true, Config: "intake: {namespaces: [NAMESPACE], statusInterval: 200ms}"})
	const nightly = `{schedule: "@yearly", workflowSpec: {workflowTemplateRef: {name: library}}}`
	g.apply(
		object(spec.KindWorkflowTemplate, "caller", "", `{templates: [{name: main, steps: [[{name: s, templateRef: {name: library, template: main}}]]}]}`),
		object(spec.KindWorkflowTemplate, "library", "argo", endsAtOnce),
		object(spec.KindWorkflowTemplate, "plugin", "", `{templates: [{name: main, plugin: {hello: {}}}]}`),
		object(spec.KindWorkflowTemplate, "misspelt", "", `{templates: [{name: main, suspnd: {}}]}`),
		object(spec.KindCronWorkflow, "nightly", "", nightly),
	)
	for _, flags := range [][]string{{"--dry-run"}, nil} {
		if g.stored(spec.KindWorkflowTemplate, "library") != nil {
			t.Error("a dry run stored a template")
		}
		g.wantAll(g.importing(1, flags...), "WorkflowTemplate caller: created\nWorkflowTemplate library: created\n",
			"plugin: created\n  warning: spec.templates[0].plugin", "misspelt: refused\n  spec.templates[0].suspnd",
			"CronWorkflow nightly: created, suspended\n  warning: spec.schedule:", "spec.timezone", "1 refused")
	}
	if !g.suspended("nightly") || g.get(spec.KindCronWorkflow, "nightly").GetGeneration() != 1 {
		t.Error("the copy fires, or the cluster's object has changed")
	}
	g.kubectl("delete", "workflowtemplate", "misspelt")
	g.wantAll(g.importing(0), "caller: unchanged", "library: unchanged", "nightly: unchanged")

	g.CLI(t, "cron", "resume", "nightly")
	g.apply(object(spec.KindCronWorkflow, "nightly", "", `{timezone: Asia/Tokyo, `+nightly[1:]))
	g.wantAll(g.importing(1), "nightly: differs in spec.timezone\n", "fires both in the cluster and in Landfall")
	g.wantAll(g.importing(0, "--update"), "nightly: updated in spec.timezone\n")
	if g.wantAll(string(g.stored(spec.KindCronWorkflow, "nightly").Spec), "Asia/Tokyo"); g.suspended("nightly") {
		t.Error("an update suspended a cron workflow that had been resumed")
	}

	g.kubectl("label", "cronworkflow", "nightly", spec.LabelInstanceID+"="+spec.DefaultInstanceID)
	g.await(spec.KindCronWorkflow, "nightly", `"phase":"Active"`)
	g.wantAll(g.importing(0), "nightly: left to the intake")
}
