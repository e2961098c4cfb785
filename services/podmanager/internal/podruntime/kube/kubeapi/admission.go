package kubeapi

import (
	"context"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// DryRun returns the pod as admission would store it, and stores nothing.
func (p Pods) DryRun(ctx context.Context, pod *corev1.Pod) (*corev1.Pod, error) {
	return fetch[corev1.Pod](ctx, p.about(p.client.Post()).Param("dryRun", metav1.DryRunAll).Body(pod))
}

// LimitRanges returns all those of a namespace.
func (c *Client) LimitRanges(ctx context.Context, namespace string) ([]corev1.LimitRange, error) {
	list := new(corev1.LimitRangeList)
	err := c.core.client.Get().Namespace(namespace).Resource("limitranges").Do(ctx).Into(list)
	return list.Items, err
}
