package manifest

import (
	"cmp"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/moby/moby/api/types/mount"
	corev1 "k8s.io/api/core/v1"

	"github.com/landfall-workflows/landfall/services/podmanager/internal/pod/kubelet"
)

// toolsVolume has the artifact stores' secrets, encrypted. No user's volume can have its name.
const toolsVolume = "_tools"

// Volume is a volume of the engine's.
type Volume struct {
	Name string
	// Mountpoint is where its files are on the engine's machine.
	Mountpoint string
	// Existing says that it is the user's own, and was not made for the run.
	Existing bool
}

// OwnVolume is a volume that lasts as long as its pod.
type OwnVolume struct {
	NameInPod, Name string
	// Options are those of the engine's local driver.
	Options map[string]string
}

// OwnVolumes lists the volumes to create before the pod's containers.
func (p Pod) OwnVolumes() (own []OwnVolume) {
	for _, v := range p.volumes() {
		if v.HostPath != nil || v.PersistentVolumeClaim != nil {
			continue
		}
		volume := OwnVolume{NameInPod: v.Name, Name: "landfall-" + p.UID + "-" + v.Name}
		if isInMemory(v) {
			volume.Options = map[string]string{"type": "tmpfs", "device": "tmpfs", "o": "mode=1777"}
			if size := v.EmptyDir.SizeLimit; size != nil && size.Sign() > 0 {
				volume.Options["o"] += fmt.Sprint(",size=", size.Value())
			}
		}
		own = append(own, volume)
	}
	return own
}

func (p Pod) volumes() []corev1.Volume {
	if p.Stage != nil && p.Stage.Toolbox {
		return append(slices.Clone(p.Spec().Volumes), corev1.Volume{Name: toolsVolume})
	}
	return p.Spec().Volumes
}

func (p Pod) volume(name string) (corev1.Volume, error) {
	if i := slices.IndexFunc(p.Spec().Volumes, func(v corev1.Volume) bool { return v.Name == name }); i >= 0 {
		return p.Spec().Volumes[i], nil
	}
	return corev1.Volume{}, errors.New("there is no volume by that name")
}

func isInMemory(v corev1.Volume) bool {
	return v.EmptyDir != nil && v.EmptyDir.Medium == corev1.StorageMediumMemory
}

func startsEmpty(v corev1.Volume) bool {
	return v.EmptyDir != nil || v.Ephemeral != nil || v.VolumeSource == corev1.VolumeSource{}
}

func isReadOnly(v corev1.Volume) bool {
	return kubelet.AsProjected(v.VolumeSource) != nil || v.PersistentVolumeClaim != nil && v.PersistentVolumeClaim.ReadOnly
}

func (b Builder) mounts(d *draft, c *corev1.Container, env kubelet.Env) error {
	for _, m := range c.VolumeMounts {
		if err := b.mount(d, m, env); err != nil {
			return fmt.Errorf("volume mount %q: %w", m.Name, err)
		}
	}
	return nil
}

func (b Builder) mount(d *draft, m corev1.VolumeMount, env kubelet.Env) error {
	v, err := b.volume(m.Name)
	if err != nil {
		return err
	}
	subPath, err := subPathOf(m, env)
	source, target, readOnly := b.Volumes[v.Name], path.Join("/", m.MountPath), m.ReadOnly || isReadOnly(v)
	switch {
	case err != nil:
		return err
	case target == "/" || strings.HasPrefix(target+"/", path.Dir(FilesDir)+"/"):
		return fmt.Errorf("nothing can be mounted at %s", target)
	case *cmp.Or(m.MountPropagation, new(corev1.MountPropagationNone)) != corev1.MountPropagationNone:
		return unsupported("mountPropagation")
	case v.HostPath != nil:
		d.bind(path.Join(v.HostPath.Path, subPath), target, readOnly)
	case subPath == "":
		d.mountVolume(source.Name, target, readOnly)
	case b.Node.MountsSubPaths:
		d.mountVolume(source.Name, target, readOnly).Subpath = subPath
	default:
		d.bind(path.Join(source.Mountpoint, subPath), target, readOnly)
	}
	delete(d.host.Tmpfs, target)
	return nil
}

// checkMounts knows that Podman joins a mount's fields with commas, and then takes what follows one in a path for another field.
func (b Builder) checkMounts(d *draft) error {
	for _, m := range d.host.Mounts {
		for _, name := range []string{m.Target, m.Source} {
			if b.Node.Podman && strings.ContainsAny(name, `,"`) {
				return fmt.Errorf("the path %s has a comma or a quotation mark, which Podman cannot take in a mount", name)
			}
		}
	}
	return nil
}

// subPathOf is empty for the whole volume.
func subPathOf(m corev1.VolumeMount, env kubelet.Env) (string, error) {
	subPath := cmp.Or(env.Expand(m.SubPathExpr), m.SubPath)
	if path.IsAbs(subPath) || slices.Contains(strings.Split(subPath, "/"), "..") {
		return "", fmt.Errorf("subPath %q leads out of the volume", subPath)
	}
	return strings.TrimPrefix(path.Clean("/"+subPath), "/"), nil
}

// mountVolume hides what the image has at the target, which the engine would copy into an empty volume.
func (d *draft) mountVolume(name, target string, readOnly bool) *mount.VolumeOptions {
	options := &mount.VolumeOptions{NoCopy: true}
	d.host.Mounts = append(d.host.Mounts, mount.Mount{Type: mount.TypeVolume, Source: name, Target: target, ReadOnly: readOnly, VolumeOptions: options})
	return options
}

func (d *draft) bind(source, target string, readOnly bool) {
	d.host.Mounts = append(d.host.Mounts, mount.Mount{Type: mount.TypeBind, Source: source, Target: target, ReadOnly: readOnly})
}
