package kubelet

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	corev1 "k8s.io/api/core/v1"

	"github.com/landfall-workflows/landfall/executor/startup"
)

// projectedFile is a file of a volume whose content comes from the API.
type projectedFile struct {
	path    string
	content string
	mode    *int32
}

// AsProjected returns the volume in its most general form, or nil if it is of another kind.
func AsProjected(source corev1.VolumeSource) *corev1.ProjectedVolumeSource {
	var one corev1.VolumeProjection
	var mode *int32
	switch {
	case source.Secret != nil:
		s := source.Secret
		name := corev1.LocalObjectReference{Name: s.SecretName}
		one.Secret, mode = &corev1.SecretProjection{LocalObjectReference: name, Items: s.Items, Optional: s.Optional}, s.DefaultMode
	case source.ConfigMap != nil:
		c := source.ConfigMap
		one.ConfigMap, mode = &corev1.ConfigMapProjection{LocalObjectReference: c.LocalObjectReference, Items: c.Items, Optional: c.Optional}, c.DefaultMode
	case source.DownwardAPI != nil:
		one.DownwardAPI, mode = &corev1.DownwardAPIProjection{Items: source.DownwardAPI.Items}, source.DownwardAPI.DefaultMode
	default:
		return source.Projected
	}
	return &corev1.ProjectedVolumeSource{Sources: []corev1.VolumeProjection{one}, DefaultMode: mode}
}

// Files returns a volume's files.
func (r Resolver) Files(volume *corev1.ProjectedVolumeSource) (all []startup.File, _ error) {
	for _, source := range volume.Sources {
		files, err := r.files(source)
		if err != nil {
			return nil, err
		}
		for _, file := range files {
			if !filepath.IsLocal(file.path) {
				return nil, fmt.Errorf("path %q leads out of the volume", file.path)
			}
			mode := cmp.Or(file.mode, volume.DefaultMode, new(corev1.ProjectedVolumeSourceDefaultMode))
			all = append(all, startup.File{Path: file.path, Content: file.content, Mode: fs.FileMode(*mode).Perm()})
		}
	}
	return all, nil
}

// Project writes a volume's files into a directory.
func (r Resolver) Project(volume *corev1.ProjectedVolumeSource, dir string) error {
	files, err := r.Files(volume)
	for _, file := range files {
		if err := write(file, dir); err != nil {
			return err
		}
	}
	return err
}

func (r Resolver) files(source corev1.VolumeProjection) ([]projectedFile, error) {
	var o object
	var items []corev1.KeyToPath
	var err error
	switch {
	case source.DownwardAPI != nil:
		return r.downwardFiles(source.DownwardAPI.Items)
	case source.Secret != nil:
		items = source.Secret.Items
		o, err = r.secret(source.Secret.Name, source.Secret.Optional)
	case source.ConfigMap != nil:
		items = source.ConfigMap.Items
		o, err = r.configMap(source.ConfigMap.Name, source.ConfigMap.Optional, true)
	default:
		err = r.Unsupported("projected sources other than secret, configMap and downwardAPI")
	}
	if err != nil {
		return nil, err
	}
	return o.files(items)
}

// files returns the listed keys, or all if none is listed.
func (o object) files(items []corev1.KeyToPath) ([]projectedFile, error) {
	if len(items) == 0 {
		for key := range o.data {
			items = append(items, corev1.KeyToPath{Key: key, Path: key})
		}
	}
	var files []projectedFile
	for _, item := range items {
		content, found, err := o.get(item.Key)
		if err != nil {
			return nil, err
		}
		if found {
			files = append(files, projectedFile{item.Path, content, item.Mode})
		}
	}
	return files, nil
}

func (r Resolver) downwardFiles(items []corev1.DownwardAPIVolumeFile) ([]projectedFile, error) {
	var files []projectedFile
	for _, item := range items {
		content, err := "", errors.New("it has neither a fieldRef nor a resourceFieldRef")
		if item.FieldRef != nil {
			content, err = field(r.Pod, item.FieldRef.FieldPath)
		} else if item.ResourceFieldRef != nil {
			content, err = r.resource(*item.ResourceFieldRef, "")
		}
		if err != nil {
			return nil, err
		}
		files = append(files, projectedFile{item.Path, content, item.Mode})
	}
	return files, nil
}

func write(f startup.File, dir string) error {
	path := filepath.Join(dir, f.Path)
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	if err := os.WriteFile(path, []byte(f.Content), 0o600); err != nil {
		return err
	}
	return os.Chmod(path, f.Mode)
}
