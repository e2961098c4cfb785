package staging

import (
	"fmt"
	"path"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/landfall-workflows/landfall/executor/startup"
	executorv1 "github.com/landfall-workflows/landfall/proto/landfall/executor/v1"
)

const (
	// inputsVolume holds the inputs that are in none of the user's volumes.
	inputsVolume = "landfall-inputs"
	// stageDir is where the init container mounts what it needs.
	stageDir = startup.SharedDir + "-stage"
)

// place is a path within a volume.
type place struct {
	volume, subPath, subPathExpr string
	// below is the rest of the path, after the mount's.
	below string
}

func (in place) mount() corev1.VolumeMount {
	return corev1.VolumeMount{Name: in.volume, SubPath: in.subPath, SubPathExpr: in.subPathExpr}
}

func (p *plan) placeInputs() error {
	// Inputs are looked for in the user's mounts only, not in those of other inputs.
	declared := make([][]corev1.VolumeMount, len(p.mains))
	for i, m := range p.mains {
		declared[i] = slices.Clone(m.VolumeMounts)
	}
	for n, input := range p.mains[0].task.GetArtifacts().GetInputs() {
		if err := p.checkPath(input); err != nil {
			return err
		}
		home, found := p.find(input.GetPath(), declared[0])
		if !found && p.windows {
			continue
		} else if !found {
			home = place{volume: inputsVolume, below: strconv.Itoa(n)}
		}
		p.stage.Targets = append(p.stage.Targets, path.Join(p.mountForStage(home.mount()), home.below))
		for i, m := range p.mains {
			own, _ := p.find(input.GetPath(), declared[i])
			m.task.Artifacts.Inputs[n].Staged = own == home || !p.windows
			if own != home && !p.windows {
				m.VolumeMounts = append(m.VolumeMounts, home.mountedAt(p.normal(input.GetPath())))
			}
		}
	}
	if slices.ContainsFunc(p.stage.Mounts, func(m corev1.VolumeMount) bool { return m.Name == inputsVolume }) {
		return p.addVolume(inputsVolume, corev1.VolumeSource{EmptyDir: &corev1.EmptyDirVolumeSource{}})
	}
	return nil
}

func (p *plan) checkPath(input *executorv1.Transfer) error {
	if p.normal(input.GetPath()) == p.normal("/") {
		return fmt.Errorf("input artifact %q: its path must be below the root", input.GetArtifact().GetName())
	}
	return nil
}

// mirrorInputs gives the named containers the mounts of the inputs, but for a path at which they have their own.
func (p *plan) mirrorInputs(names []string) {
	inputs := slices.DeleteFunc(slices.Clone(p.mains[0].VolumeMounts), func(m corev1.VolumeMount) bool { return m.Name != inputsVolume })
	for _, containers := range [][]corev1.Container{p.pod.InitContainers, p.pod.Containers} {
		for i, c := range containers {
			for _, input := range inputs {
				taken := slices.ContainsFunc(c.VolumeMounts, func(m corev1.VolumeMount) bool { return p.normal(m.MountPath) == input.MountPath })
				if slices.Contains(names, c.Name) && !taken {
					containers[i].VolumeMounts = append(containers[i].VolumeMounts, input)
				}
			}
		}
	}
}

// normal spells a path so that it can be compared. Like a mount's, a relative one starts at the root.
func (p *plan) normal(name string) string {
	if !p.windows {
		return path.Clean("/" + name)
	}
	if name = strings.ReplaceAll(name, `\`, "/"); len(name) < 2 || name[1] != ':' {
		name = "C:/" + name
	}
	return path.Clean(name)
}

// find returns the place in the innermost of the mounts that hold a path.
func (p *plan) find(name string, mounts []corev1.VolumeMount) (in place, found bool) {
	name, longest := p.normal(name)+"/", 0
	for _, m := range mounts {
		dir := p.normal(m.MountPath) + "/"
		if len(dir) > len(name) || len(dir) <= longest {
			continue
		}
		if start := name[:len(dir)]; start == dir || p.windows && strings.EqualFold(start, dir) {
			longest = len(dir)
			in = place{m.Name, m.SubPath, m.SubPathExpr, strings.TrimSuffix(name[longest:], "/")}
		}
	}
	return in, longest > 0
}

func (in place) mountedAt(target string) corev1.VolumeMount {
	m := in.mount()
	m.MountPath = target
	if m.SubPathExpr != "" {
		m.SubPathExpr = path.Join(m.SubPathExpr, in.below)
	} else {
		m.SubPath = path.Join(m.SubPath, in.below)
	}
	return m
}

// mountForStage returns where the init container finds a volume.
func (p *plan) mountForStage(m corev1.VolumeMount) string {
	for _, other := range p.stage.Mounts {
		if other.Name == m.Name && other.SubPath == m.SubPath && other.SubPathExpr == m.SubPathExpr {
			return other.MountPath
		}
	}
	m.MountPath = path.Join(stageDir, strconv.Itoa(len(p.stage.Mounts)))
	p.stage.Mounts = append(p.stage.Mounts, m)
	return m.MountPath
}
