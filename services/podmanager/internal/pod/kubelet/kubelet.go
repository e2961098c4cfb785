// Package kubelet does for a runtime outside Kubernetes what the kubelet does before it starts a
// container: it works out variables and probes, and prepares volumes.
package kubelet

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
)

// ErrNotFound says that a pod needs a Secret, a ConfigMap or a key that was not given.
var ErrNotFound = errors.New("not found")

// Resolver follows one pod's references. Its errors are for the user.
type Resolver struct {
	Objects
	// Pod has its UID, its node's name and its IP, which is also the node's.
	Pod *corev1.Pod
	// Capacity stands in for the limits that a container lacks. It is nil for a runtime that sets no limits.
	Capacity corev1.ResourceList
	// Unsupported makes the error for a feature that needs Kubernetes.
	Unsupported func(feature string) error
}

// object is the content of a Secret or ConfigMap, as one reference sees it.
type object struct {
	title    string
	data     map[string]string
	optional bool
}

func (o object) get(key string) (value string, found bool, err error) {
	value, found = o.data[key]
	if !found && !o.optional {
		err = fmt.Errorf("key %q %w in %s", key, ErrNotFound, o.title)
	}
	return value, found, err
}

func (r Resolver) secret(name string, optional *bool) (object, error) {
	var data map[string]string
	switch found, err := r.Secret(r.Pod.Namespace, name); {
	case err != nil:
		return object{}, err
	case found != nil:
		data = content(found.Data, found.StringData)
	}
	return r.object("Secret", name, optional, data)
}

// configMap leaves out binaryData unless it is for files.
func (r Resolver) configMap(name string, optional *bool, forFiles bool) (object, error) {
	var data map[string]string
	switch found, err := r.ConfigMap(r.Pod.Namespace, name); {
	case err != nil:
		return object{}, err
	case found != nil && forFiles:
		data = content(found.BinaryData, found.Data)
	case found != nil:
		data = content(nil, found.Data)
	}
	return r.object("ConfigMap", name, optional, data)
}

// object takes nil data for one that does not exist.
func (r Resolver) object(kind, name string, optional *bool, data map[string]string) (object, error) {
	o := object{fmt.Sprintf("%s %q", kind, name), data, optional != nil && *optional}
	if data == nil && !o.optional {
		return o, fmt.Errorf("%s %w in namespace %q: %s", o.title, ErrNotFound, r.Pod.Namespace, r.HowToAdd())
	}
	return o, nil
}

func content(binary map[string][]byte, text map[string]string) map[string]string {
	data := map[string]string{}
	for key, value := range binary {
		data[key] = string(value)
	}
	maps.Copy(data, text)
	return data
}

// field answers a fieldRef of the downward API.
func field(pod *corev1.Pod, path string) (string, error) {
	switch path {
	case "metadata.name":
		return pod.Name, nil
	case "metadata.namespace":
		return pod.Namespace, nil
	case "metadata.uid":
		return string(pod.UID), nil
	case "metadata.labels":
		return formatMap(pod.Labels), nil
	case "metadata.annotations":
		return formatMap(pod.Annotations), nil
	case "spec.nodeName":
		return pod.Spec.NodeName, nil
	case "spec.serviceAccountName":
		return cmp.Or(pod.Spec.ServiceAccountName, "default"), nil
	case "status.podIP", "status.podIPs", "status.hostIP", "status.hostIPs":
		return pod.Status.PodIP, nil
	}
	name, subscript, _ := strings.Cut(path, "['")
	switch key, closed := strings.CutSuffix(subscript, "']"); {
	case closed && name == "metadata.labels":
		return pod.Labels[key], nil
	case closed && name == "metadata.annotations":
		return pod.Annotations[key], nil
	}
	return "", fmt.Errorf("fieldPath %q is not one that a pod can read", path)
}

func formatMap(values map[string]string) string {
	var lines []string
	for _, key := range slices.Sorted(maps.Keys(values)) {
		lines = append(lines, fmt.Sprintf("%s=%q", key, values[key]))
	}
	return strings.Join(lines, "\n")
}
