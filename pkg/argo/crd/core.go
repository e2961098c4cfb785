package crd

import (
	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/dynamic"
)

// Core gives a namespace's objects of one of Kubernetes' own resources, such as "secrets".
func (c Cluster) Core(resource, namespace string) dynamic.ResourceInterface {
	return c.client.Resource(corev1.SchemeGroupVersion.WithResource(resource)).Namespace(namespace)
}
