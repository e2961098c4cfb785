package engine_test

import (
	"fmt"
	"strings"
	"testing"

	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/landfall-workflows/landfall/pkg/spec"
	orchestratorv1 "github.com/landfall-workflows/landfall/proto/landfall/orchestrator/v1"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/engine"
)

const mebibyte = 1 << 20

// withLargeParameter is a workflow whose parameter `large` has 1 MiB.
func withLargeParameter(t *testing.T, templates string) *world {
	t.Helper()
	documents, problems := spec.Load("", []byte(`{apiVersion: argoproj.io/v1alpha1, kind: Workflow, metadata: {name: wf},
		spec: {entrypoint: main, arguments: {parameters: [{name: large, value: x}]}, templates: [`+templates+`,
		{name: wait, inputs: {parameters: [{name: p}]}, suspend: {duration: "0"}, outputs: {parameters: [{name: p, valueFrom: {supplied: {}}}]}},
		{name: pod, inputs: {parameters: [{name: p}]}, script: {image: sh, command: [sh], source: "{{inputs.parameters.p}}"}}]}}`))
	if problems.Refuse() {
		t.Fatal(problems)
	}
	w := newWorld(t, documents[0].Workflow)
	w.resolved.Spec().Arguments.Parameters[0].Value = new(spec.Text(strings.Repeat("x", mebibyte)))
	return w
}

func each(template string, width int, value string) string {
	return fmt.Sprintf(`{name: each, template: %s, withSequence: {count: "%d"}, arguments: {parameters: [{name: p, value: %q}]}}`, template, width, value)
}

// reconcileWhileDue goes on for as long as the run wants another reconciliation at once.
func reconcileWhileDue(w *world, run *engine.Run, visit func(engine.Changes)) {
	for changes := run.Apply(w.now); ; changes = run.Apply(w.now) {
		if visit(changes); !changes.WakeAt.Equal(w.now) {
			return
		}
	}
}

func TestAReconciliationIsBoundedInBytes(t *testing.T) {
	w := withLargeParameter(t, `{name: main, steps: [[`+each("wait", 300, "{{workflow.parameters.large}}")+`]]}`)
	run := w.catchUp(nil)
	reconcileWhileDue(w, run, func(changes engine.Changes) {
		if len(changes.Nodes) > 10 {
			t.Fatalf("one reconciliation wrote %d nodes that have 2 MiB each", len(changes.Nodes))
		}
	})
	// The copies would be past the limit on a workflow's values, but there is only one.
	if workflow := run.Record().Workflow; workflow.Phase != landfallv1.Phase_PHASE_SUCCEEDED {
		t.Errorf("the workflow is %v: %s", workflow.Phase, workflow.Message)
	}
}

func TestValuesThatWouldFillTheMemoryAreRefused(t *testing.T) {
	const large = "{{workflow.parameters.large}}"
	var many []string
	for i := range 100 {
		many = append(many, fmt.Sprintf(`{name: p%d, value: "%d%s"}`, i, i, large))
	}
	list := "[" + strings.Join(many, ", ") + "]"
	for want, templates := range map[string]string{
		"take more than 256 MiB": `{name: main, steps: [[` + each("wait", 300, "{{item}}"+large) + `]]}`,
		"arguments.parameters.p63: the values take more than 64 MiB": `{name: main, steps: [[{name: a, template: idle, arguments: {parameters: ` + list + `}}]]},
			{name: idle, suspend: {}}`,
		"inputs.parameters.p63: the values take more than 64 MiB":  `{name: main, inputs: {parameters: ` + list + `}, suspend: {}}`,
		"outputs.parameters.p63: the values take more than 64 MiB": `{name: main, outputs: {parameters: ` + list + `}, suspend: {duration: "0"}}`,
		"env[63].value: the texts grow past 64 MiB":                `{name: main, container: {image: sh, command: [sh], env: ` + list + `}}`,
		"withItems[15]: the items take more than 16 MiB": `{name: main, steps: [[{name: a, template: idle, withItems: ` + list + `}]]},
			{name: idle, suspend: {}}`,
		"the outputs of a loop take more than 16 MiB": `{name: main, steps: [[` + each("wait", 20, large) + `],
			[{name: all, template: wait, arguments: {parameters: [{name: p, value: "{{=len(steps.each.outputs.parameters.p)}}"}]}}]]}`,
	} {
		w := withLargeParameter(t, templates)
		run, messages := w.catchUp(nil), ""
		reconcileWhileDue(w, run, func(changes engine.Changes) {
			for _, record := range changes.Nodes {
				messages += record.Node.Message
			}
		})
		if !engine.Ended(run.Record().Workflow.Phase) || !strings.Contains(messages, want) {
			t.Errorf("the workflow is %v with %.300q, want %q", run.Record().Workflow.Phase, messages, want)
		}
	}
}

func TestLargeLaunchesWaitForEarlierOnesToBeClaimed(t *testing.T) {
	w := withLargeParameter(t, `{name: main, steps: [[`+each("pod", 40, "{{workflow.parameters.large}}")+`]]}`)
	run := w.catchUp(nil)
	var launched []string
	note := func(changes engine.Changes) {
		for _, order := range changes.Orders {
			launched = append(launched, order.GetLaunch().AttemptId)
		}
	}
	if reconcileWhileDue(w, run, note); len(launched) != 8 {
		t.Fatalf("%d launches of 1 MiB are under way, want 8", len(launched))
	}
	for i := 0; i != len(launched); i++ { // The list grows.
		note(run.Apply(w.now, updateOf(&orchestratorv1.AttemptSnapshot{
			AttemptId: launched[i], Version: 1, ClaimedAt: timestamppb.New(w.now),
			State: &orchestratorv1.AttemptSnapshot_Wait{Wait: &landfallv1.Wait{Reason: landfallv1.WaitReason_WAIT_REASON_COMMAND}},
		})))
	}
	if len(launched) != 40 {
		t.Errorf("%d steps run side by side, want 40", len(launched))
	}
}

func TestParametersThatDoubleEachOtherAreWorkedOutOnce(t *testing.T) {
	manifest := loopWorkflow(1)
	const depth = 60
	for i := range depth {
		next := fmt.Sprintf("{{workflow.parameters.p%d}}", i+1)
		manifest.Spec.Arguments.Parameters = append(manifest.Spec.Arguments.Parameters, spec.Parameter{Name: fmt.Sprint("p", i), Value: new(spec.Text(next + next))})
	}
	manifest.Spec.Arguments.Parameters = append(manifest.Spec.Arguments.Parameters, spec.Parameter{Name: fmt.Sprint("p", depth), Value: new(spec.Text(""))})
	manifest.Spec.Templates[1].Container.Args = []string{"[{{workflow.parameters.p0}}]"}
	w := newWorld(t, manifest)
	if argv := w.deliver(w.catchUp(nil).Apply(w.now).Orders[0]).argv(); argv[1] != "[]" {
		t.Errorf("the command is %.100q", argv)
	}
}
