package crd

import (
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/landfall-workflows/landfall/pkg/spec"
)

// References lists the stored templates that an object names, as a workflow in the namespace would
// find them. Some may come twice. A name that holds a tag is left out.
func References(object *unstructured.Unstructured, namespace string) []Key {
	return appendReferences(nil, object.Object["spec"], namespace)
}

func appendReferences(keys []Key, value any, namespace string) []Key {
	switch value := value.(type) {
	case []any:
		for _, item := range value {
			keys = appendReferences(keys, item, namespace)
		}
	case map[string]any:
		for field, inner := range value {
			if ref, ok := inner.(map[string]any); ok && (field == "templateRef" || field == "workflowTemplateRef") {
				keys = appendReference(keys, ref, namespace)
			}
			keys = appendReferences(keys, inner, namespace)
		}
	}
	return keys
}

func appendReference(keys []Key, ref map[string]any, namespace string) []Key {
	switch name, _ := ref["name"].(string); {
	case len(validation.IsDNS1123Subdomain(name)) > 0:
		return keys
	case ref["clusterScope"] == true:
		return append(keys, Key{Kind: spec.KindClusterWorkflowTemplate, Name: name})
	default:
		return append(keys, Key{spec.KindWorkflowTemplate, namespace, name})
	}
}
