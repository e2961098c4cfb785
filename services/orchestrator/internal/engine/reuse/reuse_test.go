package reuse_test

import (
	"cmp"
	"testing"

	"github.com/landfall-workflows/landfall/pkg/spec"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/engine/launch"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/engine/reuse"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/engine/status"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/engine/tree"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/engine/tree/treetest"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/engine/variables"
)

// chain is a run of a DAG in which b follows a.
type chain struct {
	pods  launch.Resolver
	nodes *tree.Tree
	root  *tree.Node
}

func newChain(t *testing.T, imageOfA string) chain {
	run, nodes := treetest.New(t, `templates: [{name: main, dag: {tasks: [{name: a, template: a}, {name: b, template: b, depends: a}]}},
  {name: a, container: {image: `+imageOfA+`}}, {name: b, container: {image: sh}}]`)
	run.Workflow.Labels = map[string]string{spec.LabelResubmittedFrom: "earlier"}
	pods := launch.Resolver{Run: run, Library: nodes.Library, Scopes: variables.New(run, nodes, treetest.Now, nil)}
	return chain{pods, nodes, treetest.Add(nodes, nil, tree.DAG, "", "main")}
}

func (c chain) add(task string) *tree.Node {
	n := c.nodes.Add(c.root.TaskPosition(c.root.IndexedTemplate().Graph().Task(task)), tree.Pod, int64(len(c.root.Members)+2))
	n.TemplateName = task
	return n
}

func TestAStepIsReusedOnlyIfItAndAllBeforeItAreTheSame(t *testing.T) {
	earlier := newChain(t, "v1")
	for _, task := range []string{"a", "b"} {
		n := treetest.Settle(earlier.add(task), status.Succeeded)
		n.Attempts, n.Outputs = []*landfallv1.Attempt{{PodName: task}}, &landfallv1.Values{Result: &task}
	}
	results := reuse.Collect(earlier.pods, earlier.nodes)
	for image, want := range map[string][]string{
		"v1": {"a", "b"},
		"v2": {"it differs from earlier in the template", "it follows a, which was not carried over"},
	} {
		again := newChain(t, image)
		source := reuse.NewSource("wf", again.nodes, results)
		for i, task := range []string{"a", "b"} {
			n := again.add(task)
			d := source.Decide(again.pods, n)
			if got := cmp.Or(d.RerunReason, d.Outputs.GetResult()); got != want[i] {
				t.Errorf("with %s, %s gives %q, want %q", image, task, got, want[i])
			}
			if d.Outputs != nil {
				n.Type, n.Record.Inherited = tree.Skipped, true
			}
		}
	}
	retried := newChain(t, "v1")
	retried.pods.Run.Workflow.Retries = 1
	if d := reuse.NewSource("wf", retried.nodes, results).Decide(retried.pods, retried.add("a")); d.Outputs != nil {
		t.Error("a manual retry reuses a result")
	}
}

func TestFailuresDaemonsAndCacheHitsAreNotCollected(t *testing.T) {
	for name, change := range map[string]func(*tree.Node){
		"a failure":   func(n *tree.Node) { n.Phase = status.Failed },
		"a daemon":    func(n *tree.Node) { n.Record.Passed = true },
		"a cache hit": func(n *tree.Node) { n.Memoization = &landfallv1.Memoization{Hit: true} },
	} {
		c := newChain(t, "v1")
		change(treetest.Settle(c.add("a"), status.Succeeded))
		if results := reuse.Collect(c.pods, c.nodes); len(results.Steps) > 0 {
			t.Errorf("%s was collected", name)
		}
	}
}
