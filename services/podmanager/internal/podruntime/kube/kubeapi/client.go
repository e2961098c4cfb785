// Package kubeapi owns typed access to the few kinds of object that the pod-manager uses.
//
// client-go's generated clients would do, but each of them links every API group of Kubernetes:
// 15 MB of binary, and memory and time at every start. Their generic base, gentype, links the fakes for tests.
package kubeapi

import (
	"cmp"
	"context"

	authorizationv1 "k8s.io/api/authorization/v1"
	corev1 "k8s.io/api/core/v1"
	nodev1 "k8s.io/api/node/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/runtime/serializer"
	"k8s.io/client-go/rest"
)

// Client speaks protobuf to one API server.
type Client struct {
	core, node, policy, authorization group
}

type group struct {
	client     rest.Interface
	parameters runtime.ParameterCodec
}

// New connects at the first call.
func New(config *rest.Config) (*Client, error) {
	core, coreErr := newGroup(config, "/api", corev1.SchemeGroupVersion, corev1.AddToScheme)
	node, nodeErr := newGroup(config, "/apis", nodev1.SchemeGroupVersion, nodev1.AddToScheme)
	policy, policyErr := newGroup(config, "/apis", policyv1.SchemeGroupVersion, policyv1.AddToScheme)
	authorization, authorizationErr := newGroup(config, "/apis", authorizationv1.SchemeGroupVersion, authorizationv1.AddToScheme)
	return &Client{core, node, policy, authorization}, cmp.Or(coreErr, nodeErr, policyErr, authorizationErr)
}

func newGroup(config *rest.Config, path string, version schema.GroupVersion, addKinds func(*runtime.Scheme) error) (group, error) {
	scheme := runtime.NewScheme()
	if err := addKinds(scheme); err != nil {
		return group{}, err
	}
	config = rest.CopyConfig(config)
	config.APIPath, config.GroupVersion = path, &version
	config.ContentType = runtime.ContentTypeProtobuf
	config.AcceptContentTypes = runtime.ContentTypeProtobuf + "," + runtime.ContentTypeJSON
	config.NegotiatedSerializer = serializer.NewCodecFactory(scheme).WithoutConversion()
	client, err := rest.RESTClientFor(config)
	return group{client, runtime.NewParameterCodec(scheme)}, err
}

// Core is for informers of the core group.
func (c *Client) Core() rest.Interface { return c.core.client }

// Pods are those of every namespace if it is empty.
func (c *Client) Pods(namespace string) Pods {
	return Pods{Objects[corev1.Pod, *corev1.Pod]{c.core, "pods", namespace}}
}

// ConfigMaps are those of a namespace.
func (c *Client) ConfigMaps(namespace string) Objects[corev1.ConfigMap, *corev1.ConfigMap] {
	return Objects[corev1.ConfigMap, *corev1.ConfigMap]{c.core, "configmaps", namespace}
}

// Secrets are those of a namespace.
func (c *Client) Secrets(namespace string) Objects[corev1.Secret, *corev1.Secret] {
	return Objects[corev1.Secret, *corev1.Secret]{c.core, "secrets", namespace}
}

// ServiceAccounts are those of a namespace.
func (c *Client) ServiceAccounts(namespace string) Objects[corev1.ServiceAccount, *corev1.ServiceAccount] {
	return Objects[corev1.ServiceAccount, *corev1.ServiceAccount]{c.core, "serviceaccounts", namespace}
}

// PersistentVolumeClaims are those of a namespace.
func (c *Client) PersistentVolumeClaims(namespace string) Objects[corev1.PersistentVolumeClaim, *corev1.PersistentVolumeClaim] {
	return Objects[corev1.PersistentVolumeClaim, *corev1.PersistentVolumeClaim]{c.core, "persistentvolumeclaims", namespace}
}

// PodDisruptionBudgets are those of a namespace.
func (c *Client) PodDisruptionBudgets(namespace string) Objects[policyv1.PodDisruptionBudget, *policyv1.PodDisruptionBudget] {
	return Objects[policyv1.PodDisruptionBudget, *policyv1.PodDisruptionBudget]{c.policy, "poddisruptionbudgets", namespace}
}

// Namespaces are the cluster's.
func (c *Client) Namespaces() Objects[corev1.Namespace, *corev1.Namespace] {
	return Objects[corev1.Namespace, *corev1.Namespace]{group: c.core, resource: "namespaces"}
}

// Nodes are the cluster's.
func (c *Client) Nodes() Objects[corev1.Node, *corev1.Node] {
	return Objects[corev1.Node, *corev1.Node]{group: c.core, resource: "nodes"}
}

// RuntimeClasses are the cluster's.
func (c *Client) RuntimeClasses() Objects[nodev1.RuntimeClass, *nodev1.RuntimeClass] {
	return Objects[nodev1.RuntimeClass, *nodev1.RuntimeClass]{group: c.node, resource: "runtimeclasses"}
}

// LimitRanges returns all those of a namespace.
func (c *Client) LimitRanges(ctx context.Context, namespace string) ([]corev1.LimitRange, error) {
	list := new(corev1.LimitRangeList)
	err := c.core.client.Get().Namespace(namespace).Resource("limitranges").Do(ctx).Into(list)
	return list.Items, err
}

// NamespacesWith returns those that have a label, from the API server's cache.
func (c *Client) NamespacesWith(ctx context.Context, label string) ([]corev1.Namespace, error) {
	list, options := new(corev1.NamespaceList), &metav1.ListOptions{LabelSelector: label, ResourceVersion: "0"}
	err := c.Namespaces().about(c.core.client.Get()).VersionedParams(options, c.core.parameters).Do(ctx).Into(list)
	return list.Items, err
}

// Allows reports whether this client has a permission. Any signed-in client may ask that.
func (c *Client) Allows(ctx context.Context, permission authorizationv1.ResourceAttributes) (bool, error) {
	review := &authorizationv1.SelfSubjectAccessReview{Spec: authorizationv1.SelfSubjectAccessReviewSpec{ResourceAttributes: &permission}}
	answer, err := fetch[authorizationv1.SelfSubjectAccessReview](ctx, c.authorization.client.Post().Resource("selfsubjectaccessreviews").Body(review))
	return answer.Status.Allowed, err
}
