package orchestrator_test

import (
	"strings"
	"testing"

	"google.golang.org/grpc/codes"

	"github.com/landfall-workflows/landfall/pkg/spec"
	podmanagerv1 "github.com/landfall-workflows/landfall/proto/landfall/podmanager/v1"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/sweep"
)

const twoSteps = `{name: main, steps: [[{name: a, template: pod}], [{name: b, template: say}]]},
	{name: say, container: {image: sh, command: [echo, "{{workflow.parameters.word}}"]}}`

// failSecondStep runs a workflow of two steps to a failure.
func (f *fixture) failSecondStep() {
	f.submit(manifest("name: wf", "arguments: {parameters: [{name: word, value: old}]},", twoSteps))
	f.succeed(f.launch())
	f.report(ending(f.launch(), landfallv1.Cause_CAUSE_EXIT_CODE))
}

func (f *fixture) wantLaunchWith(text string) *podmanagerv1.Order {
	f.t.Helper()
	order := f.launch()
	if pod := string(order.GetLaunch().Pod); !strings.Contains(pod, text) {
		f.t.Fatalf("the next pod has no %s: %s", text, pod)
	}
	return order
}

var newWord = []*landfallv1.Parameter{{Name: "word", Value: "new"}}

func TestRetryReachesAReplicaWithAnOldCopyAndAWatcherWithAnOldCursor(t *testing.T) {
	f := newFixture(t)
	stale := f.replica
	f.submit(manifest("name: wf", "arguments: {parameters: [{name: word, value: old}]},", twoSteps))
	f.succeed(f.launch())
	stream, err := f.WatchWorkflow(t.Context(), &landfallv1.WatchWorkflowRequest{Namespace: namespace, Name: "wf"})
	f.check(err)
	before, err := stream.Recv()
	f.check(err)

	f.replica = f.start()
	f.report(ending(f.launch(), landfallv1.Cause_CAUSE_EXIT_CODE))
	_, err = f.RetryWorkflow(t.Context(), &landfallv1.RetryWorkflowRequest{Namespace: namespace, Name: "wf", Parameters: newWord})
	f.check(err)
	_, err = f.RetryWorkflow(t.Context(), &landfallv1.RetryWorkflowRequest{Namespace: namespace, Name: "wf"})
	f.wantCode(err, codes.FailedPrecondition)

	f.replica = stale
	f.succeed(f.wantLaunchWith(`"new"`))
	stream, err = f.WatchWorkflow(t.Context(), &landfallv1.WatchWorkflowRequest{Namespace: namespace, Name: "wf", Cursor: before.Cursor})
	f.check(err)
	after, err := stream.Recv()
	f.check(err)
	if !after.StartOver || len(after.Nodes) != 5 || after.Workflow.Phase != landfallv1.Phase_PHASE_SUCCEEDED {
		t.Errorf("got %v", after)
	}
}

func TestALateRepeatOfARequestCannotActAfterALaterRetry(t *testing.T) {
	f := newFixture(t)
	f.failSecondStep()
	first := new(int32(0))
	retry := &landfallv1.RetryWorkflowRequest{Namespace: namespace, Name: "wf", IfRetries: first}
	_, err := f.RetryWorkflow(t.Context(), retry)
	f.check(err)

	_, err = f.StopWorkflow(t.Context(), &landfallv1.StopWorkflowRequest{Namespace: namespace, Name: "wf", IfRetries: first})
	f.wantCode(err, codes.FailedPrecondition)
	_, err = f.TerminateWorkflow(t.Context(), &landfallv1.TerminateWorkflowRequest{Namespace: namespace, Name: "wf", IfRetries: first})
	f.wantCode(err, codes.FailedPrecondition)
	f.report(ending(f.launch(), landfallv1.Cause_CAUSE_EXIT_CODE))
	_, err = f.RetryWorkflow(t.Context(), retry)
	f.wantCode(err, codes.FailedPrecondition)
	_, err = f.DeleteWorkflow(t.Context(), &landfallv1.DeleteWorkflowRequest{Namespace: namespace, Name: "wf", IfRetries: first})
	f.wantCode(err, codes.FailedPrecondition)
	if workflow := f.wantEnd("wf", landfallv1.Phase_PHASE_FAILED); workflow.Retries != 1 || workflow.Shutdown != 0 {
		t.Errorf("got %v", workflow)
	}
}

