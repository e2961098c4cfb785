package process

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"runtime"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/landfall-workflows/landfall/executor/startup"
)

// envPodUID marks every process of a pod.
const envPodUID = "LANDFALL_POD_UID"

// variables are environment variables by name.
type variables map[string]string

func (v variables) lookup(name string) (string, bool) {
	value, ok := v[name]
	return value, ok
}

func (v variables) list() []string {
	var list []string
	for _, name := range slices.Sorted(maps.Keys(v)) {
		if name != startup.EnvScratch { // The supervisor sets it.
			list = append(list, name+"="+v[name])
		}
	}
	return list
}

// inheritedEnv stands in for an image's variables, so that the user's programs work.
func inheritedEnv() variables {
	env := make(variables)
	for _, variable := range os.Environ() {
		name, value, _ := strings.Cut(variable, "=")
		if name != "" && !slices.Contains(startup.Variables(), name) {
			env[name] = value
		}
	}
	return env
}

func (p *planner) environment(container string, declared variables) []string {
	env := inheritedEnv()
	delete(env, "PWD")             // The command may start elsewhere.
	if runtime.GOOS == "windows" { // PATH must replace Path.
		for name := range declared {
			maps.DeleteFunc(env, func(inherited, _ string) bool { return strings.EqualFold(inherited, name) })
		}
	}
	maps.Copy(env, declared)
	maps.Copy(env, variables{
		startup.EnvCollector:   p.launch.CollectorAddress,
		startup.EnvCollectorCA: p.launch.CollectorCA,
		startup.EnvAttempt:     p.launch.AttemptID,
		startup.EnvContainer:   container,
		startup.EnvToken:       p.launch.Token,
		envPodUID:              string(p.pod.UID),
	})
	if p.launch.Shared {
		env[startup.EnvSharedPod] = "true"
	}
	return env.list()
}

// variables works out envFrom and then env, in order, as the kubelet does.
func (p *planner) variables(c *corev1.Container) (variables, error) {
	env := make(variables)
	for _, from := range c.EnvFrom {
		data, err := p.envSource(from)
		if err != nil {
			return nil, fmt.Errorf("envFrom: %w", err)
		}
		for key, value := range data {
			env[from.Prefix+key] = value
		}
	}
	for _, variable := range c.Env {
		value, found, err := p.value(variable, env)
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

func (p *planner) envSource(from corev1.EnvFromSource) (map[string]string, error) {
	var o object
	var err error
	switch {
	case from.SecretRef != nil:
		o, err = p.secret(from.SecretRef.Name, from.SecretRef.Optional)
	case from.ConfigMapRef != nil:
		o, err = p.configMap(from.ConfigMapRef.Name, from.ConfigMapRef.Optional, false)
	default:
		err = errors.New("it names no Secret or ConfigMap")
	}
	return o.data, err
}

func (p *planner) value(variable corev1.EnvVar, earlier variables) (value string, found bool, err error) {
	var o object
	var key string
	switch from := variable.ValueFrom; {
	case from == nil:
		return startup.Expand(variable.Value, earlier.lookup), true, nil
	case from.FieldRef != nil:
		value, err = field(p.pod, from.FieldRef.FieldPath)
		return value, true, err
	case from.SecretKeyRef != nil:
		key = from.SecretKeyRef.Key
		o, err = p.secret(from.SecretKeyRef.Name, from.SecretKeyRef.Optional)
	case from.ConfigMapKeyRef != nil:
		key = from.ConfigMapKeyRef.Key
		o, err = p.configMap(from.ConfigMapKeyRef.Name, from.ConfigMapKeyRef.Optional, false)
	default:
		err = needsCluster("a valueFrom other than secretKeyRef, configMapKeyRef and fieldRef")
	}
	if err != nil {
		return "", false, err
	}
	return o.get(key)
}
