package call_test

import (
	"fmt"
	"testing"

	"sigs.k8s.io/yaml"

	"github.com/landfall-workflows/landfall/pkg/language/expression"
	"github.com/landfall-workflows/landfall/pkg/spec"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/engine/call"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/engine/lookup"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/engine/status"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/engine/tree"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/engine/tree/treetest"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/engine/values"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/engine/variables"
)

func newResolver(t *testing.T, workflowSpec string) (call.Resolver, *tree.Tree) {
	run, nodes := treetest.New(t, workflowSpec)
	return call.Resolver{Library: nodes.Library, Scopes: variables.New(run, nodes, treetest.Now, nil)}, nodes
}

// bound describes the inputs of a call, or its error.
func bound(r call.Resolver, c call.Call, at tree.Position) string {
	_, inputs, err := r.Resolve(c, at, "id", lookup.None)
	if err != nil {
		return err.Error()
	}
	return fmt.Sprint(values.ByName(inputs))
}

func TestInputsComeFromArgumentsOrDefaults(t *testing.T) {
	r, _ := newResolver(t, `templates: [{name: callee, inputs: {parameters: [
  {name: a, default: "{{inputs.parameters.b}}!"}, {name: b, default: "{{inputs.parameters.c}}?"}, {name: c}]}}]`)
	scope := expression.Vars{"steps": expression.Vars{"none": nil}}
	for declared, want := range map[string]string{
		`{template: callee, arguments: {parameters: [{name: c, value: x}]}}`:                                     "map[a:x?! b:x? c:x]",
		`{template: callee, arguments: {parameters: [{name: c, value: x}, {name: b, value: "{{steps.none}}"}]}}`: "map[a:x?! b:x? c:x]",
		`{template: callee, arguments: {parameters: [{name: c, value: "{{steps.none}}"}]}}`:                      "arguments.parameters.c: {{steps.none}} has no value",
		`{template: callee}`:                    "inputs.parameters.c was not supplied",
		`{template: other}`:                     `there is no template "other"`,
		`{templateRef: {name: s, template: t}}`: "templateRef: nothing can be looked up here",
	} {
		var step spec.Step
		if err := yaml.UnmarshalStrict([]byte(declared), &step); err != nil {
			t.Fatal(err)
		}
		if got := bound(r, call.Step(&step, scope), tree.Position{}); got != want {
			t.Errorf("%s gives %s, want %s", declared, got, want)
		}
	}
}

func TestAStepsExitHookTakesOnlyTheWorkflowArgumentsThatItLeavesOpen(t *testing.T) {
	r, nodes := newResolver(t, `{onExit: exit, arguments: {parameters: [{name: open, value: w}, {name: fixed, value: w}, {name: listed, value: w}]}, templates: [
  {name: main, dag: {tasks: [{name: a, template: exit, onExit: exit}]}},
  {name: exit, inputs: {parameters: [{name: open}, {name: fixed, value: t}, {name: listed, default: t, enum: [t]}]}}]}`)
	step := treetest.Add(nodes, treetest.Add(nodes, nil, tree.DAG, "", "main"), tree.Pod, "a", "exit")
	for owner, want := range map[*tree.Node]string{nil: "map[fixed:w listed:w open:w]", step: "map[fixed:t listed:t open:w]"} {
		hooks := nodes.Hooks(owner)
		hook, _ := hooks.Get(spec.ExitHook)
		if got := bound(r, r.Hook(owner, spec.ExitHook, hook, r.Scopes.Hooks(owner, status.Unspecified)), hooks.Position(spec.ExitHook)); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestATrysInputsAreBoundAgainOnlyIfTheyVary(t *testing.T) {
	for value, want := range map[string]string{"try {{retries}}": "try 1", "{{workflow.name}}": "first"} {
		r, nodes := newResolver(t, `{entrypoint: main, templates: [{name: main, retryStrategy: {}, inputs: {parameters: [{name: p, default: "`+value+`"}]}}]}`)
		root := treetest.Add(nodes, nil, tree.Retry, "", "main")
		root.Inputs = &landfallv1.Values{Parameters: []*landfallv1.Parameter{{Name: "p", Value: "first"}}}
		treetest.Settle(treetest.Add(nodes, root, tree.Pod, "", "main"), status.Failed)
		if inputs, err := r.TryInputs(root, 1, "id", lookup.None); values.ByName(inputs)["p"] != want {
			t.Errorf("%s gives %v, %v", value, inputs, err)
		}
	}
}
