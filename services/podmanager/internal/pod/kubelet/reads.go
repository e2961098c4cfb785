package kubelet

import (
	"cmp"
	"errors"
	"slices"

	corev1 "k8s.io/api/core/v1"
)

// Reads gives what the pod gets of each Secret and ConfigMap that it refers to, under a title such as `Secret "db"`.
// One that does not exist has no keys.
func (r Resolver) Reads() (map[string]map[string][]byte, error) {
	all, optional := reads{data: map[string]map[string][]byte{}}, new(true)
	secret := func(name string, items ...corev1.KeyToPath) {
		o, err := r.secret(name, optional)
		all.add(o, err, items)
	}
	configMap := func(name string, items ...corev1.KeyToPath) {
		o, err := r.configMap(name, optional, true)
		all.add(o, err, items)
	}
	for _, container := range slices.Concat(r.Pod.Spec.InitContainers, r.Pod.Spec.Containers) {
		for _, from := range container.EnvFrom {
			if from.SecretRef != nil {
				secret(from.SecretRef.Name)
			} else if from.ConfigMapRef != nil {
				configMap(from.ConfigMapRef.Name)
			}
		}
		for _, variable := range container.Env {
			if from := variable.ValueFrom; from != nil && from.SecretKeyRef != nil {
				secret(from.SecretKeyRef.Name, corev1.KeyToPath{Key: from.SecretKeyRef.Key})
			} else if from != nil && from.ConfigMapKeyRef != nil {
				configMap(from.ConfigMapKeyRef.Name, corev1.KeyToPath{Key: from.ConfigMapKeyRef.Key})
			}
		}
	}
	for _, volume := range r.Pod.Spec.Volumes {
		for _, source := range cmp.Or(AsProjected(volume.VolumeSource), &corev1.ProjectedVolumeSource{}).Sources {
			if source.Secret != nil {
				secret(source.Secret.Name, source.Secret.Items...)
			} else if source.ConfigMap != nil {
				configMap(source.ConfigMap.Name, source.ConfigMap.Items...)
			}
		}
	}
	return all.data, all.err
}

type reads struct {
	data map[string]map[string][]byte
	err  error
}

// add takes some of an object's keys, or all if none is listed.
func (all *reads) add(o object, err error, items []corev1.KeyToPath) {
	if all.err = errors.Join(all.err, err); all.data[o.title] == nil {
		all.data[o.title] = map[string][]byte{}
	}
	for key, value := range o.data {
		if len(items) == 0 || slices.ContainsFunc(items, func(item corev1.KeyToPath) bool { return item.Key == key }) {
			all.data[o.title][key] = []byte(value)
		}
	}
}
