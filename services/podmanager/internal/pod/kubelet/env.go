package kubelet

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/landfall-workflows/landfall/executor/startup"
)

// Env is environment variables by name.
type Env map[string]string

// Expand applies Kubernetes' $(VAR) rules.
func (e Env) Expand(text string) string {
	return startup.Expand(text, func(name string) (string, bool) {
		value, ok := e[name]
		return value, ok
	})
}

// List returns NAME=VALUE for each, sorted by name.
func (e Env) List() (list []string) {
	for _, name := range slices.Sorted(maps.Keys(e)) {
		list = append(list, name+"="+e[name])
	}
	return list
}

// Env works out envFrom and then env, in order.
func (r Resolver) Env(c *corev1.Container) (Env, error) {
	env := Env{}
	for _, from := range c.EnvFrom {
		source, err := object{}, errors.New("it names no Secret or ConfigMap")
		if ref := from.SecretRef; ref != nil {
			source, err = r.secret(ref.Name, ref.Optional)
		} else if ref := from.ConfigMapRef; ref != nil {
			source, err = r.configMap(ref.Name, ref.Optional, false)
		}
		if err != nil {
			return nil, fmt.Errorf("envFrom: %w", err)
		}
		for key, value := range source.data {
			env[from.Prefix+key] = value
		}
	}
	for _, variable := range c.Env {
		value, found, err := r.value(variable, env, c.Name)
		if err != nil {
			return nil, fmt.Errorf("env %s: %w", variable.Name, err)
		}
		if found {
			env[variable.Name] = value
		}
	}
	for name, value := range env {
		if strings.ContainsRune(value, 0) {
			return nil, fmt.Errorf("env %s holds a NUL byte, which a variable cannot carry", name)
		}
	}
	return env, nil
}

func (r Resolver) value(variable corev1.EnvVar, earlier Env, container string) (value string, found bool, err error) {
	var o object
	var key string
	switch from := variable.ValueFrom; {
	case from == nil:
		return earlier.Expand(variable.Value), true, nil
	case from.FieldRef != nil:
		value, err = field(r.Pod, from.FieldRef.FieldPath)
		return value, true, err
	case from.ResourceFieldRef != nil:
		value, err = r.resource(*from.ResourceFieldRef, container)
		return value, true, err
	case from.SecretKeyRef != nil:
		key = from.SecretKeyRef.Key
		o, err = r.secret(from.SecretKeyRef.Name, from.SecretKeyRef.Optional)
	case from.ConfigMapKeyRef != nil:
		key = from.ConfigMapKeyRef.Key
		o, err = r.configMap(from.ConfigMapKeyRef.Name, from.ConfigMapKeyRef.Optional, false)
	default:
		err = r.Unsupported("a valueFrom other than secretKeyRef, configMapKeyRef, fieldRef and resourceFieldRef")
	}
	if err != nil {
		return "", false, err
	}
	return o.get(key)
}
