package orchestrator_test

import (
	"context"
	"fmt"
	"maps"
	"strings"
	"testing"

	"google.golang.org/grpc/codes"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/landfall-workflows/landfall/pkg/api/identity"
	"github.com/landfall-workflows/landfall/pkg/spec"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
)

func (f *fixture) as(subject, email string) context.Context {
	ctx, err := identity.Forward(f.t.Context(), &landfallv1.User{Subject: subject, Email: email})
	f.check(err)
	return ctx
}

// wantSigned reads the labels back from the store.
func (f *fixture) wantSigned(name, want string) {
	f.t.Helper()
	response, err := f.GetWorkflow(f.t.Context(), &landfallv1.GetWorkflowRequest{Namespace: namespace, Name: name})
	f.check(err)
	maps.DeleteFunc(response.Workflow.Labels, func(key, _ string) bool { return !spec.IsIdentityLabel(key) })
	if got := strings.ReplaceAll(labels.Set(response.Workflow.Labels).String(), "workflows.argoproj.io/", ""); got != want {
		f.t.Errorf("got %q, want %q", got, want)
	}
}

func TestWorkflowSaysWhoMadeItAndWhoLastActedAndCannotLie(t *testing.T) {
	f := newFixture(t)
	const forged = `labels: {workflows.argoproj.io/creator: boss, workflows.argoproj.io/creator-preferred-username: boss, workflows.argoproj.io/actor: boss}`
	lying := func(name string) *landfallv1.SubmitWorkflowRequest {
		return &landfallv1.SubmitWorkflowRequest{
			Namespace: namespace, Options: &landfallv1.SubmitOptions{Labels: map[string]string{spec.LabelAction: "Approve"}},
			Manifest: manifest("name: "+name+", "+forged,
				`workflowMetadata: {`+forged+`, labelsFrom: {workflows.argoproj.io/creator-email: {expression: "'boss'"}}},`, `{name: main, suspend: {}}`),
		}
	}
	_, err := f.SubmitWorkflow(t.Context(), lying("anonymous"))
	f.check(err)
	f.wantSigned("anonymous", "")

	_, err = f.SubmitWorkflow(f.as("ann", "ann@example.com"), lying("w"))
	f.check(err)
	const ann = "creator-email=ann.at.example.com,creator=ann"
	f.wantSigned("w", ann)
	_, err = f.SuspendWorkflow(f.as("bob", "bob@example.com"), &landfallv1.SuspendWorkflowRequest{Namespace: namespace, Name: "w"})
	f.check(err)
	f.wantSigned("w", "action=Suspend,actor-email=bob.at.example.com,actor=bob,"+ann)
	_, err = f.TerminateWorkflow(f.as("system:serviceaccount:team:ci", ""), &landfallv1.TerminateWorkflowRequest{Namespace: namespace, Name: "w"})
	f.check(err)
	f.wantEnd("w", landfallv1.Phase_PHASE_FAILED)
	f.wantSigned("w", "action=Terminate,actor=system-serviceaccount-team-ci,"+ann)
	_, err = f.RetryWorkflow(f.as("cy", ""), &landfallv1.RetryWorkflowRequest{Namespace: namespace, Name: "w"})
	f.check(err)
	f.wantSigned("w", "action=Retry,actor=cy,"+ann)
	listed, err := f.ListWorkflows(t.Context(), &landfallv1.ListWorkflowsRequest{Namespace: namespace, LabelSelector: spec.LabelActor + "=cy"})
	if len(listed.GetWorkflows()) != 1 {
		t.Errorf("by its actor, found %v (%v)", listed, err)
	}
	again, err := f.ResubmitWorkflow(f.as("di", ""), &landfallv1.ResubmitWorkflowRequest{Namespace: namespace, Name: "w"})
	f.check(err)
	f.wantSigned(again.Workflow.Name, "creator=di")
}

