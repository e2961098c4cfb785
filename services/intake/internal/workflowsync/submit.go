package workflowsync

import (
	"cmp"
	"context"
	"errors"
	"time"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/landfall-workflows/landfall/pkg/api/apierror"
	"github.com/landfall-workflows/landfall/pkg/api/idempotency"
	"github.com/landfall-workflows/landfall/pkg/argo/crd"
	"github.com/landfall-workflows/landfall/pkg/argo/objectclient"
	"github.com/landfall-workflows/landfall/pkg/spec"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
	"github.com/landfall-workflows/landfall/services/intake/internal/mirror"
	"github.com/landfall-workflows/landfall/services/intake/internal/submission"
)

// take also labels the object as ours, so that an Argo controller which comes back leaves it alone.
func (r *Reconciler) take(ctx context.Context, object *unstructured.Unstructured) error {
	namespaceUID, err := r.Cluster.NamespaceUID(ctx, crd.KeyOf(object))
	if err != nil {
		return err
	}
	submission.Record{TakenAt: time.Now().UTC().Truncate(time.Second), NamespaceUID: namespaceUID, Applied: submission.ControlsOf(object)}.Attach(object)
	object.SetLabels(labels.Merge(object.GetLabels(), labels.Set{spec.LabelInstanceID: r.Cluster.Scope.InstanceID}))
	if err := mirror.Pending(object, ""); err != nil {
		return err
	}
	if err := r.Cluster.Update(ctx, object); err != nil {
		return err
	}
	return r.submit(ctx, object)
}

func (r *Reconciler) submit(ctx context.Context, object *unstructured.Unstructured) error {
	complete, err := r.Templates.StoreTemplatesOf(ctx, object)
	if err != nil {
		return errors.Join(err, r.showWait(ctx, object, "its templates cannot be read: "+status.Convert(err).Message()))
	}
	manifest := crd.ManifestWithOrigin(object)
	manifest.SetNamespaceUID(submission.Of(object).NamespaceUID)
	response, err := r.API.Workflows.SubmitWorkflow(ctx, &landfallv1.SubmitWorkflowRequest{
		Namespace: object.GetNamespace(), Manifest: manifest.String(), IdempotencyKey: "object/" + string(object.GetUID()),
	})
	switch problems, err := objectclient.Problems(response, err); {
	case err == nil:
		return r.follow(ctx, object, response.GetWorkflow())
	case apierror.WasDeleted(err): // It came and went unseen, as it may with a ttlStrategy of 0.
		return r.Cluster.Delete(ctx, object)
	case idempotency.Reused(err): // It was edited after an earlier try had started its run, which the next reconciliation finds.
		r.Queue.Add(crd.KeyOf(object))
		return nil
	case status.Code(err) == codes.AlreadyExists:
		return r.explainNameConflict(ctx, object, err)
	case !problems.Refuse():
		return err
	case !complete && time.Since(submission.Of(object).TakenAt) < r.TemplateWait:
		r.Queue.AddAfter(crd.KeyOf(object), max(time.Second, time.Since(submission.Of(object).TakenAt)/4))
		return r.showWait(ctx, object, "waiting for a template: "+mirror.Explain(problems))
	default:
		return r.refuse(ctx, object, mirror.Explain(problems))
	}
}

func (r *Reconciler) showWait(ctx context.Context, object *unstructured.Unstructured, reason string) error {
	if mirror.Message(object) != "" {
		return nil
	}
	if err := mirror.Pending(object, reason); err != nil {
		return err
	}
	return r.Cluster.Update(ctx, object)
}

// refuse ends an object that has not run. An edit of its spec gives it another try.
func (r *Reconciler) refuse(ctx context.Context, object *unstructured.Unstructured, message string) error {
	record := submission.Of(object)
	record.Refused = submission.SpecDigest(object)
	return r.fail(ctx, object, record, message)
}

// explainNameConflict ends an object whose name is taken by a workflow that came through the API, or from another cluster.
func (r *Reconciler) explainNameConflict(ctx context.Context, object *unstructured.Unstructured, conflict error) error {
	const advice = "Delete that, or choose another name, and create this anew"
	key := crd.KeyOf(object)
	run, err := r.runNamed(ctx, key)
	source := crd.MadeFrom(key, run.GetLabels(), run.GetAnnotations())
	switch {
	case err != nil:
		return err
	case run == nil || source == string(object.GetUID()):
		return conflict // The next reconciliation finds that it has gone, or is this object's.
	case source == "":
		return r.closeInError(ctx, object, "Landfall has another workflow of this name, which did not come from an object. "+advice)
	}
	if deleted, err := r.Cluster.WasDeleted(ctx, key, source, run.GetAnnotations()); deleted || err != nil {
		return cmp.Or(err, conflict) // The next reconciliation deletes it.
	}
	return r.closeInError(ctx, object, "Landfall has another workflow of this name, whose object is not known to have been in this cluster. "+advice)
}
