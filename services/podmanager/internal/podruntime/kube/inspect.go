package kube

import (
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	authorizationv1 "k8s.io/api/authorization/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/landfall-workflows/landfall/pkg/spec"
	"github.com/landfall-workflows/landfall/services/podmanager/internal/inspection"
	"github.com/landfall-workflows/landfall/services/podmanager/internal/podruntime/kube/kubeapi"
)

// Inspect reads the facts about a namespace, and about one pod of a workflow if that has any.
// With an error, it still returns those that it has.
func (r *Runtime) Inspect(ctx context.Context, namespace, workflow string) (inspection.Facts, error) {
	facts := inspection.Facts{Now: time.Now(), IsOwn: namespace == ownNamespace(), IsGuarded: r.options.Reserved.Covers(namespace)}
	if err := r.checkNamespace(namespace); err != nil {
		return facts, err
	}
	for _, permission := range inspection.Permissions {
		wanted := authorizationv1.ResourceAttributes{Namespace: namespace, Verb: permission.Verb, Resource: permission.Resource, Subresource: permission.Subresource}
		if allowed, err := r.client.Allows(ctx, wanted); err != nil {
			return facts, fmt.Errorf("review the pod-manager's permissions: %w", err)
		} else if !allowed {
			facts.Denied = append(facts.Denied, permission)
		}
	}
	object, namespaceErr := r.client.Namespaces().Get(ctx, namespace)
	ranges, rangesErr := r.client.LimitRanges(ctx, namespace)
	_, labelsErr := r.namespacesWith(ctx, spec.LabelParallelismLimit)
	facts.Namespace, facts.LimitRanges, facts.LabelsUnread = *object, ranges, apierrors.IsForbidden(labelsErr)
	return facts, errors.Join(unlessUnavailable(namespaceErr), unlessUnavailable(rangesErr), r.inspectPod(ctx, &facts, namespace, workflow))
}

func (r *Runtime) inspectPod(ctx context.Context, facts *inspection.Facts, namespace, workflow string) error {
	selector, err := labels.ValidatedSelectorFromSet(labels.Set{labelInstallation: r.options.InstallationID, spec.LabelWorkflow: workflow})
	if err != nil {
		return err
	}
	pods, err := r.client.Pods(namespace).List(ctx, metav1.ListOptions{LabelSelector: selector.String(), Limit: 1})
	if err != nil || len(pods.Items) == 0 {
		return unlessUnavailable(err)
	}
	if facts.Pod = &pods.Items[0]; facts.Pod.Spec.NodeName == "" {
		return nil
	}
	node, err := r.client.Nodes().Get(ctx, facts.Pod.Spec.NodeName)
	facts.Node = *node
	return unlessUnavailable(err)
}

func unlessUnavailable(err error) error {
	if isUnavailable(err) {
		return nil
	}
	return err
}

// ownNamespace is empty outside a pod.
func ownNamespace() string {
	name, _ := os.ReadFile("/var/run/secrets/kubernetes.io/serviceaccount/namespace")
	return string(name)
}

// NamespaceLabels returns a label's value in each of our namespaces that has it. A *podruntime.Refusal says that they may not be read.
func (r *Runtime) NamespaceLabels(ctx context.Context, label string) (map[string]string, error) {
	namespaces, err := r.namespacesWith(ctx, label)
	if err != nil {
		return nil, kubeapi.Classify("namespaces cannot be read", err)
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
