// Package manifest turns a pod into the containers that an engine is asked for. It does not call the engine, and
// its errors are for the user.
//
// Most pods are one container. A pause container comes first only if several containers must share namespaces, or
// if one must know the pod's IP. A setup container prepares the volumes, if there are any, and stages the inputs.
package manifest

import (
	"bytes"
	"encoding/json"
	"slices"

	corev1 "k8s.io/api/core/v1"

	executorv1 "github.com/landfall-workflows/landfall/proto/landfall/executor/v1"
	"github.com/landfall-workflows/landfall/services/podmanager/internal/pod/pause"
	"github.com/landfall-workflows/landfall/services/podmanager/internal/pod/podspec"
	"github.com/landfall-workflows/landfall/services/podmanager/internal/podruntime"
)

// Role is what a container is for.
type Role int

// The roles.
const (
	Pause Role = iota
	Setup
	Init
	// NativeSidecar is an init container with restartPolicy Always.
	NativeSidecar
	// Declared is one of the pod's containers, whose executor claims a task.
	Declared
)

// Container is one of those that make up a pod.
type Container struct {
	// Container is empty but for its name in Landfall's own.
	*corev1.Container

	Role Role
}

// pauseName, like the names of further setup containers, is one that Kubernetes would refuse for a user's.
const pauseName = "_pause"

// Pod is what must be kept of a launch to create its containers, each when its turn comes. It can be stored as JSON.
type Pod struct {
	podruntime.Launch

	UID string
	// HasDrivers says that an input comes from elsewhere than Landfall's own store.
	HasDrivers bool
}

// NewPod drops the parts of the tasks that only the collector needs.
func NewPod(launch podruntime.Launch, uid string) Pod {
	tasks, hasDrivers := make([]*executorv1.Task, len(launch.Tasks)), false
	for i, task := range launch.Tasks {
		tasks[i] = &executorv1.Task{Container: task.GetContainer(), Role: task.GetRole(), Action: task.GetAction()}
		if task.GetAction() {
			tasks[i].Script = task.GetScript()
		}
		if work := task.GetArtifacts(); work != nil {
			tasks[i].Artifacts = &executorv1.Artifacts{}
			hasDrivers = hasDrivers || slices.ContainsFunc(work.GetInputs(), func(t *executorv1.Transfer) bool { return t.GetLocation() == nil })
			if work.GetLog() != nil {
				tasks[i].Artifacts.Log = &executorv1.Transfer{}
			}
		}
	}
	launch.Tasks, launch.Pod = tasks, launch.Pod.DeepCopy()
	pause.AddVolume(&launch.Pod.Spec)
	return Pod{launch, uid, hasDrivers}
}

// Containers lists them in the order in which they start.
func (p Pod) Containers() (all []Container) {
	spec := p.Spec()
	if p.needsPause() {
		all = append(all, Container{&corev1.Container{Name: pauseName}, Pause})
	}
	if p.Stage != nil || slices.ContainsFunc(spec.Volumes, func(v corev1.Volume) bool { return v.HostPath == nil }) ||
		len(spec.InitContainers) == 0 && slices.ContainsFunc(spec.Containers, hasSubPath) ||
		len(spec.InitContainers) > 0 && hasSubPath(spec.InitContainers[0]) {
		all = append(all, Container{&corev1.Container{Name: podspec.InitContainer}, Setup})
	}
	// An init container may leave a file, or a link, at the subPath of a later container. So those are made after it.
	setUpFor := func(next ...corev1.Container) {
		if slices.ContainsFunc(next, hasSubPath) {
			all = append(all, Container{&corev1.Container{Name: "_paths-" + next[0].Name}, Setup})
		}
	}
	for i, c := range spec.InitContainers {
		if i > 0 {
			setUpFor(c)
		}
		role := Init
		if c.RestartPolicy != nil && *c.RestartPolicy == corev1.ContainerRestartPolicyAlways {
			role = NativeSidecar
		}
		all = append(all, Container{&spec.InitContainers[i], role})
	}
	if len(spec.InitContainers) > 0 {
		setUpFor(spec.Containers...)
	}
	for i := range spec.Containers {
		all = append(all, Container{&spec.Containers[i], Declared})
	}
	return all
}

func hasSubPath(c corev1.Container) bool {
	return slices.ContainsFunc(c.VolumeMounts, func(m corev1.VolumeMount) bool { return m.SubPath+m.SubPathExpr != "" })
}

// needsPause knows that a volume in memory lasts only while some container has it mounted.
func (p Pod) needsPause() bool {
	spec := p.Spec()
	return len(spec.InitContainers)+len(spec.Containers) > 1 || slices.ContainsFunc(spec.Volumes, isInMemory) || p.mentions(`"fieldPath":"status.`)
}

// NeedsCapacity reports whether the pod may read Node.Capacity.
func (p Pod) NeedsCapacity() bool { return p.mentions(`"resourceFieldRef":`) }

// mentions finds a use of the downward API, which variables and two kinds of volume can all hold.
func (p Pod) mentions(field string) bool {
	text, err := json.Marshal(p.Spec())
	return err != nil || bytes.Contains(text, []byte(field))
}

// Spec is the pod's own.
func (p Pod) Spec() *corev1.PodSpec { return &p.Pod.Spec }

// IsMain reports whether the step needs a container to live.
func (p Pod) IsMain(c Container) bool {
	return c.Role == Declared && p.task(c).GetRole() != executorv1.Role_ROLE_SIDECAR
}

// HasNetwork reports whether a container has the pod's IP.
func (p Pod) HasNetwork(c Container) bool {
	return c.Role == Pause || c.Role == Declared && !p.needsPause()
}

// NameOf is a container's name in the engine. It ends in a dash and the pod's UID.
func (p Pod) NameOf(container string) string {
	return "landfall-" + p.Pod.Name + "-" + container + "-" + p.UID
}

// IsAction reports whether a container runs the toolbox, and not an image of the user's.
func (p Pod) IsAction(c Container) bool { return p.task(c).GetAction() }

// task is nil for a container that is not declared.
func (p Pod) task(c Container) *executorv1.Task {
	if i := slices.IndexFunc(p.Tasks, func(t *executorv1.Task) bool { return t.GetContainer() == c.Name }); i >= 0 {
		return p.Tasks[i]
	}
	return nil
}

// GraceSeconds is how long the pod's containers have to stop.
func (p Pod) GraceSeconds() int {
	const year = 365 * 24 * 60 * 60
	if seconds := p.Spec().TerminationGracePeriodSeconds; seconds != nil {
		return int(min(max(*seconds, 0), year))
	}
	return corev1.DefaultTerminationGracePeriodSeconds
}
