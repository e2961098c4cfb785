package process

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/landfall-workflows/landfall/executor/startup"
	executorv1 "github.com/landfall-workflows/landfall/proto/landfall/executor/v1"
	"github.com/landfall-workflows/landfall/services/podmanager/internal/pod/kubelet"
	"github.com/landfall-workflows/landfall/services/podmanager/internal/podruntime"
)

// planner turns a pod into what its supervisor needs.
type planner struct {
	kubelet.Resolver
	options Options
	launch  podruntime.Launch
	// kubeconfig is nil unless this is a resource step.
	kubeconfig []byte
	dir        directory
	volumes    map[string]volume
	// staged are the places of the input artifacts, and awaited those of them that are mounted.
	staged, awaited []string
}

// plan also writes the pod's volumes. Its errors are for the user, and final.
func (r *Runtime) plan(d directory, ref podruntime.Ref, launch podruntime.Launch, kubeconfig []byte) (startup.Plan, error) {
	pod := launch.Pod.DeepCopy()
	pod.UID, pod.Spec.NodeName, pod.Status.PodIP = types.UID(ref.UID), hostName(), podIP
	p := planner{
		Resolver: kubelet.Resolver{Objects: r.options.Objects, Pod: pod, Unsupported: needsCluster},
		options:  r.options, launch: launch, kubeconfig: kubeconfig, dir: d, volumes: map[string]volume{},
	}
	plan := startup.Plan{Dir: string(d), Executor: r.options.Command}
	for _, spec := range pod.Spec.Volumes {
		v, err := p.makeVolume(spec)
		if err != nil {
			return plan, fmt.Errorf("volume %q: %w", spec.Name, err)
		}
		p.volumes[spec.Name] = v
	}
	stage, err := p.planStage(r.commandLine(startup.StageCommand))
	if err != nil {
		return plan, err
	}
	for i, task := range launch.Tasks {
		c, err := p.container(&p.Pod.Spec.Containers[i], task)
		if err != nil {
			return plan, fmt.Errorf("container %q: %w", task.GetContainer(), err)
		}
		plan.Containers = append(plan.Containers, c)
		plan.GracePeriod = max(plan.GracePeriod, task.GetGracePeriod().AsDuration())
	}
	if plan.Init, err = p.initContainers(); err != nil {
		return plan, err
	}
	if stage != nil {
		plan.Stage, stage.Sources = stage, p.awaited
	}
	if r.options.Confinement != Unconfined {
		err = p.confine(&plan)
		return plan, err
	}
	plan.Isolate = slices.ContainsFunc(slices.Concat(plan.Init, plan.Containers), declaresPaths) && r.canIsolate()
	return plan, nil
}

func declaresPaths(c startup.Container) bool {
	return len(c.Mounts) > 0 || len(c.Outputs) > 0 || c.WorkingDir != ""
}

func (p *planner) container(spec *corev1.Container, task *executorv1.Task) (startup.Container, error) {
	c := startup.Container{Name: spec.Name, Scratch: p.dir.path(startup.DataDir, "scratch")}
	if err := checkContainer(spec); err != nil {
		return c, err
	}
	declared, err := p.Env(spec)
	if err != nil {
		return c, err
	}
	if err := os.MkdirAll(c.Scratch, 0o700); err != nil {
		return c, err
	}
	if task.GetAction() && p.kubeconfig != nil {
		if declared["KUBECONFIG"], err = p.addKubeconfig(); err != nil {
			return c, err
		}
	}
	c.Env = p.environment(spec.Name, declared)
	if c.Errand, err = p.Probes(spec); err != nil {
		return c, err
	}
	for _, volumeMount := range spec.VolumeMounts {
		m, err := p.mount(volumeMount, declared)
		if err != nil {
			return c, fmt.Errorf("volume mount %q: %w", volumeMount.Name, err)
		}
		c.Mounts = append(c.Mounts, m)
	}
	if spec.WorkingDir != "" {
		if c.WorkingDir, err = absolute(spec.WorkingDir, ""); err != nil {
			return c, err
		}
	}
	for _, output := range task.GetOutputParameters() {
		path, err := absolute(output.GetPath(), c.WorkingDir)
		if err != nil {
			return c, err
		}
		c.Outputs = append(c.Outputs, path)
	}
	err = p.addArtifactPaths(&c, task.GetArtifacts())
	return c, err
}

func checkContainer(spec *corev1.Container) error {
	switch {
	case !isFileName(spec.Name):
		return errors.New("that is no valid name")
	case len(spec.Command) == 0:
		return fmt.Errorf("it has no command, and the process runtime does not read images: "+
			"set `command`, or give %q an entry point in the `images` config", spec.Image)
	case len(spec.VolumeDevices) > 0:
		return needsCluster("volumeDevices")
	case spec.Lifecycle != nil:
		return needsCluster("lifecycle")
	}
	return nil
}

// absolute takes a relative path to start at dir, or else at the user's directory.
func absolute(path, dir string) (string, error) {
	if path = startup.LocalPath(path); !filepath.IsAbs(path) {
		path = filepath.Join(dir, path)
	}
	return filepath.Abs(path)
}

func isFileName(name string) bool {
	return filepath.IsLocal(name) && filepath.Base(name) == name && name != "."
}

func needsCluster(what string) error {
	return fmt.Errorf("the process runtime does not support %s: run this workflow on Kubernetes", what)
}

func (p *planner) initContainers() ([]startup.Container, error) {
	var all []startup.Container
	for _, spec := range p.Pod.Spec.InitContainers {
		c, err := p.container(&spec, nil)
		if spec.RestartPolicy != nil && *spec.RestartPolicy == corev1.ContainerRestartPolicyAlways {
			err = needsCluster("restartPolicy: Always (`sidecars` work here)")
		}
		if err != nil {
			return nil, fmt.Errorf("init container %q: %w", spec.Name, err)
		}
		c.Errand = &startup.LocalTask{Command: spec.Command, Args: spec.Args}
		all = append(all, c)
	}
	return all, nil
}
