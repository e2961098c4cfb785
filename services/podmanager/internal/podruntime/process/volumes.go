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
	"github.com/landfall-workflows/landfall/services/podmanager/internal/pod/kubelet"
)

// volume is where a volume's content is on this machine.
type volume struct {
	path     string
	readOnly bool
}

func (p *planner) makeVolume(spec corev1.Volume) (volume, error) {
	if !isFileName(spec.Name) {
		return volume{}, errors.New("that is no valid name")
	}
	if spec.HostPath != nil {
		source := corev1.HostPathVolumeSource{Path: startup.LocalPath(spec.HostPath.Path), Type: spec.HostPath.Type}
		if err := p.options.Grants.Allowed.HostPath(source.Path); err != nil && p.options.Confinement != Unconfined {
			return volume{}, err
		}
		if isPipe(source.Path) {
			return volume{path: filepath.Clean(source.Path)}, nil
		}
		return volume{path: filepath.Clean(source.Path)}, kubelet.PrepareHostPath(source)
	}
	if spec.PersistentVolumeClaim != nil {
		return p.claimed(spec.PersistentVolumeClaim)
	}
	dir := p.dir.path(startup.DataDir, "volumes", spec.Name)
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return volume{}, err
	}
	if spec.EmptyDir != nil || spec.VolumeSource == (corev1.VolumeSource{}) {
		return volume{path: dir}, os.Chmod(dir, fs.ModePerm)
	}
	projected := kubelet.AsProjected(spec.VolumeSource)
	if projected == nil {
		return volume{}, needsCluster("volumes other than emptyDir, secret, configMap, projected, downwardAPI, hostPath and volumeClaimTemplates")
	}
	return volume{path: dir, readOnly: true}, p.Project(projected, dir)
}

func (p *planner) mount(spec corev1.VolumeMount, env kubelet.Env) (startup.Mount, error) {
	v, found := p.volumes[spec.Name]
	subPath := spec.SubPath
	if spec.SubPathExpr != "" {
		subPath = env.Expand(spec.SubPathExpr)
	}
	m := startup.Mount{Source: filepath.Join(v.path, subPath), Target: mountPoint(spec.MountPath), ReadOnly: spec.ReadOnly || v.readOnly}
	switch {
	case !found:
		return m, errors.New("there is no volume by that name")
	case m.Target == filepath.Dir(m.Target):
		return m, errors.New("its mountPath must be a directory under the root")
	case subPath != "" && !filepath.IsLocal(subPath):
		return m, fmt.Errorf("subPath %q leads out of the volume", subPath)
	}
	if p.options.Confinement != Unconfined && leadsOut(v.path, subPath) {
		return m, fmt.Errorf("subPath %q leads out of the volume through a link", subPath)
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

// leadsOut reports whether a path in a volume passes through a link to somewhere else.
func leadsOut(volume, subPath string) bool {
	root, err := os.OpenRoot(volume)
	if err != nil {
		return false // It is a file.
	}
	defer root.Close()
	_, err = root.Stat(filepath.Clean(subPath))
	return err != nil && !errors.Is(err, fs.ErrNotExist)
}

// mountPoint takes a relative path to start at the root, as the kubelet does.
func mountPoint(path string) string {
	if path = startup.LocalPath(path); !filepath.IsAbs(path) {
		path = startup.LocalPath("/" + path)
	}
	return filepath.Clean(path)
}

// isPipe knows Windows' named pipes, to which even os.Stat would connect.
func isPipe(path string) bool {
	return strings.HasPrefix(strings.ToLower(path), `\\.\pipe\`)
}
