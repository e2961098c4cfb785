package resource

import (
	"cmp"
	"context"
	"fmt"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/yaml"
)

// verb acts on a target, and returns the object as it then is.
type verb func(j *job, ctx context.Context, t *target) (*unstructured.Unstructured, error)

var verbs = map[string]verb{
	"get": (*job).get, "create": (*job).create, "apply": (*job).apply, "replace": (*job).replace, "patch": (*job).patch, "delete": (*job).delete,
}

// act reports whether there was an object to act on.
func (j *job) act(ctx context.Context, t *target) (bool, error) {
	if t.client == nil {
		if err := j.place(ctx, t); err != nil {
			return false, err
		}
	}
	again := passing
	if j.Action == "create" || j.Action == "patch" {
		again = notBegun // Doing these twice is not the same as doing them once.
	}
	err := retry(ctx, again, func() error {
		object, err := verbs[j.Action](j, ctx, t)
		if err == nil {
			t.object = object
		}
		return err
	})
	if apierrors.IsNotFound(err) && (j.Action == "delete" || j.Action == "get" && j.flags.ignoreNotFound) {
		return false, nil
	}
	return err == nil, err
}

// place finds where an object from the manifest belongs.
func (j *job) place(ctx context.Context, t *target) error {
	k, err := j.cluster.kindOf(ctx, t.object.GroupVersionKind())
	if err != nil {
		return err
	}
	namespace := cmp.Or(t.object.GetNamespace(), j.cluster.namespace)
	if err := j.checkReserved(k, namespace, t.object); err != nil {
		return err
	}
	t.client = j.cluster.client(k, namespace)
	if j.SetOwnerReference && j.writes() {
		return setOwner(t.object, k, namespace)
	}
	return nil
}

func (j *job) get(ctx context.Context, t *target) (*unstructured.Unstructured, error) {
	if len(j.flags.arguments) > 0 && t.object.GetResourceVersion() != "" && j.flags.subresource == "" {
		return t.object, nil // It has just been listed.
	}
	return t.client.Get(ctx, t.object.GetName(), metav1.GetOptions{}, j.flags.subresources()...)
}

func (j *job) create(ctx context.Context, t *target) (*unstructured.Unstructured, error) {
	return t.client.Create(ctx, t.object, metav1.CreateOptions{
		FieldManager: j.flags.fieldManager, FieldValidation: j.flags.validation, DryRun: j.flags.dryRun,
	})
}

func (j *job) apply(ctx context.Context, t *target) (*unstructured.Unstructured, error) {
	content, err := t.object.MarshalJSON()
	if err != nil {
		return nil, err
	}
	return t.client.Patch(ctx, t.object.GetName(), types.ApplyPatchType, content, metav1.PatchOptions{
		FieldManager: j.flags.fieldManager, FieldValidation: j.flags.validation, DryRun: j.flags.dryRun, Force: new(true),
	}, j.flags.subresources()...)
}

func (j *job) replace(ctx context.Context, t *target) (*unstructured.Unstructured, error) {
	if j.flags.force {
		return j.recreate(ctx, t)
	}
	wanted := t.object.DeepCopy()
	if wanted.GetResourceVersion() == "" {
		// Custom resources cannot be replaced without it.
		current, err := j.get(ctx, t)
		if err != nil {
			return nil, err
		}
		wanted.SetResourceVersion(current.GetResourceVersion())
	}
	return t.client.Update(ctx, wanted, metav1.UpdateOptions{
		FieldManager: j.flags.fieldManager, FieldValidation: j.flags.validation, DryRun: j.flags.dryRun,
	}, j.flags.subresources()...)
}

func (j *job) recreate(ctx context.Context, t *target) (*unstructured.Unstructured, error) {
	_, err := j.delete(ctx, t)
	if err == nil && j.flags.dryRun == nil {
		err = j.awaitRemoval(ctx, t)
	}
	if err != nil && !apierrors.IsNotFound(err) {
		return nil, err
	}
	return j.create(ctx, t)
}

var patchTypes = map[string]types.PatchType{
	"": types.StrategicMergePatchType, "strategic": types.StrategicMergePatchType, "merge": types.MergePatchType, "json": types.JSONPatchType,
}

func (j *job) patch(ctx context.Context, t *target) (*unstructured.Unstructured, error) {
	patchType, known := patchTypes[j.MergeStrategy]
	if !known {
		return nil, fmt.Errorf("resource.mergeStrategy is %q: use strategic, merge or json", j.MergeStrategy)
	}
	content, err := t.object.MarshalJSON()
	if len(j.flags.arguments) > 0 {
		content, err = yaml.ToJSON(j.manifest)
	}
	if err != nil {
		return nil, fmt.Errorf("resource.manifest: %w", err)
	}
	options := metav1.PatchOptions{FieldManager: j.flags.fieldManager, DryRun: j.flags.dryRun}
	object, err := t.client.Patch(ctx, t.object.GetName(), patchType, content, options, j.flags.subresources()...)
	if apierrors.IsUnsupportedMediaType(err) && patchType == types.StrategicMergePatchType {
		err = fmt.Errorf("a custom resource takes no strategic patch: set `mergeStrategy: merge` (%w)", err)
	}
	return object, err
}

func (j *job) delete(ctx context.Context, t *target) (*unstructured.Unstructured, error) {
	return t.object, t.client.Delete(ctx, t.object.GetName(), j.flags.deleteOptions())
}
