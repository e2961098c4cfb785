package orchestrator_test

import (
	"slices"
	"strings"
	"testing"

	"golang.org/x/sync/errgroup"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
)

func TestARepeatedSubmissionGivesTheFirstWorkflow(t *testing.T) {
	f := newFixture(t)
	request := &landfallv1.SubmitWorkflowRequest{Namespace: namespace, Manifest: loop("generateName: a-", 1), IdempotencyKey: "key"}
	uids := make([]string, 8)
	var calls errgroup.Group
	for i := range uids {
		calls.Go(func() error {
			response, err := f.SubmitWorkflow(t.Context(), request)
			uids[i] = response.GetWorkflow().GetUid()
			return err
		})
	}
	f.check(calls.Wait())
	if len(slices.Compact(uids)) != 1 || len(f.list(&landfallv1.ListWorkflowsRequest{})) != 1 {
		t.Errorf("got the workflows %v", uids)
	}
}

func TestALateRepeatDoesNotBringADeletedWorkflowBack(t *testing.T) {
	f := newFixture(t)
	request := &landfallv1.SubmitWorkflowRequest{Namespace: namespace, Manifest: loop("generateName: wf-", 1), IdempotencyKey: "once"}
	first, err := f.SubmitWorkflow(t.Context(), request)
	f.check(err)
	_, err = f.DeleteWorkflow(t.Context(), &landfallv1.DeleteWorkflowRequest{Namespace: namespace, Name: first.Workflow.Name})
	f.check(err)
	_, err = f.SubmitWorkflow(t.Context(), request)
	f.wantCode(err, codes.AlreadyExists)
	list, err := f.ListWorkflows(t.Context(), &landfallv1.ListWorkflowsRequest{Namespace: namespace})
	if err != nil || len(list.Workflows) > 0 {
		t.Errorf("got %v, %v; want no workflow", list, err)
	}
}

func TestANameIsTakenUntilItsWorkflowIsDeleted(t *testing.T) {
	f := newFixture(t)
	first := f.submit(loop("name: a", 1))
	late := f.launch()
	_, err := f.SubmitWorkflow(t.Context(), &landfallv1.SubmitWorkflowRequest{Namespace: namespace, Manifest: loop("name: a", 1)})
	f.wantCode(err, codes.AlreadyExists)

	_, err = f.DeleteWorkflow(t.Context(), &landfallv1.DeleteWorkflowRequest{Namespace: namespace, Name: "a"})
	f.check(err)
	if deleted := receive(t, f.pods.deleted); deleted != first.Uid {
		t.Errorf("the pods of %s were removed, want those of %s", deleted, first.Uid)
	}
	f.submit(loop("name: a", 1))
	f.report(ending(late, landfallv1.Cause_CAUSE_EXIT_CODE)) // the first workflow's, so it changes nothing
	f.succeed(f.launch())
	f.wantEnd("a", landfallv1.Phase_PHASE_SUCCEEDED)
}

func TestARefusalSaysWhereTheProblemIs(t *testing.T) {
	f := newFixture(t)
	_, err := f.SubmitWorkflow(t.Context(), &landfallv1.SubmitWorkflowRequest{
		Namespace: namespace, Manifest: manifest("name: a", "", "{name: main, steps: [[{name: s, template: pdo}]]}"),
	})
	f.wantCode(err, codes.InvalidArgument)
	details, _ := status.Convert(err).Details()[0].(*landfallv1.Problems)
	if problem := details.GetProblems()[0]; problem.Line != 2 || problem.Field != "spec.templates[0].steps[0][0].template" {
		t.Errorf("got %v", problem)
	}
	_, err = f.SubmitWorkflow(t.Context(), &landfallv1.SubmitWorkflowRequest{Namespace: namespace, Manifest: loop("name: a, namespace: other", 1)})
	f.wantCode(err, codes.InvalidArgument)
}

func TestADryRunAppliesTheOptionsAndStoresNothing(t *testing.T) {
	f := newFixture(t)
	response, err := f.SubmitWorkflow(t.Context(), &landfallv1.SubmitWorkflowRequest{
		Namespace: namespace, Manifest: loop("name: a", 1), DryRun: true,
		Options: &landfallv1.SubmitOptions{Name: "b", Parameters: []*landfallv1.Parameter{{Name: "unused", Value: "2.10"}}},
	})
	f.check(err)
	if response.Workflow.Name != "b" || !strings.Contains(response.Manifest, `"2.10"`) || len(response.Warnings) != 1 {
		t.Errorf("got %v", response)
	}
	if stored := f.list(&landfallv1.ListWorkflowsRequest{}); len(stored) != 0 {
		t.Errorf("stored %v", stored)
	}
}
