package kubeapi

import (
	"context"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// NamespacesWith returns those that have a label, from the API server's cache.
func (c *Client) NamespacesWith(ctx context.Context, label string) ([]corev1.Namespace, error) {
	list, options := new(corev1.NamespaceList), &metav1.ListOptions{LabelSelector: label, ResourceVersion: "0"}
	err := c.Namespaces().about(c.core.client.Get()).VersionedParams(options, c.core.parameters).Do(ctx).Into(list)
	return list.Items, err
}
