package intake

import (
	"context"
	"fmt"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/landfall-workflows/landfall/pkg/argo/argojson"
	"github.com/landfall-workflows/landfall/pkg/argo/crd"
	"github.com/landfall-workflows/landfall/pkg/client"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
	"github.com/landfall-workflows/landfall/services/intake/internal/mirror"
	"github.com/landfall-workflows/landfall/services/intake/internal/receipt"
)

// follow passes on what an object asks of its run, and shows the run in the object.
func (s *Service) follow(ctx context.Context, object *unstructured.Unstructured, run *landfallv1.Workflow) error {
	r, wishes := receipt.Of(object), receipt.WishesOf(object)
	if r.Passed != wishes && !client.Ended(run.GetPhase()) {
		if err := s.steer(ctx, object, run); err != nil {
			return err
		}
	}
	onlyProgress := r.Run == run.GetUid() && r.Passed == wishes && mirror.Phase(object) == argojson.Phase(run.GetPhase())
	if onlyProgress && (r.Revision == run.GetRevision() || !s.mayReportProgress(crd.KeyOf(object))) {
		return nil
	}
	page, err := s.api.Workflows.GetWorkflow(ctx, &landfallv1.GetWorkflowRequest{Namespace: run.GetNamespace(), Uid: run.GetUid()})
	if err != nil {
		return err
	}
	receipt.Receipt{TakenAt: r.TakenAt, Run: run.GetUid(), Revision: page.GetWorkflow().GetRevision(), Passed: wishes}.Attach(object)
	return s.showRun(ctx, object, page)
}

// showRun falls back on a summary, since a cluster's own definition or limits must not hide a workflow's end.
func (s *Service) showRun(ctx context.Context, object *unstructured.Unstructured, page *landfallv1.GetWorkflowResponse) error {
	if err := mirror.Run(object, page); err != nil {
		return err
	}
	err := s.write(ctx, object)
	if !apierrors.IsInvalid(err) && !apierrors.IsRequestEntityTooLargeError(err) {
		return err
	}
	if err := mirror.Summary(object, page.GetWorkflow(), fmt.Sprintf("Kubernetes refused the whole status: %v", err)); err != nil {
		return err
	}
	return s.write(ctx, object)
}

// steer passes on a wish only when it has changed, so that it does not undo what someone did through the API.
// The cache may not know yet that it has been passed on.
func (s *Service) steer(ctx context.Context, cached *unstructured.Unstructured, run *landfallv1.Workflow) error {
	object, err := s.live(ctx, crd.KeyOf(cached))
	if object == nil || object.GetUID() != cached.GetUID() {
		return err
	}
	passed, wishes := receipt.Of(object).Passed, receipt.WishesOf(object)
	switch namespace, name, uid, retries := run.GetNamespace(), run.GetName(), run.GetUid(), run.GetRetries(); {
	case wishes.Shutdown != passed.Shutdown && wishes.Shutdown == "Terminate":
		_, err = s.api.Workflows.TerminateWorkflow(ctx, &landfallv1.TerminateWorkflowRequest{Namespace: namespace, Name: name, Uid: uid, IfRetries: &retries})
	case wishes.Shutdown != passed.Shutdown && wishes.Shutdown == "Stop":
		_, err = s.api.Workflows.StopWorkflow(ctx, &landfallv1.StopWorkflowRequest{Namespace: namespace, Name: name, Uid: uid, IfRetries: &retries})
	case wishes.Suspend == passed.Suspend || wishes.Suspend == run.GetSuspended():
	case wishes.Suspend:
		_, err = s.api.Workflows.SuspendWorkflow(ctx, &landfallv1.SuspendWorkflowRequest{Namespace: namespace, Name: name})
	default:
		_, err = s.api.Workflows.ResumeWorkflow(ctx, &landfallv1.ResumeWorkflowRequest{Namespace: namespace, Name: name})
	}
	if status.Code(err) == codes.FailedPrecondition { // It has just ended, for one.
		return nil
	}
	return err
}
