package process

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/landfall-workflows/landfall/executor/startup"
)

// volume is where a volume's content is on this machine.
type volume struct {
	path     string
	readOnly bool
}

func (p *planner) makeVolumes() error {
	p.volumes = make(map[string]volume)
	for _, spec := range p.pod.Spec.Volumes {
		v, err := p.makeVolume(spec)
		if err != nil {
			return fmt.Errorf("volume %q: %w", spec.Name, err)
		}
		p.volumes[spec.Name] = v
	}
	return nil
}

func (p *planner) makeVolume(spec corev1.Volume) (volume, error) {
	if !isFileName(spec.Name) {
		return volume{}, errors.New("that is no valid name")
	}
	if spec.HostPath != nil {
		source := corev1.HostPathVolumeSource{Path: startup.LocalPath(spec.HostPath.Path), Type: spec.HostPath.Type}
		return volume{path: filepath.Clean(source.Path)}, prepareHostPath(source)
	}
	if spec.PersistentVolumeClaim != nil {
		return p.claimed(spec.PersistentVolumeClaim)
	}
	dir := p.folder.path(startup.DataDir, "volumes", spec.Name)
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return volume{}, err
	}
	if spec.EmptyDir != nil || spec.VolumeSource == (corev1.VolumeSource{}) {
		return volume{path: dir}, os.Chmod(dir, fs.ModePerm)
	}
	projected := asProjected(spec.VolumeSource)
	if projected == nil {
		return volume{}, needsCluster("volumes other than emptyDir, secret, configMap, projected, downwardAPI, hostPath and volumeClaimTemplates")
	}
	return volume{path: dir, readOnly: true}, p.project(projected, dir)
}

var hostPathKinds = map[corev1.HostPathType]fs.FileMode{
	corev1.HostPathDirectoryOrCreate: fs.ModeDir,
	corev1.HostPathDirectory:         fs.ModeDir,
	corev1.HostPathFileOrCreate:      0,
	corev1.HostPathFile:              0,
	corev1.HostPathSocket:            fs.ModeSocket,
	corev1.HostPathCharDev:           fs.ModeDevice | fs.ModeCharDevice,
	corev1.HostPathBlockDev:          fs.ModeDevice,
}

// prepareHostPath creates a missing path only if its type says so.
func prepareHostPath(source corev1.HostPathVolumeSource) error {
	if isPipe(source.Path) {
		return nil
	}
	if !filepath.IsAbs(source.Path) {
		return fmt.Errorf("hostPath %q is not an absolute path", source.Path)
	}
	kind := corev1.HostPathUnset
	if source.Type != nil {
		kind = *source.Type
	}
	info, err := os.Stat(source.Path)
	switch missing := errors.Is(err, fs.ErrNotExist); {
	case missing && kind == corev1.HostPathDirectoryOrCreate:
		return os.MkdirAll(source.Path, 0o755)
	case missing && kind == corev1.HostPathFileOrCreate:
		file, err := os.OpenFile(source.Path, os.O_RDONLY|os.O_CREATE, 0o644)
		if err != nil {
			return err
		}
		return file.Close()
	case missing:
		return fmt.Errorf("hostPath %s does not exist: create it, or set its type to DirectoryOrCreate", source.Path)
	case err != nil:
		return err
	}
	if want, checked := hostPathKinds[kind]; checked && info.Mode().Type() != want {
		return fmt.Errorf("hostPath %s is not of type %s", source.Path, kind)
	}
	return nil
}

func (p *planner) mounts(c *corev1.Container, env variables) ([]startup.Mount, error) {
	var mounts []startup.Mount
	for _, spec := range c.VolumeMounts {
		m, err := p.mount(spec, env)
		if err != nil {
			return nil, fmt.Errorf("volume mount %q: %w", spec.Name, err)
		}
		mounts = append(mounts, m)
	}
	return mounts, nil
}

func (p *planner) mount(spec corev1.VolumeMount, env variables) (startup.Mount, error) {
	v, found := p.volumes[spec.Name]
	subPath := spec.SubPath
	if spec.SubPathExpr != "" {
		subPath = startup.Expand(spec.SubPathExpr, env.lookup)
	}
	m := startup.Mount{Source: filepath.Join(v.path, subPath), Target: mountPoint(spec.MountPath), ReadOnly: spec.ReadOnly || v.readOnly}
	switch {
	case !found:
		return m, errors.New("there is no volume by that name")
	case m.Target == filepath.Dir(m.Target):
		return m, errors.New("its mountPath must be a folder under the root")
	case subPath != "" && !filepath.IsLocal(subPath):
		return m, fmt.Errorf("subPath %q leads out of the volume", subPath)
	}
	if isPipe(m.Source) {
		return m, nil
	}
	if slices.Contains(p.staged, m.Source) {
		p.awaited = append(p.awaited, m.Source)
	} else if _, err := os.Stat(m.Source); err != nil {
		return m, os.MkdirAll(m.Source, 0o755)
	}
	return m, nil
}

// mountPoint takes a relative path to start at the root, as the kubelet does.
func mountPoint(path string) string {
	if path = startup.LocalPath(path); !filepath.IsAbs(path) {
		path = startup.LocalPath("/" + path)
	}
	return filepath.Clean(path)
}

// isPipe knows Windows' named pipes, to which even a look would connect.
func isPipe(path string) bool {
	return strings.HasPrefix(strings.ToLower(path), `\\.\pipe\`)
}
