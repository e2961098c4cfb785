package workflowsync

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
	"github.com/landfall-workflows/landfall/services/intake/internal/submission"
)

// follow passes on what an object asks of its run, and shows the run in the object.
func (r *Reconciler) follow(ctx context.Context, object *unstructured.Unstructured, run *landfallv1.Workflow) error {
	record, controls := submission.Of(object), submission.ControlsOf(object)
	if record.Applied != controls && !client.Ended(run.GetPhase()) {
		if err := r.applyControls(ctx, object, run); err != nil {
			return err
		}
	}
	onlyProgress := record.Run == run.GetUid() && record.Applied == controls && mirror.Phase(object) == argojson.Phase(run.GetPhase())
	if onlyProgress && (record.Revision == run.GetRevision() || !r.Queue.MayReportProgress(crd.KeyOf(object))) {
		return nil
	}
	page, err := r.API.Workflows.GetWorkflow(ctx, &landfallv1.GetWorkflowRequest{Namespace: run.GetNamespace(), Uid: run.GetUid()})
	if err != nil {
		return err
	}
	submission.Record{TakenAt: record.TakenAt, Run: run.GetUid(), Revision: page.GetWorkflow().GetRevision(), Applied: controls}.Attach(object)
	return r.showRun(ctx, object, page)
}

// showRun falls back on a summary, since a cluster's own definition or limits must not hide a workflow's end.
func (r *Reconciler) showRun(ctx context.Context, object *unstructured.Unstructured, page *landfallv1.GetWorkflowResponse) error {
	if err := mirror.Run(object, page); err != nil {
		return err
	}
	err := r.Cluster.Update(ctx, object)
	if !apierrors.IsInvalid(err) && !apierrors.IsRequestEntityTooLargeError(err) {
		return err
	}
	if err := mirror.Summary(object, page.GetWorkflow(), fmt.Sprintf("Kubernetes refused the whole status: %v", err)); err != nil {
		return err
	}
	return r.Cluster.Update(ctx, object)
}

// applyControls passes on a control only when it has changed, so that it does not undo what someone did through the API.
// The cache may not know yet that it has been passed on.
func (r *Reconciler) applyControls(ctx context.Context, cached *unstructured.Unstructured, run *landfallv1.Workflow) error {
	object, err := r.Cluster.Live(ctx, crd.KeyOf(cached))
	if object == nil || object.GetUID() != cached.GetUID() {
		return err
	}
	applied, controls := submission.Of(object).Applied, submission.ControlsOf(object)
	switch namespace, name, uid, retries := run.GetNamespace(), run.GetName(), run.GetUid(), run.GetRetries(); {
	case controls.Shutdown != applied.Shutdown && controls.Shutdown == "Terminate":
		_, err = r.API.Workflows.TerminateWorkflow(ctx, &landfallv1.TerminateWorkflowRequest{Namespace: namespace, Name: name, Uid: uid, IfRetries: &retries})
	case controls.Shutdown != applied.Shutdown && controls.Shutdown == "Stop":
		_, err = r.API.Workflows.StopWorkflow(ctx, &landfallv1.StopWorkflowRequest{Namespace: namespace, Name: name, Uid: uid, IfRetries: &retries})
	case controls.Suspend == applied.Suspend || controls.Suspend == run.GetSuspended():
	case controls.Suspend:
		_, err = r.API.Workflows.SuspendWorkflow(ctx, &landfallv1.SuspendWorkflowRequest{Namespace: namespace, Name: name})
	default:
		_, err = r.API.Workflows.ResumeWorkflow(ctx, &landfallv1.ResumeWorkflowRequest{Namespace: namespace, Name: name})
	}
	if status.Code(err) == codes.FailedPrecondition { // For example, the run has just ended.
		return nil
	}
	return err
}
