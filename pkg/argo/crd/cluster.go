package crd

import (
	"context"
	"errors"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/landfall-workflows/landfall/pkg/platform/version"
)

const (
	requestsPerSecond = 100
	requestBurst      = 200
)

// Cluster reaches the objects of one cluster.
type Cluster struct{ client dynamic.Interface }

// Connect finds a cluster as kubectl does. The file and the context may be empty.
func Connect(kubeconfig, contextName string) (Cluster, error) {
	rules := clientcmd.NewDefaultClientConfigLoadingRules()
	rules.ExplicitPath = kubeconfig
	config, err := clientcmd.NewNonInteractiveDeferredLoadingClientConfig(rules, &clientcmd.ConfigOverrides{CurrentContext: contextName}).ClientConfig()
	if clientcmd.IsEmptyConfig(err) {
		err = errors.New("there is no kubeconfig, and this is no pod: set KUBECONFIG")
	}
	if err != nil {
		return Cluster{}, fmt.Errorf("find a Kubernetes cluster: %w", err)
	}
	config.QPS, config.Burst = requestsPerSecond, requestBurst
	config.UserAgent = "landfall/" + version.String()
	config.WarningHandler = rest.NoWarnings{}
	client, err := dynamic.NewForConfig(config)
	if err != nil {
		return Cluster{}, fmt.Errorf("make a Kubernetes client: %w", err)
	}
	return Cluster{client}, nil
}

// Objects are those of a kind in a namespace, or in all if that is empty.
func (c Cluster) Objects(kind, namespace string) dynamic.ResourceInterface {
	return c.client.Resource(Resource(kind)).Namespace(namespace)
}

// Get gives nil only if the API server says that this very object does not exist. A kind that it
// does not serve, as happens while it starts, is an error.
func (c Cluster) Get(ctx context.Context, key Key) (*unstructured.Unstructured, error) {
	object, err := c.Objects(key.Kind, key.Namespace).Get(ctx, key.Name, metav1.GetOptions{})
	if isNotFoundByName(err, key.Name) {
		return nil, nil
	} else if err != nil {
		return nil, fmt.Errorf("get %s: %w", key, err)
	}
	return object, nil
}

// NamespaceUID is empty if there is no such namespace, or no permission to read it.
func (c Cluster) NamespaceUID(ctx context.Context, name string) (string, error) {
	namespace, err := c.Core("namespaces", "").Get(ctx, name, metav1.GetOptions{})
	if apierrors.IsNotFound(err) || apierrors.IsForbidden(err) {
		return "", nil
	} else if err != nil {
		return "", fmt.Errorf("get namespace %s: %w", name, err)
	}
	return string(namespace.GetUID()), nil
}

func isNotFoundByName(err error, name string) bool {
	status, ok := errors.AsType[*apierrors.StatusError](err)
	if !ok || !apierrors.IsNotFound(err) || apierrors.IsUnexpectedServerError(err) {
		return false
	}
	return status.ErrStatus.Details != nil && status.ErrStatus.Details.Name == name
}

// Core gives a namespace's objects of one of Kubernetes' own resources, such as "secrets".
func (c Cluster) Core(resource, namespace string) dynamic.ResourceInterface {
	return c.client.Resource(corev1.SchemeGroupVersion.WithResource(resource)).Namespace(namespace)
}
