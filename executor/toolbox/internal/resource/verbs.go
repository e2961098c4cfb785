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
type verb func(o *operation, ctx context.Context, t *target) (*unstructured.Unstructured, error)

var verbs = map[string]verb{
	"get": (*operation).get, "create": (*operation).create, "apply": (*operation).apply, "replace": (*operation).replace, "patch": (*operation).patch, "delete": (*operation).delete,
}

// act reports whether there was an object to act on.
func (o *operation) act(ctx context.Context, t *target) (bool, error) {
	if t.client == nil {
		if err := o.resolve(ctx, t); err != nil {
			return false, err
		}
	}
	retriable := isTransient
	if o.Action == "create" || o.Action == "patch" {
		retriable = isSafeToRepeat // Doing these twice is not the same as doing them once.
	}
	err := retry(ctx, retriable, func() error {
		object, err := verbs[o.Action](o, ctx, t)
		if err == nil {
			t.object = object
		}
		return err
	})
	if apierrors.IsNotFound(err) && (o.Action == "delete" || o.Action == "get" && o.flags.ignoreNotFound) {
		return false, nil
	}
	return err == nil, err
}

// resolve finds where an object from the manifest belongs.
func (o *operation) resolve(ctx context.Context, t *target) error {
	k, err := o.cluster.kindOf(ctx, t.object.GroupVersionKind())
	if err != nil {
		return err
	}
	namespace := cmp.Or(t.object.GetNamespace(), o.cluster.namespace)
	if err := o.checkReserved(k, namespace, t.object); err != nil {
		return err
	}
	t.client = o.cluster.client(k, namespace)
	if o.SetOwnerReference && o.writes() {
		return setOwner(t.object, k, namespace)
	}
	return nil
}

func (o *operation) get(ctx context.Context, t *target) (*unstructured.Unstructured, error) {
	if len(o.flags.arguments) > 0 && t.object.GetResourceVersion() != "" && o.flags.subresource == "" {
		return t.object, nil // It has just been listed.
	}
	return t.client.Get(ctx, t.object.GetName(), metav1.GetOptions{}, o.flags.subresources()...)
}

func (o *operation) create(ctx context.Context, t *target) (*unstructured.Unstructured, error) {
	return t.client.Create(ctx, t.object, metav1.CreateOptions{
		FieldManager: o.flags.fieldManager, FieldValidation: o.flags.validation, DryRun: o.flags.dryRun,
	})
}

func (o *operation) apply(ctx context.Context, t *target) (*unstructured.Unstructured, error) {
	content, err := t.object.MarshalJSON()
	if err != nil {
		return nil, err
	}
	return t.client.Patch(ctx, t.object.GetName(), types.ApplyPatchType, content, metav1.PatchOptions{
		FieldManager: o.flags.fieldManager, FieldValidation: o.flags.validation, DryRun: o.flags.dryRun, Force: new(true),
	}, o.flags.subresources()...)
}

func (o *operation) replace(ctx context.Context, t *target) (*unstructured.Unstructured, error) {
	if o.flags.force {
		return o.recreate(ctx, t)
	}
	wanted := t.object.DeepCopy()
	if wanted.GetResourceVersion() == "" {
		// Custom resources cannot be replaced without it.
		current, err := o.get(ctx, t)
		if err != nil {
			return nil, err
		}
		wanted.SetResourceVersion(current.GetResourceVersion())
	}
	return t.client.Update(ctx, wanted, metav1.UpdateOptions{
		FieldManager: o.flags.fieldManager, FieldValidation: o.flags.validation, DryRun: o.flags.dryRun,
	}, o.flags.subresources()...)
}

func (o *operation) recreate(ctx context.Context, t *target) (*unstructured.Unstructured, error) {
	_, err := o.delete(ctx, t)
	if err == nil && o.flags.dryRun == nil {
		err = o.awaitRemoval(ctx, t)
	}
	if err != nil && !apierrors.IsNotFound(err) {
		return nil, err
	}
	return o.create(ctx, t)
}

var patchTypes = map[string]types.PatchType{
	"": types.StrategicMergePatchType, "strategic": types.StrategicMergePatchType, "merge": types.MergePatchType, "json": types.JSONPatchType,
}

func (o *operation) patch(ctx context.Context, t *target) (*unstructured.Unstructured, error) {
	patchType, known := patchTypes[o.MergeStrategy]
	if !known {
		return nil, fmt.Errorf("resource.mergeStrategy is %q: use strategic, merge or json", o.MergeStrategy)
	}
	content, err := t.object.MarshalJSON()
	if len(o.flags.arguments) > 0 {
		content, err = yaml.ToJSON(o.manifest)
	}
	if err != nil {
		return nil, fmt.Errorf("resource.manifest: %w", err)
	}
	options := metav1.PatchOptions{FieldManager: o.flags.fieldManager, DryRun: o.flags.dryRun}
	object, err := t.client.Patch(ctx, t.object.GetName(), patchType, content, options, o.flags.subresources()...)
	if apierrors.IsUnsupportedMediaType(err) && patchType == types.StrategicMergePatchType {
		err = fmt.Errorf("a custom resource takes no strategic patch: set `mergeStrategy: merge` (%w)", err)
	}
	return object, err
}

func (o *operation) delete(ctx context.Context, t *target) (*unstructured.Unstructured, error) {
	return t.object, t.client.Delete(ctx, t.object.GetName(), o.flags.deleteOptions())
}
