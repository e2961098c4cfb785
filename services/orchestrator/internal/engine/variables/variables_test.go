package variables_test

import (
	"errors"
	"testing"
	"time"

	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/landfall-workflows/landfall/pkg/language/expression"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/engine/status"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/engine/tree"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/engine/tree/treetest"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/engine/variables"
)

func expect(t *testing.T, scope expression.Scope, text, want string) {
	t.Helper()
	if got, err := expression.Substitute(text, scope); got != want || err != nil {
		t.Errorf("%s gives %q, %v, want %q", text, got, err, want)
	}
}

func parameter(name, value string) *landfallv1.Values {
	return &landfallv1.Values{Parameters: []*landfallv1.Parameter{{Name: name, Value: value}}}
}

func TestWorkflowParametersReferToEachOther(t *testing.T) {
	run, nodes := treetest.New(t, `arguments: {parameters: [{name: a, value: "{{workflow.parameters.b}}-{{workflow.parameters.read}}"},
  {name: b, default: "{{workflow.name}}"}, {name: self, value: "{{workflow.parameters.self}}!"}, {name: read}]}`)
	run.Parameters, run.Workflow.StartedAt = parameter("read", "cm"), timestamppb.New(treetest.Now)
	global := variables.New(run, nodes, treetest.Now.Add(time.Second), nil).Global()
	expect(t, global, "{{workflow.parameters.a}} {{workflow.parameters.self}} {{workflow.duration}}", "wf-cm {{workflow.parameters.self}}! 1.000000")
}

func TestAScopeShowsTheRunAsItStands(t *testing.T) {
	run, nodes := treetest.New(t, `templates: [{name: main}]`)
	scopes := variables.New(run, nodes, treetest.Now, nil)
	expect(t, scopes.Global(), "{{workflow.status}}", "Running")
	treetest.Settle(treetest.Add(nodes, nil, tree.Pod, "", "main"), status.Failed)
	expect(t, scopes.Global(), "{{workflow.status}}", "Failed")
	expect(t, scopes.Hooks(nil, status.Running), "{{workflow.status}}", "Running")
}

func TestStepsSeeEachOtherAndAnInlineTemplateSeesItsCaller(t *testing.T) {
	run, nodes := treetest.New(t, `templates: [
  {name: main, dag: {tasks: [{name: a, template: pod}, {name: b, inline: {}}]}},
  {name: pod, outputs: {parameters: [{name: p}, {name: unset}, {name: fallback, valueFrom: {default: d}}]}}]`)
	scopes, root := variables.New(run, nodes, treetest.Now, nil), treetest.Add(nodes, nil, tree.DAG, "", "main")
	a, b := treetest.Add(nodes, root, tree.Pod, "a", "pod"), treetest.Add(nodes, root, tree.Pod, "b", "")
	root.Inputs, a.Outputs = parameter("outer", "o"), parameter("p", "out")
	treetest.Settle(a, status.Succeeded)
	expect(t, scopes.Steps(root), "{{tasks.a.status}} {{tasks.a.outputs.parameters.p}} {{tasks.a.outputs.parameters.fallback}}", "Succeeded out d")
	expect(t, scopes.Pod(b, "the-pod"), "{{inputs.parameters.outer}} {{tasks.name}} {{node.name}} {{pod.name}}", "o b wf.b the-pod")
	if _, err := expression.Substitute("{{inputs.parameters.outer}}", scopes.Template(a)); err == nil {
		t.Error("a named template sees its caller's inputs")
	}
	const unset = "{{tasks.a.outputs.parameters.unset}}"
	if _, err := expression.Substitute(unset, scopes.Steps(root)); !errors.Is(err, expression.ErrNoValue) {
		t.Errorf("an output that was not given gives %v", err)
	}
	expect(t, scopes.Lenient(a, scopes.Hooks(a, status.Unspecified)), unset, "")
}

func TestATrySeesTheOneBeforeIt(t *testing.T) {
	run, nodes := treetest.New(t, `templates: [{name: main}]`)
	scopes, root := variables.New(run, nodes, treetest.Now, nil), treetest.Add(nodes, nil, tree.Retry, "", "main")
	first := treetest.Settle(treetest.Add(nodes, root, tree.Pod, "", "main"), status.Failed)
	first.Outputs = &landfallv1.Values{ExitCode: new(int64(3))}
	const text = "{{retries}} {{lastRetry.exitCode}}"
	expect(t, scopes.Template(first), text, "0 0")
	expect(t, scopes.RetryStrategy(root), text, "0 3")
	expect(t, scopes.Template(treetest.Add(nodes, root, tree.Pod, "", "main")), text, "1 3")
}
