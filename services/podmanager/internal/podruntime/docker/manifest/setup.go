package manifest

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/landfall-workflows/landfall/executor/startup"
	"github.com/landfall-workflows/landfall/services/podmanager/internal/pod/kubelet"
	"github.com/landfall-workflows/landfall/services/podmanager/internal/pod/podspec"
)

// setUp describes a setup container. The first fills the volumes, and each makes the subPaths of what follows it.
func (b Builder) setUp(d *draft, c Container) error {
	d.Cmd, d.User, d.setup.FSGroup = []string{startup.SetUpCommand}, "0:0", -1
	isFirst := c.Name == podspec.InitContainer
	if group := b.podSecurity().FSGroup; group != nil && isFirst {
		d.setup.FSGroup = int(*group)
	}
	subPaths, err := b.subPathsAfter(c)
	if err != nil {
		return err
	}
	for _, v := range b.volumes() {
		volume := startup.Volume{Name: v.Name, Path: path.Join(volumesDir, v.Name), SubPaths: subPaths[v.Name]}
		switch {
		case len(volume.SubPaths) == 0 && (!isFirst || v.HostPath != nil && !b.isStagedInto(v)):
			continue
		case v.HostPath != nil:
			d.bind(v.HostPath.Path, volume.Path, false)
		default:
			d.mountVolume(b.Volumes[v.Name].Name, volume.Path, false)
		}
		if isFirst && v.HostPath == nil {
			if err := b.fill(&volume, v); err != nil {
				return fmt.Errorf("volume %q: %w", v.Name, err)
			}
		}
		d.setup.Volumes = append(d.setup.Volumes, volume)
	}
	if isFirst && b.Stage != nil {
		return b.stage(d)
	}
	return nil
}

func (b Builder) isStagedInto(v corev1.Volume) bool {
	return b.Stage != nil && slices.ContainsFunc(b.Stage.Mounts, func(m corev1.VolumeMount) bool { return m.Name == v.Name })
}

func (b Builder) fill(volume *startup.Volume, v corev1.Volume) (err error) {
	volume.Managed = true
	switch projected := kubelet.AsProjected(v.VolumeSource); {
	case startsEmpty(v):
		volume.Open = !isInMemory(v)
	case v.PersistentVolumeClaim != nil:
		volume.Open, volume.Managed = !b.Volumes[v.Name].Existing, !isReadOnly(v)
	case projected != nil:
		volume.Files, err = b.resolver().Files(projected)
		volume.SubPaths = append(volume.SubPaths, b.mountPointsIn(v.Name)...)
	default:
		err = unsupported("volumes other than emptyDir, secret, configMap, projected, downwardAPI, hostPath, ephemeral and persistentVolumeClaim")
	}
	return err
}

// mountPointsIn lists where other mounts are inside those of a volume. The engine could not make them once that is read-only.
func (b Builder) mountPointsIn(volume string) (points []string) {
	for _, c := range b.Containers() {
		for _, outer := range c.VolumeMounts {
			for _, inner := range c.VolumeMounts {
				below, nested := strings.CutPrefix(path.Join("/", inner.MountPath), path.Join("/", outer.MountPath)+"/")
				if nested && outer.Name == volume && outer.SubPathExpr == "" {
					points = append(points, path.Join(outer.SubPath, below))
				}
			}
		}
	}
	return points
}

// subPathsAfter gives, by volume, those of the containers that start next after a setup container.
func (b Builder) subPathsAfter(setup Container) (map[string][]string, error) {
	all, subPaths := b.Containers(), map[string][]string{}
	for _, c := range all[slices.IndexFunc(all, func(c Container) bool { return c.Name == setup.Name })+1:] {
		env, err := b.resolver().Env(c.Container)
		if err != nil {
			return nil, fmt.Errorf("container %q: %w", c.Name, err)
		}
		for _, m := range c.VolumeMounts {
			if subPath, _ := subPathOf(m, env); subPath != "" { // The container's own Build reports an error.
				subPaths[m.Name] = append(subPaths[m.Name], subPath)
			}
		}
		if c.Role != Declared {
			break
		}
	}
	return subPaths, nil
}

// stage has the setup container fetch the inputs. As on Kubernetes, they are root's unless the pod names a user.
func (b Builder) stage(d *draft) error {
	main := b.MainIn(b.Spec())
	env, err := b.resolver().Env(main)
	if err != nil {
		return fmt.Errorf("container %q: %w", main.Name, err)
	}
	var tools string
	if b.Stage.Toolbox {
		tools = toolsDir
		d.mountVolume(b.Volumes[toolsVolume].Name, toolsDir, false)
	}
	d.setup.Stage = append(slices.Clone(b.Executor.Command), startup.StageCommand, tools)
	for _, place := range append([]string{b.Stage.Secrets}, b.Stage.Targets...) {
		d.setup.Stage = append(d.setup.Stage, b.locate(place, env))
	}
	user, group := b.idsOf(main)
	if b.ActionIn(b.Spec()) != nil {
		user = cmp.Or(user, new(int64(toolboxUID)))
	}
	d.setup.User, d.setup.Groups = uint32(*cmp.Or(user, new(int64))), []uint32{uint32(*cmp.Or(group, new(int64)))}
	for _, group := range b.moreGroups() {
		d.setup.Groups = append(d.setup.Groups, uint32(group))
	}
	scratch := path.Join(FilesDir, scratchName)
	d.env["SSL_CERT_FILE"], d.env["HOME"], d.env["TMPDIR"] = b.Executor.CABundle, scratch, scratch
	if d.setup.Env = kubelet.Env(b.Grants.Env).List(); len(b.Init.Env)+len(b.Init.EnvFrom) > 0 {
		env, err = b.resolver().Env(&b.Init)
		d.setup.Env = append(d.setup.Env, withoutExecutors(env).List()...)
	}
	b.callCollector(d, b.Stage.Container)
	return err
}

// locate gives the setup container's path for one of staging's, which counts on mounts with a subPath.
func (b Builder) locate(place string, env kubelet.Env) string {
	for _, m := range b.Stage.Mounts {
		if below, inside := strings.CutPrefix(place+"/", m.MountPath+"/"); inside {
			subPath, _ := subPathOf(m, env) // The main container has the same mount, and its Build reports an error.
			return path.Join(volumesDir, m.Name, subPath, below)
		}
	}
	return place
}
