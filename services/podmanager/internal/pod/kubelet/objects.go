package kubelet

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Objects stand in for the API server. Secret and ConfigMap return nil if there is none by that name.
type Objects interface {
	Secret(namespace, name string) (*corev1.Secret, error)
	ConfigMap(namespace, name string) (*corev1.ConfigMap, error)
	// HowToAdd tells the user what to do about one that is missing.
	HowToAdd() string
}

// Given are the Objects that came with a workflow. Each serves the pods of its namespace, or all pods if it
// names none. Of several by one name the last counts, as if they had been applied in order.
type Given struct {
	Secrets    []corev1.Secret
	ConfigMaps []corev1.ConfigMap
}

// Secret implements Objects.
func (g Given) Secret(namespace, name string) (*corev1.Secret, error) {
	return last(g.Secrets, namespace, name), nil
}

// ConfigMap implements Objects.
func (g Given) ConfigMap(namespace, name string) (*corev1.ConfigMap, error) {
	return last(g.ConfigMaps, namespace, name), nil
}

// HowToAdd implements Objects.
func (Given) HowToAdd() string {
	return `give its manifest with the workflow's: on the command line, or under a test's "files:"`
}

func last[T any, P interface {
	*T
	metav1.Object
}](objects []T, namespace, name string) P {
	for i := range slices.Backward(objects) {
		if o := P(&objects[i]); o.GetName() == name && (o.GetNamespace() == "" || o.GetNamespace() == namespace) {
			return o
		}
	}
	return nil
}