func TestARequestWithAUIDCannotActOnAnotherWorkflowOfThatName(t *testing.T) {
	f := newFixture(t)
	uid := f.submit(loop("name: wf", 1)).Uid
	f.delete("wf")
	f.submit(loop("name: wf", 1))
	_, err := f.StopWorkflow(t.Context(), &landfallv1.StopWorkflowRequest{Namespace: namespace, Name: "wf", Uid: uid})
	f.wantCode(err, codes.NotFound)
	_, err = f.TerminateWorkflow(t.Context(), &landfallv1.TerminateWorkflowRequest{Namespace: namespace, Name: "wf", Uid: uid})
	f.wantCode(err, codes.NotFound)
	_, err = f.RetryWorkflow(t.Context(), &landfallv1.RetryWorkflowRequest{Namespace: namespace, Name: "wf", Uid: uid})
	f.wantCode(err, codes.NotFound)
}

func TestResubmit(t *testing.T) {
	for memoized, first := range map[bool]string{false: "[0].a", true: `"new"`} {
		f := newFixture(t)
		f.failSecondStep()
		request := &landfallv1.ResubmitWorkflowRequest{Namespace: namespace, Name: "wf", Memoized: memoized, Parameters: newWord, IdempotencyKey: "k"}
		response, err := f.ResubmitWorkflow(t.Context(), request)
		f.check(err)
		f.wantLaunchWith(first)
		repeat, err := f.ResubmitWorkflow(t.Context(), request)
		f.check(err)
		if w := response.Workflow; !strings.HasPrefix(w.Name, "wf-") || w.Labels[spec.LabelResubmittedFrom] != "wf" || repeat.Workflow.Uid != w.Uid {
			t.Errorf("got %v, and then %v", w, repeat.Workflow)
		}
	}
}

func TestAMemoizedResultServesALaterWorkflowWhileItIsFresh(t *testing.T) {
	f := newFixture(t)
	cached := func(name, maxAge string) *landfallv1.Workflow {
		return f.submit(manifest("name: "+name, "", `{name: main, container: {image: sh, command: [sh]},
			memoize: {key: k, maxAge: `+maxAge+`, cache: {configMap: {name: cache}}}}`))
	}
	first := ending(f.wantLaunchOf(cached("first", "1h")), 0)
	first.GetEnding().Outputs = &landfallv1.Values{Result: new("42")}
	f.report(first)
	f.restart()
	cached("second", "1h")
	if _, nodes := f.await("second"); !nodes["second"].Memoization.GetHit() || nodes["second"].Outputs.GetResult() != "42" {
		t.Errorf("got %v", nodes["second"])
	}
	f.wantLaunchOf(cached("third", "1ns"))
}

func TestEndedWorkflowsAreDeletedByTheirTTLAndByTheRetentionPolicy(t *testing.T) {
	f := newFixture(t)
	run := func(name, fields string, cause landfallv1.Cause) string {
		workflow := f.submit(locked(name, fields))
		f.report(ending(f.wantLaunchOf(workflow), cause))
		return workflow.Uid
	}
	if uid := run("brief", "ttlStrategy: {secondsAfterSuccess: 0}", 0); receive(t, f.pods.deleted) != uid {
		t.Error("another workflow was deleted")
	}
	run("failed", "ttlStrategy: {secondsAfterSuccess: 0}", landfallv1.Cause_CAUSE_EXIT_CODE)
	run("older", "priority: 0", 0)
	run("newer", "priority: 0", 0)
	sweeper := sweep.Sweeper{DB: f.db, Runner: f.otherRunner(), Retention: map[string]int{"Succeeded": 1}}
	f.check(sweeper.Prune(t.Context()))
	list, err := f.ListWorkflows(t.Context(), &landfallv1.ListWorkflowsRequest{Namespace: namespace})
	f.check(err)
	if left := list.Workflows; len(left) != 2 || left[0].Name != "newer" || left[1].Name != "failed" {
		t.Errorf("these are left: %v", left)
	}
}

func TestALaterStepSeesTheLastGlobalOutputAfterARestart(t *testing.T) {
	f := newFixture(t)
	f.submit(manifest("name: wf", "", `{name: main, steps: [[{name: a, template: write}], [{name: b, template: write}], [{name: c, template: pod}], [{name: d, template: read}]]},
		{name: write, container: {image: sh, command: [sh]}, outputs: {parameters: [{name: v, globalName: g, valueFrom: {path: /v}}]}},
		{name: read, container: {image: sh, command: [echo, "{{workflow.outputs.parameters.g}}"]}}`))
	for _, value := range []string{"earlier", "later"} {
		snapshot := ending(f.launch(), 0)
		snapshot.GetEnding().Outputs = &landfallv1.Values{Parameters: []*landfallv1.Parameter{{Name: "v", Value: value}}}
		f.report(snapshot)
	}
	f.restart()
	f.succeed(f.launch())
	f.wantLaunchWith(`"later"`)
}
