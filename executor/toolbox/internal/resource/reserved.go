package resource

import (
	"encoding/json"
	"fmt"
	"os"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/yaml"

	"github.com/landfall-workflows/landfall/pkg/platform/reserved"
)

var reservedKinds = map[string]string{
	"secrets": reserved.Secret, "configmaps": reserved.ConfigMap, "persistentvolumeclaims": reserved.Claim, "serviceaccounts": reserved.ServiceAccount,
}

// readReserved finds nothing unless the step runs in Landfall's own namespace.
func readReserved() (objects reserved.Objects, err error) {
	if text := os.Getenv(reserved.Variable); text != "" {
		if err := json.Unmarshal([]byte(text), &objects); err != nil {
			return objects, fmt.Errorf("%s: %w", reserved.Variable, err)
		}
	}
	return objects, nil
}

// checkReserved refuses to touch one of Landfall's own objects, or to write one that uses them.
func (o *operation) checkReserved(k kind, namespace string, object *unstructured.Unstructured) error {
	if !o.reserved.Covers(namespace) {
		return nil
	}
	if err := o.reserved.CheckName(reservedKinds[k.GroupResource().String()], object.GetName()); err != nil {
		return err
	}
	if o.Action == "get" || o.Action == "delete" {
		return nil
	}
	if len(o.flags.arguments) == 0 {
		return o.reserved.Check(object.Object)
	}
	var patch any
	if err := yaml.Unmarshal(o.manifest, &patch); err != nil {
		return fmt.Errorf("resource.manifest: %w", err)
	}
	return o.reserved.Check(patch)
}
