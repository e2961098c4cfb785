// Package debugging turns a step that ran, here or elsewhere, into a launch that opens a shell on this
// machine. The launch then takes the way of any other, through the pod-manager and its runtime.
//
// What the step had and this machine lacks is left out and named, so that the shell still opens. The package
// does no I/O but through [kubelet.Objects].
package debugging

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/landfall-workflows/landfall/executor/startup"
	"github.com/landfall-workflows/landfall/pkg/spec"
	executorv1 "github.com/landfall-workflows/landfall/proto/landfall/executor/v1"
	podmanagerv1 "github.com/landfall-workflows/landfall/proto/landfall/podmanager/v1"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
	"github.com/landfall-workflows/landfall/services/podmanager/internal/pod/kubelet"
	"github.com/landfall-workflows/landfall/services/podmanager/internal/pod/placement"
	"github.com/landfall-workflows/landfall/services/podmanager/internal/pod/podspec"
)

// shellName names the init container that brings a shell, and its volume.
const shellName = "landfall-shell"

// Request says which shell to open.
type Request struct {
	Step *landfallv1.Step
	// Container is any of the pod's. Empty means "main", or else the last main container.
	Container string
	// RanHere says that the step was written for this machine. TrustsHost leaves it to the runtime whether a
	// step from elsewhere may have this machine's paths and privileges.
	RanHere, TrustsHost bool
	// HasContainers says that the runtime has images and limits.
	HasContainers bool
	// ShellFrom is an image with a static busybox, or empty.
	ShellFrom string
	// Supplied names the input artifacts that the caller has other files for.
	Supplied []string
}

// Plan is a launch that is being fitted to this machine.
type Plan struct {
	// Container is the one with the shell.
	Container, Image string
	// Inputs are the artifacts to put in place. The caller fills the store for those in Landfall's own.
	Inputs []spec.Artifact
	// Given are the Secrets and ConfigMaps that the pod refers to, and that could be had.
	kubelet.Given
	// Missing says what is not in place, and LacksObjects that some of that is for want of those.
	Missing      []string
	LacksObjects bool

	step  *landfallv1.Step
	pod   *corev1.Pod
	tasks []*executorv1.Task
}

// New plans a shell. Its errors are for the user.
func New(request Request, defaults podspec.Defaults, objects kubelet.Objects) (*Plan, error) {
	p := &Plan{step: request.Step}
	for _, main := range p.step.GetMainContainers() {
		p.tasks = append(p.tasks, &executorv1.Task{Container: main.GetName(), Role: executorv1.Role_ROLE_MAIN, Script: main.Script, After: main.GetAfter()})
	}
	var named corev1.Pod
	if err := json.Unmarshal([]byte(p.step.GetPod()), &named); err != nil || len(p.tasks) == 0 {
		return nil, errors.Join(errors.New("the step's pod is malformed"), err)
	}
	built, err := podspec.Build(&podmanagerv1.Launch{Pod: []byte(p.step.GetPod()), PodSpecPatches: p.step.GetPodSpecPatches(), Tasks: p.tasks}, named.Namespace, defaults)
	if err != nil {
		return nil, err
	}
	if p.pod = built.Pod; placement.IsWindows(&p.pod.Spec) && runtime.GOOS != "windows" {
		return nil, fmt.Errorf("the step runs on Windows, and this machine cannot: pause it in its cluster with %s", startup.EnvPauseBefore)
	}
	if err := p.aim(request.Container); err != nil {
		return nil, err
	}
	if !request.RanHere {
		p.leaveCluster(request.TrustsHost)
	}
	p.replaceVolumes(request)
	refs := references{Plan: p, source: objects, setsLimits: request.HasContainers, found: map[reference]lookup{}}
	refs.inPod()
	if err := refs.inInputs(request.Supplied); err != nil {
		return nil, err
	}
	p.bringShell(request.ShellFrom)
	return p, nil
}

// aim gives the shell to one container. What must have run before it still runs. The other main containers stay
// idle, and are there only because the inputs' places follow from their mounts.
func (p *Plan) aim(name string) error {
	pod := &p.pod.Spec
	if name == "" && p.task(spec.MainContainer) == nil {
		name = p.tasks[len(p.tasks)-1].GetContainer()
	}
	p.Container = cmp.Or(name, spec.MainContainer)
	isTarget := func(c corev1.Container) bool { return c.Name == p.Container }
	if i := slices.IndexFunc(pod.InitContainers, isTarget); i >= 0 {
		pod.InitContainers[i].RestartPolicy = nil
		pod.Containers = slices.DeleteFunc(pod.Containers, func(c corev1.Container) bool { return p.task(c.Name) == nil })
		pod.Containers, pod.InitContainers = append(pod.Containers, pod.InitContainers[i]), pod.InitContainers[:i]
	}
	if !slices.ContainsFunc(pod.Containers, isTarget) {
		return fmt.Errorf("the step has no container %q, but %s", p.Container, strings.Join(names(slices.Concat(pod.InitContainers, pod.Containers)), ", "))
	}
	if p.task(p.Container) == nil {
		p.tasks = append(p.tasks, &executorv1.Task{Container: p.Container, Role: executorv1.Role_ROLE_SIDECAR})
	}
	first := p.dependencies()
	for i := range pod.Containers {
		c := &pod.Containers[i]
		c.Env = slices.DeleteFunc(c.Env, func(v corev1.EnvVar) bool { return v.Name == startup.EnvPauseBefore || v.Name == startup.EnvPauseAfter })
		task := p.task(c.Name)
		if task == nil || slices.Contains(first, c.Name) {
			continue
		}
		// No probe could pass, with the command not running.
		task.Debug, c.StartupProbe, c.LivenessProbe, c.ReadinessProbe = true, nil, nil, nil
		if isTarget(*c) {
			p.Image = c.Image
		} else {
			task.After, c.Lifecycle = nil, nil
		}
	}
	pod.ActiveDeadlineSeconds, pod.TerminationGracePeriodSeconds = nil, new(int64(1))
	return nil
}

