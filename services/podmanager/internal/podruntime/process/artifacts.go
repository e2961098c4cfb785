package process

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/landfall-workflows/landfall/executor/startup"
	executorv1 "github.com/landfall-workflows/landfall/proto/landfall/executor/v1"
	"github.com/landfall-workflows/landfall/services/podmanager/internal/pod/kubelet"
	"github.com/landfall-workflows/landfall/services/podmanager/internal/podruntime"
)

// planStage gives the init container's paths as they are on this machine.
func (p *planner) planStage(command []string) (*startup.Stage, error) {
	stage := p.launch.Stage
	if stage == nil {
		return nil, nil
	}
	containers := p.Pod.Spec.Containers
	env, err := p.Env(&containers[slices.IndexFunc(containers, func(c corev1.Container) bool { return c.Name == stage.Container })])
	if err != nil {
		return nil, err
	}
	var tools, secrets string
	if stage.Toolbox {
		tools = p.dir.path(startup.DataDir, "scratch", startup.ToolsDirName)
	}
	if stage.Secrets != "" {
		if secrets, err = p.locate(stage.Secrets, env); err != nil {
			return nil, err
		}
	}
	for _, target := range stage.Targets {
		if target, err = p.locate(target, env); err != nil {
			return nil, err
		}
		p.staged = append(p.staged, target)
	}
	return &startup.Stage{Command: slices.Concat(command, []string{tools, secrets}, p.staged), Env: p.environment(stage.Container, nil)}, nil
}

func (p *planner) locate(path string, env kubelet.Env) (string, error) {
	for _, spec := range p.launch.Stage.Mounts {
		below, inside := strings.CutPrefix(path+"/", spec.MountPath+"/")
		if !inside {
			continue
		}
		m, err := p.mount(spec, env)
		if err != nil {
			return "", fmt.Errorf("volume mount %q: %w", spec.Name, err)
		}
		path = filepath.Join(m.Source, below)
		if p.isHostPath(spec.Name) && holdsAnything(path) {
			return "", fmt.Errorf("an input artifact would overwrite %s: move that away, or give the artifact another path", path)
		}
		return path, nil
	}
	return "", fmt.Errorf("no volume holds %s", path)
}

func (p *planner) isHostPath(name string) bool {
	return slices.ContainsFunc(p.Pod.Spec.Volumes, func(v corev1.Volume) bool { return v.Name == name && v.HostPath != nil })
}

func holdsAnything(path string) bool {
	info, err := os.Lstat(path)
	entries, _ := os.ReadDir(path)
	return err == nil && (!info.IsDir() || len(entries) > 0)
}

// addArtifactPaths makes private the paths at which the executor or the command puts artifacts.
func (p *planner) addArtifactPaths(c *startup.Container, work *executorv1.Artifacts) error {
	for i, artifact := range slices.Concat(work.GetOutputs(), work.GetInputs()) {
		if artifact.GetStaged() {
			continue
		}
		path, err := absolute(artifact.GetPath(), c.WorkingDir)
		if err != nil {
			return err
		}
		info, err := os.Stat(path)
		isOutput := i < len(work.GetOutputs())
		switch {
		case !isOutput || err != nil || slices.ContainsFunc(c.Mounts, func(m startup.Mount) bool { return m.Target == path }):
			c.Outputs = append(c.Outputs, path)
		case info.Mode()&fs.ModeSticky != 0:
			// An image has a directory such as /tmp too, but an empty one.
			empty, err := os.MkdirTemp(p.dir.path(startup.DataDir), "empty-")
			if err != nil {
				return err
			}
			c.Mounts = append(c.Mounts, startup.Mount{Source: empty, Target: path})
		case !mustStayVisible(path):
			c.Outputs = append(c.Outputs, path)
		}
	}
	return nil
}

var _ podruntime.Host = (*Runtime)(nil)

// Exposes implements podruntime.Host.
func (r *Runtime) Exposes(path, workingDir string) bool {
	path, err := absolute(path, workingDir)
	return err != nil || mustStayVisible(path) || r.options.Confinement == Landlock
}

// mustStayVisible reports whether a path is a system directory, or holds the user's.
func mustStayVisible(path string) bool {
	const separator = string(filepath.Separator)
	here, _ := os.Getwd() // If the user's directory is gone, no path holds it.
	return isSystemDir(path) || strings.HasPrefix(here+separator, path+separator)
}

// isSystemDir knows those that the command cannot run without. They stand in for the image's.
func isSystemDir(path string) bool {
	return slices.Contains([]string{"/", "/bin", "/etc", "/lib", "/lib64", "/sbin", "/usr"}, path)
}
