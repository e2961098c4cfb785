package kube

import (
	"context"
	"fmt"
	"log/slog"
	"maps"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
)

// Place adds the node selector of a pod's runtime class to its own. The API server would do the
// same, but too late for the pod to be made for that kind of node.
func (r *Runtime) Place(ctx context.Context, pod *corev1.Pod) error {
	name := pod.Spec.RuntimeClassName
	if name == nil || *name == "" {
		return nil
	}
	class, err := r.client.RuntimeClasses().Get(ctx, *name)
	switch {
	case apierrors.IsForbidden(err):
		slog.WarnContext(ctx, "a runtime class may not be read, so only its pod's own spec can mark it as Windows'", "class", *name)
	case apierrors.IsNotFound(err): // The API server will refuse the pod, and say so.
	case err != nil:
		return fmt.Errorf("read runtime class %q: %w", *name, err)
	case class.Scheduling != nil && len(class.Scheduling.NodeSelector) > 0:
		// The pod's own values stay, so that the API server refuses a conflict.
		maps.Copy(class.Scheduling.NodeSelector, pod.Spec.NodeSelector)
		pod.Spec.NodeSelector = class.Scheduling.NodeSelector
	}
	return nil
}

const (
	nodeTimeout  = 3 * time.Second
	nodeLifetime = time.Minute
	nodesKept    = 256
)

// nodeLabels serves the few messages that describe a node. It returns nil if that cannot be read.
func (w *watcher) nodeLabels(ctx context.Context, name string) map[string]string {
	if labels, ok := w.nodes.Get(name); ok {
		return labels.(map[string]string)
	}
	ctx, cancel := context.WithTimeout(ctx, nodeTimeout)
	defer cancel()
	var labels map[string]string
	if node, err := w.client.Nodes().Get(ctx, name); err == nil {
		labels = node.Labels
	}
	w.nodes.Add(name, labels, nodeLifetime)
	return labels
}
