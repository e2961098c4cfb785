package engine_test

import (
	"fmt"
	"hash/fnv"
	"strconv"
	"testing"
	"time"

	gocmp "github.com/google/go-cmp/cmp"
	"google.golang.org/protobuf/types/known/timestamppb"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/landfall-workflows/landfall/pkg/argo/nodeselector"
	"github.com/landfall-workflows/landfall/pkg/spec"
	orchestratorv1 "github.com/landfall-workflows/landfall/proto/landfall/orchestrator/v1"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
)

func loopWorkflow(width int) *spec.Workflow {
	workflow := &spec.Workflow{Spec: spec.WorkflowSpec{Entrypoint: "main", Templates: []spec.Template{
		{Name: "main", Steps: [][]spec.Step{{{Name: "each", Template: "pod", WithSequence: &spec.Sequence{Count: new(intstr.FromInt(width))}}}}},
		{Name: "pod", Container: &corev1.Container{Image: "sh", Command: []string{"echo"}}},
	}}}
	workflow.APIVersion, workflow.Kind, workflow.Name = spec.APIVersion, spec.KindWorkflow, "wf"
	return workflow
}

func TestAWideLoopIsStartedOverSeveralReconciliations(t *testing.T) {
	const width = 2500
	w := newWorld(t, loopWorkflow(width))
	launches, reconciliations := 0, 0
	for ; reconciliations == 0 || w.wakeAt.Equal(w.now); reconciliations++ {
		changes := w.catchUp(nil).Apply(w.now)
		w.commit(changes)
		launches += len(changes.Orders)
	}
	if launches != width || reconciliations != 3 {
		t.Errorf("%d launches in %d reconciliations, want %d in 3", launches, reconciliations, width)
	}
}

func TestAStepEndingChangesOnlyItselfAndItsSuccessor(t *testing.T) {
	manifest := loopWorkflow(50_000)
	manifest.Spec.Parallelism = new(int64(100))
	w := newWorld(t, manifest)
	run := w.catchUp(nil)
	first := w.deliver(run.Apply(w.now).Orders[0])
	var changed []string
	for _, record := range run.Apply(w.now, w.finish(first)).Nodes {
		changed = append(changed, record.Node.DisplayName)
	}
	if diff := gocmp.Diff([]string{"each(0:0)", "each(100:100)"}, changed); diff != "" {
		t.Error(diff)
	}
}

func TestNodesWhoseIDsCollideStayApart(t *testing.T) {
	hashes := map[uint32]string{}
	var pair []string
	for i := 0; pair == nil; i++ {
		name := fmt.Sprintf("t%x", uint64(i)*0x9E3779B97F4A7C15)
		hash := fnv.New32a()
		hash.Write([]byte("wf." + name))
		if other, collides := hashes[hash.Sum32()]; collides {
			pair = []string{other, name}
		}
		hashes[hash.Sum32()] = name
	}
	manifest := loopWorkflow(1)
	manifest.Spec.Templates[0] = spec.Template{Name: "main", DAG: &spec.DAG{Tasks: []spec.Task{
		{Step: spec.Step{Name: pair[0], Template: "pod"}}, {Step: spec.Step{Name: pair[1], Template: "pod"}},
	}}}
	w := newWorld(t, manifest)
	w.commit(w.catchUp(nil).Apply(w.now))
	nodes := w.sortedNodes()
	if len(nodes) != 3 || nodes[2].Id != nodes[1].Id+"-2" || nodes[2].Attempts[0].PodName == nodes[1].Attempts[0].PodName {
		t.Errorf("got %v", nodes)
	}
}

func TestAuditRepairsANodeThatNothingWouldWake(t *testing.T) {
	w := newWorld(t, loopWorkflow(1))
	w.commit(w.catchUp(nil).Apply(w.now))
	// The step is stored as settled, as if the reconciliation that should have woken its group had forgotten to.
	step := w.nodes[w.sortedNodes()[2].Id]
	step.Settled, step.Node.Phase, step.Node.Attempts[0].FinishedAt = true, landfallv1.Phase_PHASE_SUCCEEDED, timestamppb.New(w.now)
	step.WakeAt = nil
	changes, repaired := w.catchUp(nil).Audit(w.now)
	if phase := changes.Run.GetWorkflow().GetPhase(); repaired != 1 || phase != landfallv1.Phase_PHASE_SUCCEEDED {
		t.Errorf("repaired %d, and the workflow is %v", repaired, phase)
	}
}

func TestResumeWorksOutputsOutAtItsOwnTime(t *testing.T) {
	manifest := loopWorkflow(1)
	manifest.Spec.Templates[0] = spec.Template{Name: "main", Suspend: &spec.Suspend{}}
	manifest.Spec.Templates[0].Outputs.Parameters = []spec.Parameter{{Name: "waited", Value: new(spec.Text("{{workflow.duration}}"))}}
	for _, selector := range []string{"", "id=wf"} {
		w := newWorld(t, manifest)
		w.commit(w.catchUp(nil).Apply(w.now))
		nodes, _ := nodeselector.Parse(selector)
		changes, err := w.catchUp(nil).Resume(w.now.Add(time.Minute), nodes)
		if err != nil {
			t.Fatal(err)
		}
		if got := values(changes.Nodes[0].Node.Outputs); got != ` waited="60.000000"` {
			t.Errorf("with the selector %q, the outputs are%s", selector, got)
		}
	}
}

// BenchmarkLoop takes a loop from start to end, one completion a reconciliation.
func BenchmarkLoop(b *testing.B) {
	for _, width := range []int{10_000, 100_000} {
		b.Run(strconv.Itoa(width), func(b *testing.B) {
			manifest := loopWorkflow(width)
			manifest.Spec.Parallelism = new(int64(100))
			for b.Loop() {
				w := newWorld(b, manifest)
				run := w.catchUp(nil)
				for orders := run.Apply(w.now).Orders; len(orders) > 0; orders = orders[1:] {
					if launch := orders[0].GetLaunch(); launch != nil {
						done := w.end(&attempt{Launch: launch, claimed: timestamppb.New(w.now)}, &orchestratorv1.Ending{})
						orders = append(orders, run.Apply(w.now, done).Orders...)
					}
				}
			}
		})
	}
}
