package intake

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
	"github.com/landfall-workflows/landfall/services/intake/internal/receipt"
)

// take also labels the object as ours, so that an Argo controller which comes back leaves it alone.
func (s *Service) take(ctx context.Context, object *unstructured.Unstructured) error {
	namespaceUID, err := s.namespaceUID(ctx, crd.KeyOf(object))
	if err != nil {
		return err
	}
	receipt.Receipt{TakenAt: time.Now().UTC().Truncate(time.Second), NamespaceUID: namespaceUID, Passed: receipt.WishesOf(object)}.Attach(object)
	object.SetLabels(labels.Merge(object.GetLabels(), labels.Set{spec.LabelInstanceID: s.scope.InstanceID}))
	if err := mirror.Pending(object, ""); err != nil {
		return err
	}
	if err := s.write(ctx, object); err != nil {
		return err
	}
	return s.submit(ctx, object)
}

func (s *Service) submit(ctx context.Context, object *unstructured.Unstructured) error {
	complete, err := s.storeTemplatesOf(ctx, object)
	if err != nil {
		return errors.Join(err, s.showWait(ctx, object, "its templates cannot be read: "+status.Convert(err).Message()))
	}
	manifest := crd.ManifestWithOrigin(object)
	manifest.SetNamespaceUID(receipt.Of(object).NamespaceUID)
	response, err := s.api.Workflows.SubmitWorkflow(ctx, &landfallv1.SubmitWorkflowRequest{
		Namespace: object.GetNamespace(), Manifest: manifest.String(), IdempotencyKey: "object/" + string(object.GetUID()),
	})
	switch problems, err := objectclient.Problems(response, err); {
	case err == nil:
		return s.follow(ctx, object, response.GetWorkflow())
	case apierror.WasDeleted(err): // It came and went unseen, as it may with a ttlStrategy of 0.
		return s.deleteObject(ctx, object)
	case idempotency.Reused(err): // It was edited after an earlier try had started its run, which the next comparison finds.
		s.queue.Add(crd.KeyOf(object))
		return nil
	case status.Code(err) == codes.AlreadyExists:
		return s.explainClash(ctx, object, err)
	case !problems.Refuse():
		return err
	case !complete && time.Since(receipt.Of(object).TakenAt) < s.templateWait:
		s.queue.AddAfter(crd.KeyOf(object), max(time.Second, time.Since(receipt.Of(object).TakenAt)/4))
		return s.showWait(ctx, object, "waiting for a template: "+mirror.Explain(problems))
	default:
		return s.refuse(ctx, object, mirror.Explain(problems))
	}
}

func (s *Service) showWait(ctx context.Context, object *unstructured.Unstructured, reason string) error {
	if mirror.Message(object) != "" {
		return nil
	}
	if err := mirror.Pending(object, reason); err != nil {
		return err
	}
	return s.write(ctx, object)
}

// refuse ends an object that has not run. An edit of its spec gives it another try.
func (s *Service) refuse(ctx context.Context, object *unstructured.Unstructured, message string) error {
	r := receipt.Of(object)
	r.Refused = receipt.SpecDigest(object)
	return s.fail(ctx, object, r, message)
}

// explainClash ends an object whose name is taken by a workflow that came through the API, or from another cluster.
func (s *Service) explainClash(ctx context.Context, object *unstructured.Unstructured, clash error) error {
	const advice = "Delete that, or choose another name, and create this anew"
	key := crd.KeyOf(object)
	run, err := s.runNamed(ctx, key)
	source := crd.MadeFrom(key, run.GetLabels(), run.GetAnnotations())
	switch {
	case err != nil:
		return err
	case run == nil || source == string(object.GetUID()):
		return clash // The next comparison finds that it has gone, or is this object's.
	case source == "":
		return s.closeInError(ctx, object, "Landfall has another workflow of this name, which did not come from an object. "+advice)
	}
	if deleted, err := s.wasDeleted(ctx, key, source, run.GetAnnotations()); deleted || err != nil {
		return cmp.Or(err, clash) // The next comparison deletes it.
	}
	return s.closeInError(ctx, object, "Landfall has another workflow of this name, whose object is not known to have been in this cluster. "+advice)
}