func (p *Plan) task(container string) *executorv1.Task {
	if i := slices.IndexFunc(p.tasks, func(t *executorv1.Task) bool { return t.GetContainer() == container }); i >= 0 {
		return p.tasks[i]
	}
	return nil
}

// dependencies names the main containers that the shell's comes after, however indirectly.
func (p *Plan) dependencies() []string {
	all := []string{p.Container}
	for i := 0; i < len(all); i++ {
		for _, name := range p.task(all[i]).GetAfter() {
			if !slices.Contains(all, name) {
				all = append(all, name)
			}
		}
	}
	return all[1:]
}

func names(containers []corev1.Container) (all []string) {
	for _, c := range containers {
		all = append(all, c.Name)
	}
	return all
}

// Others names the containers whose own commands run, before the shell or beside it.
func (p *Plan) Others() []string {
	return slices.DeleteFunc(names(slices.Concat(p.pod.Spec.InitContainers, p.pod.Spec.Containers)), func(name string) bool {
		return name == shellName || p.task(name).GetDebug()
	})
}

func (p *Plan) bringShell(image string) {
	if image == "" {
		return
	}
	pod, mount := &p.pod.Spec, corev1.VolumeMount{Name: shellName, MountPath: startup.ShellDir}
	pod.Volumes = append(pod.Volumes, corev1.Volume{Name: shellName, VolumeSource: emptyDir()})
	pod.InitContainers = slices.Insert(pod.InitContainers, 0, corev1.Container{
		Name: shellName, Image: image, VolumeMounts: []corev1.VolumeMount{mount}, SecurityContext: &corev1.SecurityContext{RunAsUser: new(int64(65534))},
		Command: []string{"busybox", "sh", "-c", `cp "$$(which busybox)" "$0" && "$0/busybox" --install -s "$0"`, startup.ShellDir},
	})
	target := &pod.Containers[slices.Index(names(pod.Containers), p.Container)]
	target.VolumeMounts = append(target.VolumeMounts, mount)
}

func (p *Plan) miss(format string, args ...any) {
	if text := fmt.Sprintf(format, args...); !slices.Contains(p.Missing, text) {
		p.Missing = append(p.Missing, text)
	}
}

// DropInput leaves out an input artifact that cannot be had.
func (p *Plan) DropInput(name, why string) {
	p.Inputs = slices.DeleteFunc(p.Inputs, func(input spec.Artifact) bool {
		if input.Name == name {
			p.miss("input artifact %s, at %s: %s (--artifact %[1]s=PATH supplies one)", name, input.Path, why)
		}
		return input.Name == name
	})
}

// Avoid leaves out what has kept a launch from its shell, and reports whether there was any such thing.
func (p *Plan) Avoid(cause landfallv1.Cause, message string) bool {
	pod := &p.pod.Spec
	switch cause {
	case landfallv1.Cause_CAUSE_INPUT:
		for _, input := range p.Inputs {
			if _, why, found := strings.Cut(message, fmt.Sprintf("input artifact %q: ", input.Name)); found {
				p.DropInput(input.Name, why)
				return true
			}
		}
	case landfallv1.Cause_CAUSE_INIT_CONTAINER:
		for i, c := range pod.InitContainers {
			if c.Name != shellName && strings.Contains(message, fmt.Sprintf("init container %q", c.Name)) {
				p.miss("the work of the init containers from %s on (-c %[1]s opens a shell there): %s", c.Name, message)
				pod.InitContainers = pod.InitContainers[:i]
				return true
			}
		}
	}
	return false
}

// Launch describes one attempt at the shell. Its outputs are declared, since a runtime may make their paths
// private, but are never collected.
func (p *Plan) Launch(attemptID string) (*podmanagerv1.Launch, error) {
	pod, err := json.Marshal(p.pod)
	launch := &podmanagerv1.Launch{AttemptId: attemptID, Pod: pod, Tasks: p.tasks, MirroringContainers: p.step.GetMirroringContainers()}
	encode := func(artifact spec.Artifact) *landfallv1.Artifact {
		definition, encodeErr := json.Marshal(artifact)
		err = cmp.Or(err, encodeErr)
		return &landfallv1.Artifact{Name: artifact.Name, Definition: string(definition)}
	}
	for _, input := range p.Inputs {
		launch.InputArtifacts = append(launch.InputArtifacts, encode(input))
	}
	for i, path := range slices.Concat(p.step.GetOutputParameterPaths(), p.step.GetOutputArtifactPaths()) {
		output := spec.Artifact{Name: "output-" + strconv.Itoa(i), Path: path, Optional: true}
		output.Stored = &spec.StoredArtifact{Key: output.Name}
		launch.OutputArtifacts = append(launch.OutputArtifacts, encode(output))
	}
	return launch, err
}
