package dag_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/landfall-workflows/landfall/pkg/spec"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/engine/dag"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/engine/status"
)

// declare takes each task as its name, and then its `depends` if it has one.
func declare(tasks ...string) *spec.DAG {
	declared := &spec.DAG{}
	for _, task := range tasks {
		name, depends, _ := strings.Cut(task, " ")
		declared.Tasks = append(declared.Tasks, spec.Task{Step: spec.Step{Name: name}, Depends: depends})
	}
	return declared
}

func graph(t *testing.T, declared *spec.DAG) *dag.Graph {
	t.Helper()
	g, err := dag.New(declared)
	if err != nil {
		t.Fatal(err)
	}
	return g
}

func TestTheFrontierMovesTowardsTheTargets(t *testing.T) {
	g := graph(t, declare("a", "b a", "c a", "d b && c", "other a"))
	var order []string
	for f := g.Frontier([]string{"d"}, func(string) bool { return false }); len(f.Ready) > 0; f.Ready = f.Ready[1:] {
		order = append(order, f.Ready[0].Name)
		f.Done(f.Ready[0].Name)
	}
	if got := strings.Join(order, " "); got != "a b c d" {
		t.Errorf("the tasks became ready as %s", got)
	}
	if restored := g.Frontier(nil, func(task string) bool { return task == "a" }); len(restored.Ready) != 4 {
		t.Errorf("with a done, %d tasks await nothing, want 4", len(restored.Ready))
	}
}

func TestDepends(t *testing.T) {
	succeeded, failed := dag.Result{Phase: status.Succeeded}, dag.Result{Phase: status.Failed}
	reused := dag.Result{Phase: status.Skipped, Reused: true}
	loopOf := func(items ...dag.Result) dag.Result {
		return dag.Result{Phase: status.Failed, Items: slices.Values(items)}
	}
	for i, c := range []struct {
		depends string
		result  dag.Result
		want    bool
	}{
		{"a", dag.Result{Phase: status.Skipped}, true},
		{"a", dag.Result{Phase: status.Omitted}, false},
		{"a", dag.Result{Phase: status.Running, Daemoned: true}, true},
		{"a.Failed", dag.Result{Phase: status.Errored}, false},
		{"a.Errored", dag.Result{Phase: status.Errored}, true},
		{"a.Succeeded && !a.Skipped", reused, true},
		{"a.AnySucceeded", loopOf(failed, reused), true},
		{"a.AllFailed", loopOf(failed, succeeded), false},
		{"a.AllFailed", loopOf(failed), true},
		{"a.AllFailed", failed, false},
	} {
		if got := graph(t, declare("a", "b "+c.depends)).Task("b").Met(func(string) dag.Result { return c.result }); got != c.want {
			t.Errorf("case %d: %s is %t", i, c.depends, got)
		}
	}
}

func TestDependenciesHeedContinueOn(t *testing.T) {
	declared := declare("a", "b", "c")
	declared.Tasks[0].ContinueOn, declared.Tasks[2].Dependencies = &spec.ContinueOn{Failed: true}, []string{"b", "a"}
	c, allFailed := graph(t, declared).Task("c"), func(string) dag.Result { return dag.Result{Phase: status.Failed} }
	if why := c.WhyOmitted(allFailed); c.Met(allFailed) || why != "omitted: depends condition not met: b is Failed" {
		t.Errorf("got %q", why)
	}
}

func TestATaskThatRanHidesFailuresBeforeIt(t *testing.T) {
	g := graph(t, declare("a", "handler a.Failed", "b", "next b"))
	phases := map[string]landfallv1.Phase{"a": status.Failed, "handler": status.Succeeded, "b": status.Failed, "next": status.Omitted}
	got := g.Decisive(nil, func(task string) dag.Result { return dag.Result{Phase: phases[task]} })
	if !slices.Equal(got, []string{"handler", "next", "b"}) {
		t.Errorf("the outcome comes from %v", got)
	}
}

func TestCheck(t *testing.T) {
	for want, declared := range map[string]*spec.DAG{
		"<nil>":                  declare("a", "b a"),
		"task a: depends:":       declare("a b &&"),
		"there is no such task":  declare("a b"),
		"task a can never start": declare("a b", "b a"),
	} {
		if err := dag.Check(declared); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}
