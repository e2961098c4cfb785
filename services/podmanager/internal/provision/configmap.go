package provision

import (
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/validation"

	podmanagerv1 "github.com/landfall-workflows/landfall/proto/landfall/podmanager/v1"
	"github.com/landfall-workflows/landfall/services/podmanager/internal/podruntime"
)

// LookUp answers a question about a ConfigMap, which read returns, or nil if it does not exist.
func LookUp(namespace string, lookup *podmanagerv1.ConfigMapKey, howToAdd string, read func(name string) (*corev1.ConfigMap, error)) *podmanagerv1.Answer {
	name := lookup.GetName()
	selector, err := labels.Parse(lookup.GetSelector())
	if err != nil {
		return failure(&podruntime.Refusal{Message: fmt.Sprintf("the selector for ConfigMap %q is malformed: %v", name, err)})
	}
	if len(validation.IsDNS1123Subdomain(name)) > 0 {
		return absent("%q is no valid name for a ConfigMap", name)
	}
	configMap, err := read(name)
	switch {
	case err != nil:
		return failure(err)
	case configMap == nil && howToAdd != "":
		return absent("ConfigMap %q does not exist in namespace %q: %s", name, namespace, howToAdd)
	case configMap == nil:
		return absent("ConfigMap %q does not exist in namespace %q", name, namespace)
	case !selector.Matches(labels.Set(configMap.Labels)):
		return absent("ConfigMap %q may not be read here, as it lacks the label %s", name, selector)
	}
	return valueIn(configMap, lookup)
}

func valueIn(configMap *corev1.ConfigMap, lookup *podmanagerv1.ConfigMapKey) *podmanagerv1.Answer {
	key := lookup.GetKey()
	if annotation := lookup.GetKeyAnnotation(); key == "" && annotation != "" {
		if key = configMap.Annotations[annotation]; key == "" {
			return absent("ConfigMap %q has no annotation %s to name its default key", configMap.Name, annotation)
		}
	}
	text, found := configMap.Data[key]
	if !found {
		return absent("ConfigMap %q has no key %q", configMap.Name, key)
	}
	return value(strings.ToValidUTF8(text, "\uFFFD"))
}

func absent(format string, args ...any) *podmanagerv1.Answer {
	return &podmanagerv1.Answer{Kind: &podmanagerv1.Answer_Absent{Absent: fmt.Sprintf(format, args...)}}
}
