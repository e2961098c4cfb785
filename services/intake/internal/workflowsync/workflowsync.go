// Package workflowsync keeps a Workflow object and its run in step. It submits a new object once, passes
// on a suspension or shutdown, copies the status back, and deletes either when the other is deleted.
package workflowsync

import (
	"context"
	"time"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/landfall-workflows/landfall/pkg/api/apierror"
	"github.com/landfall-workflows/landfall/pkg/argo/crd"
	"github.com/landfall-workflows/landfall/pkg/client"
	"github.com/landfall-workflows/landfall/pkg/spec"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
	"github.com/landfall-workflows/landfall/services/intake/internal/cluster"
	"github.com/landfall-workflows/landfall/services/intake/internal/mirror"
	"github.com/landfall-workflows/landfall/services/intake/internal/queue"
	"github.com/landfall-workflows/landfall/services/intake/internal/storedsync"
	"github.com/landfall-workflows/landfall/services/intake/internal/submission"
)

// Reconciler reconciles Workflows.
type Reconciler struct {
	API     *client.Client
	Cluster *cluster.Cluster
	Queue   *queue.Queue
	// Templates stores the templates that a workflow refers to. One that is missing is awaited for TemplateWait.
	Templates    *storedsync.Reconciler
	TemplateWait time.Duration
}

// Reconcile compares an object with the run of the same name, and brings each up to date.
func (r *Reconciler) Reconcile(ctx context.Context, key crd.Key) error {
	object := r.Cluster.Cached(key)
	run, err := r.runNamed(ctx, key)
	if err != nil {
		return err
	}
	switch source := crd.MadeFrom(key, run.GetLabels(), run.GetAnnotations()); {
	case object != nil && source == string(object.GetUID()):
		return r.follow(ctx, object, run)
	case source != "":
		if kept, err := r.deleteIfOrphaned(ctx, key, run, source); !kept {
			return err
		}
	}
	if object == nil {
		return nil
	}
	switch submission.Next(object, time.Now()) {
	case submission.Take:
		return r.take(ctx, object)
	case submission.Submit:
		return r.submit(ctx, object)
	case submission.GiveUp:
		return r.closeInError(ctx, object, "Landfall was interrupted as it started this workflow, and can no longer tell whether it ran. To run it, create it anew")
	case submission.FindRun:
		return r.deleteIfRunIsGone(ctx, object)
	}
	return nil
}

// runNamed gives nil if there is none outside the archive.
func (r *Reconciler) runNamed(ctx context.Context, key crd.Key) (*landfallv1.Workflow, error) {
	run, err := r.API.Summary(ctx, key.Namespace, key.Name)
	if status.Code(err) == codes.NotFound || run.GetArchivedAt() != nil {
		return nil, nil
	}
	return run, err
}

// deleteIfOrphaned deletes a run if its object was deleted, and is not merely missing from the cache or
// relabelled. A run whose object is gone for no known reason is kept.
func (r *Reconciler) deleteIfOrphaned(ctx context.Context, key crd.Key, run *landfallv1.Workflow, source string) (kept bool, _ error) {
	object, err := r.Cluster.Live(ctx, key)
	if err != nil || object != nil && string(object.GetUID()) == source {
		return false, err
	}
	if deleted, err := r.Cluster.WasDeleted(ctx, key, source, run.GetAnnotations()); !deleted {
		return err == nil, err
	}
	_, err = r.API.Workflows.DeleteWorkflow(ctx, &landfallv1.DeleteWorkflowRequest{Namespace: key.Namespace, Name: key.Name, Uid: run.GetUid()})
	if err == nil {
		r.Queue.Add(key) // Another object may be waiting for the name.
	}
	return false, err
}

// deleteIfRunIsGone deletes an object whose run was deleted or archived, as by its ttlStrategy. A run that is merely
// unknown, as after the loss of a database, leaves its object: whatever applied that would apply it again.
func (r *Reconciler) deleteIfRunIsGone(ctx context.Context, object *unstructured.Unstructured) error {
	found, err := r.API.Workflows.GetWorkflow(ctx, &landfallv1.GetWorkflowRequest{Namespace: object.GetNamespace(), Uid: submission.Of(object).Run, SummaryOnly: true})
	run := found.GetWorkflow()
	// One that a retry has brought back from the archive no longer says that it was made from an object.
	archived := err == nil && (run.GetArchivedAt() != nil || crd.MadeFrom(crd.KeyOf(object), run.GetLabels(), run.GetAnnotations()) == "")
	switch {
	case apierror.WasDeleted(err), archived:
		return r.Cluster.Delete(ctx, object)
	case status.Code(err) != codes.NotFound:
		return err
	case mirror.Ended(object):
		return nil
	}
	return r.closeInError(ctx, object, "Landfall no longer has this workflow's run")
}

// closeInError ends an object for good.
func (r *Reconciler) closeInError(ctx context.Context, object *unstructured.Unstructured, message string) error {
	record := submission.Of(object)
	record.Closed = true
	return r.fail(ctx, object, record, message)
}

func (r *Reconciler) fail(ctx context.Context, object *unstructured.Unstructured, record submission.Record, message string) error {
	record.Attach(object)
	if err := mirror.Error(object, message, time.Now()); err != nil {
		return err
	}
	return r.Cluster.Update(ctx, object)
}

// Resync queues every run that was made from an object, and then each that changes.
func (r *Reconciler) Resync(ctx context.Context) error {
	stream, err := r.API.Workflows.WatchWorkflows(ctx, &landfallv1.WatchWorkflowsRequest{LabelSelector: spec.LabelObjectUID})
	for err == nil {
		var message *landfallv1.WatchWorkflowsResponse
		message, err = stream.Recv()
		for _, change := range message.GetChanges() {
			run := change.GetWorkflow()
			key := crd.Key{Kind: spec.KindWorkflow, Namespace: run.GetNamespace(), Name: run.GetName()}
			if change.GetType() == landfallv1.ChangeType_CHANGE_TYPE_CHANGED && !client.Ended(run.GetPhase()) {
				r.Queue.AddLater(key)
			} else {
				r.Queue.Add(key)
			}
		}
	}
	return err
}
