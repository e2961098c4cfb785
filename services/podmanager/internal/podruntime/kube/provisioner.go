package kube

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/landfall-workflows/landfall/services/podmanager/internal/podruntime"
	"github.com/landfall-workflows/landfall/services/podmanager/internal/podruntime/kube/kubeapi"
)

// ConfigMap implements podruntime.Provisioner.
func (r *Runtime) ConfigMap(ctx context.Context, namespace, name string) (*corev1.ConfigMap, error) {
	if err := cmp.Or(r.checkNamespace(namespace), r.checkReservedConfigMap(namespace, name)); err != nil {
		return nil, err
	}
	configMap, err := r.client.ConfigMaps(namespace).Get(ctx, name)
	if apierrors.IsNotFound(err) {
		return nil, nil
	}
	if err != nil {
		return nil, kubeapi.Classify(fmt.Sprintf("ConfigMap %q cannot be read", name), err)
	}
	return configMap, nil
}

// Provision implements podruntime.Provisioner.
func (r *Runtime) Provision(ctx context.Context, run podruntime.Run, objects podruntime.Objects) error {
	if err := r.checkNamespace(run.Namespace); err != nil {
		return err
	}
	for _, claim := range objects.Claims {
		if err := r.checkReserved(ctx, run.Namespace, claim); err != nil {
			return fmt.Errorf("volume claim %q: %w", claim.Name, err)
		}
		if err := ownedBy(r, run, "volume claim", r.client.PersistentVolumeClaims).provision(ctx, claim.DeepCopy()); err != nil {
			return err
		}
	}
	if objects.Budget == nil {
		return nil
	}
	return ownedBy(r, run, "disruption budget", r.client.PodDisruptionBudgets).provision(ctx, objects.Budget.DeepCopy())
}

// Deprovision implements podruntime.Provisioner.
func (r *Runtime) Deprovision(ctx context.Context, run podruntime.Run, objects podruntime.Objects) (err error) {
	if r.checkNamespace(run.Namespace) != nil {
		return nil // Nothing was made there.
	}
	for _, claim := range objects.Claims {
		err = errors.Join(err, ownedBy(r, run, "volume claim", r.client.PersistentVolumeClaims).deprovision(ctx, claim.Name, r.unprotect))
	}
	if objects.Budget != nil {
		err = errors.Join(err, ownedBy(r, run, "disruption budget", r.client.PodDisruptionBudgets).deprovision(ctx, objects.Budget.Name, nil))
	}
	if objects.Owner {
		err = errors.Join(err, ownedBy(r, run, "ConfigMap", r.client.ConfigMaps).deprovision(ctx, ownerName(run.RunUID), nil))
	}
	return err
}

const claimProtection = "kubernetes.io/pvc-protection"

// unprotect lets a deleted claim go once no pod that may still run has it. Kubernetes would hold
// it for finished pods too, and those are kept.
func (r *Runtime) unprotect(ctx context.Context, claim *corev1.PersistentVolumeClaim) error {
	i := slices.Index(claim.Finalizers, claimProtection)
	if i < 0 {
		return nil
	}
	pods, err := r.client.Pods(claim.Namespace).List(ctx, metav1.ListOptions{FieldSelector: unfinishedPods})
	if err != nil {
		return err
	}
	for _, pod := range pods.Items {
		for _, volume := range pod.Spec.Volumes {
			if source := volume.PersistentVolumeClaim; source != nil && source.ClaimName == claim.Name {
				return fmt.Errorf("pod %s uses it: %w", pod.Name, podruntime.ErrStillThere)
			}
		}
	}
	claim.Finalizers = slices.Delete(claim.Finalizers, i, i+1)
	return r.client.PersistentVolumeClaims(claim.Namespace).Update(ctx, claim)
}
