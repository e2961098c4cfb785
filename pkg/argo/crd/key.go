// Package crd reads Argo's custom resources from a cluster, and turns each into the manifest that its
// author wrote. The intake and `landfall import` use it.
package crd

import (
	"fmt"
	"path"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// Key names an object, and what Landfall keeps for it. A ClusterWorkflowTemplate has no namespace.
type Key struct{ Kind, Namespace, Name string }

// KeyOf gives an object's key.
func KeyOf(object *unstructured.Unstructured) Key {
	return Key{object.GetKind(), object.GetNamespace(), object.GetName()}
}

// String gives "KIND NAMESPACE/NAME".
func (k Key) String() string { return fmt.Sprintf("%s %s", k.Kind, path.Join(k.Namespace, k.Name)) }

// Resource is where the API server keeps a kind.
func Resource(kind string) schema.GroupVersionResource {
	return schema.GroupVersionResource{Group: "argoproj.io", Version: "v1alpha1", Resource: strings.ToLower(kind) + "s"}
}
