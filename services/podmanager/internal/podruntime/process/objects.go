package process

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

var errNotGiven = errors.New("not found")

// object is the content of a Secret or ConfigMap, as one reference sees it.
type object struct {
	title    string
	data     map[string]string
	optional bool
}

func newObject(kind, name string, optional *bool) object {
	return object{title: fmt.Sprintf("%s %q", kind, name), data: make(map[string]string), optional: optional != nil && *optional}
}

func (o object) get(key string) (value string, found bool, err error) {
	value, found = o.data[key]
	if !found && !o.optional {
		err = fmt.Errorf("key %q %w in %s", key, errNotGiven, o.title)
	}
	return value, found, err
}

func (o object) addBytes(data map[string][]byte) {
	for key, value := range data {
		o.data[key] = string(value)
	}
}

// secret takes the last of several by one name, as applying them in order would.
func (p *planner) secret(name string, optional *bool) (object, error) {
	o := newObject("Secret", name, optional)
	for _, secret := range slices.Backward(p.options.Secrets) {
		if p.refersTo(name, secret.ObjectMeta) {
			o.addBytes(secret.Data)
			maps.Copy(o.data, secret.StringData)
			return o, nil
		}
	}
	return o, p.missing(o)
}

// configMap leaves out binaryData unless it is for files.
func (p *planner) configMap(name string, optional *bool, forFiles bool) (object, error) {
	o := newObject("ConfigMap", name, optional)
	for _, configMap := range slices.Backward(p.options.ConfigMaps) {
		if p.refersTo(name, configMap.ObjectMeta) {
			if forFiles {
				o.addBytes(configMap.BinaryData)
			}
			maps.Copy(o.data, configMap.Data)
			return o, nil
		}
	}
	return o, p.missing(o)
}

func (p *planner) refersTo(name string, meta metav1.ObjectMeta) bool {
	return meta.Name == name && (meta.Namespace == "" || meta.Namespace == p.pod.Namespace)
}

func (p *planner) missing(o object) error {
	if o.optional {
		return nil
	}
	return fmt.Errorf("%s %w in namespace %q: pass its manifest to `landfall run` with the workflow", o.title, errNotGiven, p.pod.Namespace)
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
		return hostName(), nil
	case "spec.serviceAccountName":
		return cmp.Or(pod.Spec.ServiceAccountName, "default"), nil
	case "status.podIP", "status.podIPs", "status.hostIP", "status.hostIPs":
		return podIP, nil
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
