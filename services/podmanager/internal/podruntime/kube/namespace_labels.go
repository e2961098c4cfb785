package kube

import (
	"context"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
)

// NamespaceLabels returns a label's value in each of our namespaces that has it. A *podruntime.Refusal says that they may not be read.
func (r *Runtime) NamespaceLabels(ctx context.Context, label string) (map[string]string, error) {
	namespaces, err := r.namespacesWith(ctx, label)
	if err != nil {
		return nil, classify("namespaces cannot be read", err)
	}
	values := map[string]string{}
	for _, namespace := range namespaces {
		if value, ok := namespace.Labels[label]; ok {
			values[namespace.Name] = value
		}
	}
	return values, nil
}

func (r *Runtime) namespacesWith(ctx context.Context, label string) ([]corev1.Namespace, error) {
	if r.options.Namespace == "" {
		return r.client.NamespacesWith(ctx, label)
	}
	// A Role can allow a get of its own namespace, but no list or watch.
	only, err := r.client.Namespaces().Get(ctx, r.options.Namespace)
	if apierrors.IsNotFound(err) {
		return nil, nil
	}
	return []corev1.Namespace{*only}, err
}
