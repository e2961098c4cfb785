package intake

import (
	"context"
	"time"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/landfall-workflows/landfall/pkg/api/apierror"
	"github.com/landfall-workflows/landfall/pkg/argo/crd"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
	"github.com/landfall-workflows/landfall/services/intake/internal/mirror"
	"github.com/landfall-workflows/landfall/services/intake/internal/receipt"
)

func (s *Service) compareWorkflow(ctx context.Context, key crd.Key) error {
	object := s.cached(key)
	run, err := s.runNamed(ctx, key)
	if err != nil {
		return err
	}
	switch source := crd.MadeFrom(key, run.GetLabels(), run.GetAnnotations()); {
	case object != nil && source == string(object.GetUID()):
		return s.follow(ctx, object, run)
	case source != "":
		if stranded, err := s.deleteIfOrphaned(ctx, key, run, source); !stranded {
			return err
		}
	}
	if object == nil {
		return nil
	}
	switch receipt.Next(object, time.Now()) {
	case receipt.Take:
		return s.take(ctx, object)
	case receipt.Submit:
		return s.submit(ctx, object)
	case receipt.GiveUp:
		return s.closeInError(ctx, object, "Landfall was interrupted as it started this workflow, and can no longer tell whether it ran. To run it, create it anew")
	case receipt.Bury:
		return s.bury(ctx, object)
	}
	return nil
}

// runNamed gives nil if there is none outside the archive.
func (s *Service) runNamed(ctx context.Context, key crd.Key) (*landfallv1.Workflow, error) {
	run, err := s.api.Summary(ctx, key.Namespace, key.Name)
	if status.Code(err) == codes.NotFound || run.GetArchivedAt() != nil {
		return nil, nil
	}
	return run, err
}

// deleteIfOrphaned deletes a run if its object was deleted, and is not merely missing from the cache or
// relabelled. A run whose object is gone for no known reason stays, and is stranded.
func (s *Service) deleteIfOrphaned(ctx context.Context, key crd.Key, run *landfallv1.Workflow, source string) (stranded bool, _ error) {
	object, err := s.live(ctx, key)
	if err != nil || object != nil && string(object.GetUID()) == source {
		return false, err
	}
	if deleted, err := s.wasDeleted(ctx, key, source, run.GetAnnotations()); !deleted {
		return err == nil, err
	}
	_, err = s.api.Workflows.DeleteWorkflow(ctx, &landfallv1.DeleteWorkflowRequest{Namespace: key.Namespace, Name: key.Name, Uid: run.GetUid()})
	if err == nil {
		s.queue.Add(key) // Another object may be waiting for the name.
	}
	return false, err
}

// bury deletes an object whose run was deleted or archived, as by its ttlStrategy. A run that is merely
// unknown, as after the loss of a database, leaves its object: whatever applied that would apply it again.
func (s *Service) bury(ctx context.Context, object *unstructured.Unstructured) error {
	found, err := s.api.Workflows.GetWorkflow(ctx, &landfallv1.GetWorkflowRequest{Namespace: object.GetNamespace(), Uid: receipt.Of(object).Run, SummaryOnly: true})
	run := found.GetWorkflow()
	// One that a retry has brought back from the archive no longer says that it was made from an object.
	archived := err == nil && (run.GetArchivedAt() != nil || crd.MadeFrom(crd.KeyOf(object), run.GetLabels(), run.GetAnnotations()) == "")
	switch {
	case apierror.WasDeleted(err), archived:
		return s.deleteObject(ctx, object)
	case status.Code(err) != codes.NotFound:
		return err
	case mirror.Ended(object):
		return nil
	}
	return s.closeInError(ctx, object, "Landfall no longer has this workflow's run")
}

func (s *Service) deleteObject(ctx context.Context, object *unstructured.Unstructured) error {
	return s.cluster.Objects(object.GetKind(), object.GetNamespace()).Delete(ctx, object.GetName(), *metav1.NewPreconditionDeleteOptions(string(object.GetUID())))
}

// closeInError ends an object for good.
func (s *Service) closeInError(ctx context.Context, object *unstructured.Unstructured, message string) error {
	r := receipt.Of(object)
	r.Closed = true
	return s.fail(ctx, object, r, message)
}

func (s *Service) fail(ctx context.Context, object *unstructured.Unstructured, r receipt.Receipt, message string) error {
	r.Attach(object)
	if err := mirror.Error(object, message, time.Now()); err != nil {
		return err
	}
	return s.write(ctx, object)
}
