package orchestrator_test

import (
	"testing"

	"google.golang.org/grpc/codes"

	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
)

func TestASubmissionForARevisionThatHasChangedIsRefused(t *testing.T) {
	f := newFixture(t)
	submit := func(name string, revision int64) error {
		_, err := f.SubmitWorkflow(t.Context(), &landfallv1.SubmitWorkflowRequest{
			Namespace: namespace, Manifest: instance(name, "a"), IfTemplateRevision: revision, IdempotencyKey: name,
		})
		return err
	}
	resubmit := func(revision int64) error {
		_, err := f.ResubmitWorkflow(t.Context(), &landfallv1.ResubmitWorkflowRequest{Namespace: namespace, Name: "early", IfTemplateRevision: revision})
		return err
	}
	f.save(stored(namespace, "name: a", "first"))
	f.check(submit("early", 1))
	f.save(stored(namespace, "name: a", "second"))
	f.wantCode(submit("late", 1), codes.Aborted)
	f.wantCode(resubmit(1), codes.Aborted)
	f.check(submit("early", 1)) // a repeat
	f.wantWorkflows(1)
	f.check(submit("late", 2))
	f.check(resubmit(2))
	_, err := f.SubmitWorkflow(t.Context(), &landfallv1.SubmitWorkflowRequest{Namespace: namespace, Manifest: loop("name: plain", 1), IfTemplateRevision: 1})
	f.wantCode(err, codes.InvalidArgument)
}

func twoApprovals() string {
	return manifest("name: wf", "", `{name: main, steps: [[{name: first, template: ask}], [{name: second, template: ask}]]}, {name: ask, suspend: {}}`)
}

func TestARequestForAnEarlierRetryCountOrWorkflowChangesNothing(t *testing.T) {
	f := newFixture(t)
	ctx := t.Context()
	refusals := func(uid string, retries int32) []error {
		_, set := f.SetNodes(ctx, &landfallv1.SetNodesRequest{
			Namespace: namespace, Name: "wf", Uid: uid, IfRetries: &retries, NodeSelector: "displayName=first", Phase: landfallv1.Phase_PHASE_SUCCEEDED,
		})
		_, suspend := f.SuspendWorkflow(ctx, &landfallv1.SuspendWorkflowRequest{Namespace: namespace, Name: "wf", Uid: uid, IfRetries: &retries})
		_, resume := f.ResumeWorkflow(ctx, &landfallv1.ResumeWorkflowRequest{Namespace: namespace, Name: "wf", Uid: uid, IfRetries: &retries})
		_, resubmit := f.ResubmitWorkflow(ctx, &landfallv1.ResubmitWorkflowRequest{Namespace: namespace, Name: "wf", Uid: uid, IfRetries: &retries})
		return []error{set, suspend, resume, resubmit}
	}
	deleted := f.submit(twoApprovals()).Uid
	f.delete("wf")
	uid := f.submit(twoApprovals()).Uid
	for _, err := range refusals(deleted, 0) {
		f.wantCode(err, codes.NotFound)
	}
	_, err := f.TerminateWorkflow(ctx, &landfallv1.TerminateWorkflowRequest{Namespace: namespace, Name: "wf"})
	f.check(err)
	_, err = f.RetryWorkflow(ctx, &landfallv1.RetryWorkflowRequest{Namespace: namespace, Name: "wf"})
	f.check(err)
	for _, err := range refusals(uid, 0) {
		f.wantCode(err, codes.FailedPrecondition)
	}
	for _, err := range refusals(uid, 1) {
		f.check(err)
	}
	f.wantEnd("wf", landfallv1.Phase_PHASE_SUCCEEDED)
}

func TestAResumeDoesNotEndAStepThatBeganToWaitLater(t *testing.T) {
	f := newFixture(t)
	f.submit(twoApprovals())
	waiting := func() *landfallv1.NodeIds {
		run, err := f.client().Get(t.Context(), namespace, "wf")
		f.check(err)
		nodes := run.Nodes.InOrder()
		return &landfallv1.NodeIds{Ids: []string{nodes[len(nodes)-1].Id}}
	}
	resume := func(meant *landfallv1.NodeIds) error {
		_, err := f.ResumeWorkflow(t.Context(), &landfallv1.ResumeWorkflowRequest{Namespace: namespace, Name: "wf", IfWaiting: meant})
		return err
	}
	f.wantCode(resume(&landfallv1.NodeIds{}), codes.FailedPrecondition)
	first := waiting()
	f.check(resume(first))
	f.wantCode(resume(first), codes.FailedPrecondition)
	f.check(resume(waiting()))
	f.wantEnd("wf", landfallv1.Phase_PHASE_SUCCEEDED)
}
