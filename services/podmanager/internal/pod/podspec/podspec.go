// Package podspec turns a launch order into the pod and the tasks that a runtime starts.
// It does no I/O, so its errors are final.
package podspec

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"

	podmanagerv1 "github.com/landfall-workflows/landfall/proto/landfall/podmanager/v1"
)

// InitContainer names Landfall's own init container. It is the name of Argo's, so that patches
// written for that one apply.
const InitContainer = "init"

// waitContainer is Argo's sidecar, which patches may name and Landfall's pods lack.
const waitContainer = "wait"

// Defaults are the settings from the config file that a workflow may override.
type Defaults struct {
	Main *corev1.Container
	Init *corev1.Container
	// Toolbox is the command line that starts the toolbox.
	Toolbox []string
}

// Built is a patched pod.
type Built struct {
	Pod *corev1.Pod
	// Init is what the defaults and the patches say of Landfall's init container, which Pod lacks.
	Init corev1.Container
	// Action is nil unless the launch has one.
	Action *Action
}

// Build applies the defaults and then the launch's patches, and drops the volumes that nothing uses.
func Build(launch *podmanagerv1.Launch, namespace string, defaults Defaults) (Built, error) {
	pod := new(corev1.Pod)
	if err := json.Unmarshal(launch.GetPod(), pod); err != nil {
		return Built{}, fmt.Errorf("the pod is malformed: %w", err)
	}
	pod.Namespace = namespace
	if indexOf(pod.Spec.InitContainers, InitContainer) >= 0 || indexOf(pod.Spec.Containers, InitContainer) >= 0 {
		return Built{}, fmt.Errorf("the container name %q is Landfall's own; choose another", InitContainer)
	}
	if err := applyMainDefaults(&pod.Spec, launch, defaults.Main); err != nil {
		return Built{}, err
	}
	declared := pod.Spec
	placeholder := cmp.Or(defaults.Init.DeepCopy(), &corev1.Container{})
	placeholder.Name = InitContainer
	pod.Spec.InitContainers = slices.Concat([]corev1.Container{*placeholder}, declared.InitContainers)
	for _, patch := range launch.GetPodSpecPatches() {
		if err := applyPatch(&pod.Spec, patch); err != nil {
			return Built{}, fmt.Errorf("podSpecPatch cannot be applied: %w", err)
		}
	}
	if indexOf(declared.Containers, waitContainer) < 0 {
		take(&pod.Spec.Containers, waitContainer)
	}
	built := Built{Pod: pod, Init: take(&pod.Spec.InitContainers, InitContainer)}
	built.dropUnmounted(declared.Volumes)
	if err := checkMainContainers(&pod.Spec, launch); err != nil || len(launch.GetAction()) == 0 {
		return built, err
	}
	return built, built.addAction(launch, defaults.Toolbox)
}

func applyMainDefaults(spec *corev1.PodSpec, launch *podmanagerv1.Launch, defaults *corev1.Container) error {
	if defaults == nil {
		return nil
	}
	for i, container := range spec.Containers {
		if taskFor(launch, container.Name) == nil {
			continue
		}
		patch, err := json.Marshal(container)
		if err == nil {
			spec.Containers[i], err = merge(*defaults, patch)
		}
		if err != nil {
			return fmt.Errorf("merge the config's mainContainer into container %q: %w", container.Name, err)
		}
	}
	return nil
}

func checkMainContainers(spec *corev1.PodSpec, launch *podmanagerv1.Launch) error {
	for _, task := range launch.GetTasks() {
		if indexOf(spec.Containers, task.GetContainer()) < 0 {
			return fmt.Errorf("the pod has no container %q; a podSpecPatch must not remove it", task.GetContainer())
		}
	}
	return nil
}

// dropUnmounted spares the volumes that a patch added, which may be meant for an injected container.
func (b Built) dropUnmounted(declared []corev1.Volume) {
	spec := &b.Pod.Spec
	unused := make(map[string]bool)
	for _, volume := range declared {
		unused[volume.Name] = true
	}
	for _, container := range slices.Concat(spec.InitContainers, spec.Containers, []corev1.Container{b.Init}) {
		for _, mount := range container.VolumeMounts {
			delete(unused, mount.Name)
		}
		for _, device := range container.VolumeDevices {
			delete(unused, device.Name)
		}
	}
	spec.Volumes = slices.DeleteFunc(spec.Volumes, func(v corev1.Volume) bool { return unused[v.Name] })
}

func indexOf(containers []corev1.Container, name string) int {
	return slices.IndexFunc(containers, func(c corev1.Container) bool { return c.Name == name })
}

// take removes the named container and returns it, or an empty one of that name.
func take(containers *[]corev1.Container, name string) corev1.Container {
	i := indexOf(*containers, name)
	if i < 0 {
		return corev1.Container{Name: name}
	}
	taken := (*containers)[i]
	*containers = slices.Delete(*containers, i, i+1)
	return taken
}
