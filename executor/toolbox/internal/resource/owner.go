package resource

import (
	"errors"
	"fmt"
	"os"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

	"github.com/landfall-workflows/landfall/executor/startup"
)

// setOwner ties an object to the ConfigMap that stands for its workflow in the cluster.
func setOwner(object *unstructured.Unstructured, k kind, namespace string) error {
	owner, ok := startup.ParseOwner(os.Getenv(startup.EnvOwner))
	switch {
	case !ok:
		return errors.New("setOwnerReference needs the workflow itself to run on Kubernetes")
	case !k.namespaced || namespace != owner.Namespace:
		// Kubernetes would delete the object at once, or never.
		return fmt.Errorf("setOwnerReference is only for objects in the workflow's namespace, %q", owner.Namespace)
	}
	reference := metav1.OwnerReference{APIVersion: "v1", Kind: "ConfigMap", Name: owner.Name, UID: types.UID(owner.UID)}
	object.SetOwnerReferences(append(object.GetOwnerReferences(), reference))
	return nil
}
