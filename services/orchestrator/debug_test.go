package orchestrator_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"google.golang.org/grpc/codes"
	"google.golang.org/protobuf/types/known/timestamppb"

	orchestratorv1 "github.com/landfall-workflows/landfall/proto/landfall/orchestrator/v1"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
)

func (f *fixture) step(workflow string, node *landfallv1.Node) (*landfallv1.Step, error) {
	response, err := f.GetStep(f.t.Context(), &landfallv1.GetStepRequest{Namespace: namespace, Name: workflow, NodeId: node.GetId()})
	return response.GetStep(), err
}

func TestAStepIsWhatItsLastTryWasLaunchedWith(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	f.submit(manifest("name: w", "", `{name: main, steps: [[{name: a, template: script}, {name: never, template: pod, when: "1 == 2"}]]},
	  {name: script, retryStrategy: {limit: 1}, script: {image: sh, command: [sh], source: "echo {{retries}} {{pod.name}}"}}`))
	f.report(ending(f.launch(), landfallv1.Cause_CAUSE_EXIT_CODE))
	second := f.launch()
	f.succeed(second)
	_, nodes := f.await("w")
	step, err := f.step("w", nodes["w[0].a"])
	f.check(err)
	if launch := second.GetLaunch(); step.Pod != string(launch.Pod) || string(step.MainContainers[0].Script) != string(launch.Tasks[0].Script) ||
		step.NodeId != nodes["w[0].a(1)"].Id || len(step.Changed) > 0 {
		t.Errorf("got %v for the launch %v", step, launch)
	}
	for name, want := range map[string]codes.Code{"w": codes.FailedPrecondition, "w[0]": codes.FailedPrecondition, "w[0].never": codes.FailedPrecondition, "none": codes.NotFound} {
		_, err := f.step("w", nodes[name])
		f.wantCode(err, want)
	}
}

func TestAStepSaysWhatHasChangedSinceItsLaunch(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	f.submit(manifest("name: w", "arguments: {parameters: [{name: day, value: monday}]},",
		`{name: main, steps: [[{name: a, template: echo}], [{name: b, template: pod}]]}, {name: echo, container: {image: sh, command: ["{{workflow.parameters.day}}"]}}`))
	f.succeed(f.launch())
	f.report(ending(f.launch(), landfallv1.Cause_CAUSE_EXIT_CODE))
	_, nodes := f.await("w")
	_, err := f.RetryWorkflow(t.Context(), &landfallv1.RetryWorkflowRequest{Namespace: namespace, Name: "w", Parameters: []*landfallv1.Parameter{{Name: "day", Value: "friday"}}})
	f.check(err)
	step, err := f.step("w", nodes["w[0].a"])
	if f.check(err); !strings.Contains(step.Pod, "friday") || !slices.Equal(step.Changed, []string{"the template"}) {
		t.Errorf("got %v", step)
	}
}

func TestAStepKeepsTheTimeOfItsLaunchAndSaysWhatIsLeftToChance(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	f.submit(manifest("name: w", "onExit: dice,", `{name: main, container: {image: sh, command: ["{{workflow.duration}}", "at {{=now().UnixNano()}}"]}},
	  {name: dice, container: {image: sh, command: ["{{=sprig.uuidv4()}}"]}}`))
	f.succeed(f.launch())
	f.succeed(f.launch())
	_, nodes := f.await("w")
	step, err := f.step("w", nodes["w"])
	f.check(err)
	if at := fmt.Sprint("at ", nodes["w"].Attempts[0].LaunchedAt.AsTime().UnixNano()); !strings.Contains(step.Pod, at) || len(step.Changed) > 0 {
		t.Errorf("want it %s, and got %v", at, step)
	}
	step, err = f.step("w", nodes["w.onExit"])
	if f.check(err); !slices.Equal(step.Changed, []string{"the template"}) {
		t.Errorf("got %v", step)
	}
}

func TestWhichFailuresAreAbsorbed(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	const inner = `, {name: inner, steps: [[{name: b, template: pod}]]}`
	for templates, want := range map[string][]bool{
		`{name: main, retryStrategy: {limit: 1}, container: {image: sh}}`:                                           {true, false},
		`{name: main, retryStrategy: {limit: 1, expression: "lastRetry.exitCode == '75'"}, container: {image: sh}}`: {false},
		`{name: main, retryStrategy: {limit: 1}, steps: [[{name: a, template: inner}]]}` + inner:                    {true, false},
		`{name: main, steps: [[{name: a, template: inner, continueOn: {failed: true}}]]}` + inner:                   {true},
		`{name: main, steps: [[{name: a, template: pod, continueOn: {error: true}}]]}`:                              {false},
	} {
		f.submit(manifest("generateName: w-", "", templates))
		for try, absorbed := range want {
			order := f.launch()
			failure := ending(order, landfallv1.Cause_CAUSE_EXIT_CODE)
			got, err := f.otherRunner().Absorbs(t.Context(), order.RunUid, failure.AttemptId, failure.GetEnding())
			if f.check(err); got != absorbed {
				t.Errorf("try %d of %s: got %v", try, templates, got)
			}
			f.report(failure)
		}
	}
}

func TestAShellOutlastsTheTimeoutOfItsStepAndAPauseDoesNot(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	for reason, limited := range map[landfallv1.WaitReason]bool{landfallv1.WaitReason_WAIT_REASON_SHELL: false, landfallv1.WaitReason_WAIT_REASON_PAUSED: true} {
		workflow := f.submit(manifest("generateName: w-", "", `{name: main, timeout: 1h, container: {image: sh}}`))
		snapshot := ending(f.launch(), 0)
		snapshot.State = &orchestratorv1.AttemptSnapshot_Wait{Wait: &landfallv1.Wait{Reason: reason, Message: "it waits", Since: timestamppb.New(time.Now())}}
		f.report(snapshot)
		got, err := f.GetWorkflow(t.Context(), &landfallv1.GetWorkflowRequest{Namespace: namespace, Name: workflow.Name})
		if f.check(err); (got.Nodes[0].Wait.Until != nil) != limited || (got.Nodes[0].Message != "") != limited {
			t.Errorf("under %v the node is %v", reason, got.Nodes[0])
		}
	}
}
