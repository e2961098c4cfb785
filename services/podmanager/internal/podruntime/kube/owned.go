package kube

import (
	"cmp"
	"context"
	"fmt"
	"strconv"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/landfall-workflows/landfall/pkg/spec"
	"github.com/landfall-workflows/landfall/services/podmanager/internal/podruntime"
	"github.com/landfall-workflows/landfall/services/podmanager/internal/podruntime/kube/kubeapi"
)

// labelRetries keeps the clean-up after a run's end from deleting what its manual retry uses.
const labelRetries = "landfall.io/retries"

// owned are one run's objects of one kind. No workflow object exists in Kubernetes to own them, so labels do.
type owned[T any, P kubeapi.Object[T]] struct {
	client       kubeapi.Objects[T, P]
	kind         string
	installation string
	run          podruntime.Run
}

func ownedBy[T any, P kubeapi.Object[T]](r *Runtime, run podruntime.Run, kind string, in func(namespace string) kubeapi.Objects[T, P]) owned[T, P] {
	return owned[T, P]{in(run.Namespace), kind, r.options.InstallationID, run}
}

func (o owned[T, P]) provision(ctx context.Context, wanted P) error {
	title := fmt.Sprintf("%s %q", o.kind, wanted.GetName())
	wanted.SetNamespace(o.run.Namespace)
	o.mark(wanted)
	_, createErr := o.client.Create(ctx, wanted)
	if createErr == nil {
		return nil
	}
	// A quota is checked before the name is, so any error may hide an object that exists.
	existing, err := o.client.Get(ctx, wanted.GetName())
	switch {
	case err != nil:
		return kubeapi.ClassifyCreation(title+" cannot be created", createErr, err)
	case existing.GetDeletionTimestamp() != nil:
		return fmt.Errorf("%s cannot be created yet: an earlier one of that name is being removed", title)
	case o.isPredecessor(existing, wanted):
		return fmt.Errorf("%s cannot be created: %w", title, podruntime.TakenError{RunUID: existing.GetLabels()[podruntime.LabelRun]})
	case existing.GetLabels()[podruntime.LabelRun] != o.run.RunUID:
		return &podruntime.Refusal{Message: title + " exists already and is not this workflow's: delete it, or name the workflow differently"}
	case !o.owns(existing):
		// The run came in a copy of another installation's database. It may use the object, which stays the other's.
	case retriesOf(existing) < o.run.Retries:
		o.mark(existing)
		if err := o.client.Update(ctx, existing); err != nil {
			return fmt.Errorf("%s cannot be taken over yet: %w", title, err)
		}
	}
	return nil
}

// deprovision calls unblock, unless that is nil, for an object that is being deleted.
func (o owned[T, P]) deprovision(ctx context.Context, name string, unblock func(context.Context, P) error) error {
	if len(validation.IsDNS1123Subdomain(name)) > 0 {
		return nil // It was never created, and cannot even be asked for.
	}
	existing, err := o.client.Get(ctx, name)
	switch {
	case err != nil:
	case !o.owns(existing) || retriesOf(existing) > o.run.Retries:
		return nil
	case existing.GetDeletionTimestamp() == nil:
		// The version spares an object that a retry has just taken over.
		err = o.client.Delete(ctx, name, metav1.NewRVDeletionPrecondition(existing.GetResourceVersion()))
	case unblock != nil:
		err = unblock(ctx, existing)
	}
	switch {
	case apierrors.IsNotFound(err):
		return nil
	case apierrors.IsConflict(err):
		err = nil
	}
	return fmt.Errorf("%s %s/%s: %w", o.kind, o.run.Namespace, name, cmp.Or(err, podruntime.ErrStillThere))
}

func (o owned[T, P]) mark(object P) {
	marks := map[string]string{labelInstallation: o.installation, podruntime.LabelRun: o.run.RunUID, labelRetries: strconv.Itoa(int(o.run.Retries))}
	object.SetLabels(labels.Merge(object.GetLabels(), marks))
}

func (o owned[T, P]) owns(object P) bool {
	return object.GetLabels()[labelInstallation] == o.installation && object.GetLabels()[podruntime.LabelRun] == o.run.RunUID
}

// isPredecessor reports whether an object is left from a deleted workflow of the same name.
func (o owned[T, P]) isPredecessor(existing, wanted P) bool {
	has := existing.GetLabels()
	return !o.owns(existing) && has[labelInstallation] == o.installation && has[spec.LabelWorkflow] == wanted.GetLabels()[spec.LabelWorkflow]
}

func retriesOf(object metav1.Object) int32 {
	retries, _ := strconv.ParseInt(object.GetLabels()[labelRetries], 10, 32) // A damaged label counts as 0.
	return int32(retries)
}