func TestCursorOrUIDOfOneNamespaceOpensNothingFromAnother(t *testing.T) {
	f := newFixture(t)
	ctx, other := t.Context(), "other"
	f.submit(loop("name: older", 1))
	secret := f.submit(loop("name: w", 1))
	_, err := f.SubmitWorkflow(ctx, &landfallv1.SubmitWorkflowRequest{Namespace: other, Manifest: loop("name: w", 1)})
	f.check(err)
	watch, err := f.WatchWorkflow(ctx, &landfallv1.WatchWorkflowRequest{Namespace: namespace, Name: "w"})
	f.check(err)
	first, err := watch.Recv()
	f.check(err)

	for _, request := range []*landfallv1.GetWorkflowRequest{
		{Namespace: other, Name: "w", PageToken: first.Cursor}, {Namespace: other, Name: "@latest", PageToken: first.Cursor},
		{Namespace: other, Uid: secret.Uid}, {Namespace: other, PageToken: first.Cursor}, {Namespace: other, Uid: secret.Uid, PageToken: first.Cursor},
		{Namespace: namespace, Name: "older", Uid: secret.Uid}, {Namespace: namespace, Name: "older", PageToken: first.Cursor},
	} {
		if response, err := f.GetWorkflow(ctx, request); err == nil {
			t.Errorf("%v gave %v", request, response.Workflow)
		}
	}
	watch, err = f.WatchWorkflow(ctx, &landfallv1.WatchWorkflowRequest{Namespace: other, Name: "w", Cursor: first.Cursor})
	f.check(err)
	_, err = watch.Recv()
	f.wantCode(err, codes.NotFound)

	page, err := f.ListWorkflows(ctx, &landfallv1.ListWorkflowsRequest{Namespace: namespace, PageSize: 1})
	f.check(err)
	if next, err := f.ListWorkflows(ctx, &landfallv1.ListWorkflowsRequest{Namespace: other, PageToken: page.NextPageToken}); page.NextPageToken == "" || len(next.GetWorkflows()) > 0 {
		t.Errorf("the token %q gave %v, %v", page.NextPageToken, next, err)
	}
}

func TestWorkflowCannotNameAnotherNamespaceForItselfOrAConfigMap(t *testing.T) {
	f := newFixture(t)
	f.pods.configMaps.Store("limits/size", 1)
	f.submit(manifest("name: semaphore", `synchronization: {semaphores: [{namespace: other, configMapKeyRef: {name: limits, key: size}}]},`, `{name: main, suspend: {duration: "0"}}`))
	if workflow, _ := f.await("semaphore"); !strings.Contains(workflow.Message, "no ConfigMap of another namespace") {
		t.Errorf("got %v", workflow)
	}
	f.wantCode(f.trySubmit(loop("name: w, namespace: other", 1), nil), codes.InvalidArgument)
}

func TestWatcherThatNeverReadsDelaysNoWorkflow(t *testing.T) {
	f := newFixture(t)
	const steps = 40
	f.submit(manifest("name: w", "", fmt.Sprintf(`{name: main, parallelism: 1, steps: [[{name: each, template: pod, withSequence: {count: %d}}]]}`, steps)))
	_, err := f.WatchWorkflow(t.Context(), &landfallv1.WatchWorkflowRequest{Namespace: namespace, Name: "w"})
	f.check(err)
	// Together, the results are more than gRPC's largest window of 16 MiB, so the watch's sender is stuck.
	result := strings.Repeat("x", 512<<10)
	for range steps {
		snapshot := ending(f.launch(), landfallv1.Cause_CAUSE_UNSPECIFIED)
		snapshot.GetEnding().Outputs = &landfallv1.Values{Result: &result}
		f.report(snapshot)
	}
	f.wantEnd("w", landfallv1.Phase_PHASE_SUCCEEDED)
}

func TestIdempotencyKeyIsItsUsersOwn(t *testing.T) {
	f := newFixture(t)
	submit := func(user string) string {
		response, err := f.SubmitWorkflow(f.as(user, ""), &landfallv1.SubmitWorkflowRequest{
			Namespace: namespace, Manifest: loop("generateName: "+user+"-", 1), IdempotencyKey: "nightly",
		})
		f.check(err)
		return response.Workflow.Name
	}
	if ann, bob, again := submit("ann"), submit("bob"), submit("ann"); bob == ann || again != ann {
		t.Errorf("ann got %s, bob %s, and ann again %s", ann, bob, again)
	}
}
