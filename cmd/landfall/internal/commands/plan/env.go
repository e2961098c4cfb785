package plan

import (
	"cmp"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"github.com/landfall-workflows/landfall/cmd/landfall/internal/manifest"
	"github.com/landfall-workflows/landfall/pkg/language/expression"
)

// source names a Secret or a ConfigMap.
type source struct{ kind, name string }

// given has the values of the Secrets and ConfigMaps that are among the files. A Secret's are unknown.
type given map[source]map[string]string

func givenIn(bundle *manifest.Bundle) given {
	g, namespace := given{}, bundle.Workflow.Workflow.Namespace
	for _, configMap := range bundle.ConfigMaps {
		if cmp.Or(configMap.Namespace, namespace) == namespace {
			g[source{"ConfigMap", configMap.Name}] = configMap.Data
		}
	}
	for _, secret := range bundle.Secrets {
		if cmp.Or(secret.Namespace, namespace) == namespace {
			from, values := source{"Secret", secret.Name}, map[string]string{}
			for key := range secret.Data {
				values[key] = from.unknown(key)
			}
			for key := range secret.StringData {
				values[key] = from.unknown(key)
			}
			g[from] = values
		}
	}
	return g
}

func (s source) unknown(key string) string {
	return expression.Unknown(key + " in " + s.kind + " " + s.name)
}

// valueOf reports whether the variable is set, which one with an optional key may not be.
func (g given) valueOf(variable corev1.EnvVar) (value string, set bool, _ error) {
	switch from := variable.ValueFrom; {
	case from == nil:
		return variable.Value, true, nil
	case from.SecretKeyRef != nil:
		return g.lookUp(source{"Secret", from.SecretKeyRef.Name}, from.SecretKeyRef.Key, from.SecretKeyRef.Optional)
	case from.ConfigMapKeyRef != nil:
		return g.lookUp(source{"ConfigMap", from.ConfigMapKeyRef.Name}, from.ConfigMapKeyRef.Key, from.ConfigMapKeyRef.Optional)
	case from.FieldRef != nil:
		return expression.Unknown(from.FieldRef.FieldPath), true, nil
	default:
		return expression.Unknown("valueFrom"), true, nil
	}
}

func (g given) lookUp(from source, key string, optional *bool) (value string, set bool, _ error) {
	values, known := g[from]
	if !known || expression.HasUnknown(key) {
		return from.unknown(key), true, nil
	}
	if value, set = values[key]; !set && !ptr.Deref(optional, false) {
		return "", false, fmt.Errorf("key %q not found in %s %q", key, from.kind, from.name)
	}
	return value, set, nil
}
