// Package staging fits a launch's artifacts into its pod and its tasks. It does no I/O, so its
// errors are final.
//
// Landfall's init container fetches each input into the user's volume that holds its path, or else
// into a volume of our own, from which it is mounted at the path. Windows cannot mount a file, so
// there the executor fetches the inputs that are in no volume. Only the init container mounts the
// secrets that drivers name.
package staging

import (
	"cmp"
	"fmt"
	"slices"

	"google.golang.org/protobuf/proto"
	corev1 "k8s.io/api/core/v1"

	"github.com/landfall-workflows/landfall/pkg/spec"
	executorv1 "github.com/landfall-workflows/landfall/proto/landfall/executor/v1"
	podmanagerv1 "github.com/landfall-workflows/landfall/proto/landfall/podmanager/v1"
)

const (
	kindInput  = "input"
	kindOutput = "output"
	kindLog    = "log"
)

// Stage is the init container's work for artifacts, in terms of startup.StageCommand.
type Stage struct {
	// Container is the main container that it acts for.
	Container string
	// Mounts are what it needs. Secrets and Targets lie within them.
	Mounts  []corev1.VolumeMount
	Secrets string
	Targets []string
	// Toolbox says that main containers need the toolbox.
	Toolbox bool
}

// Add changes the pod and its tasks, one for each container. It returns nil if there is nothing to stage.
func Add(launch *podmanagerv1.Launch, pod *corev1.Pod, tasks []*executorv1.Task, windows bool) (*Stage, error) {
	p := plan{pod: &pod.Spec, windows: windows}
	for i, task := range tasks {
		if task.GetRole() != executorv1.Role_ROLE_SIDECAR {
			p.mains = append(p.mains, step{&pod.Spec.Containers[i], task})
		}
	}
	if len(p.mains) == 0 {
		return nil, nil
	}
	// The container that gives the outputs comes first.
	lead := max(0, slices.IndexFunc(p.mains, func(m step) bool { return m.Name == spec.MainContainer }))
	p.mains[0], p.mains[lead] = p.mains[lead], p.mains[0]
	p.stage.Container = p.mains[0].Name
	for i, m := range p.mains {
		work, err := workOf(launch, m.Name, i == 0)
		if err != nil {
			return nil, err
		}
		if proto.Size(work) > 0 {
			work.Namespace, m.task.Artifacts = pod.Namespace, work
		}
	}
	if err := p.placeInputs(); err != nil {
		return nil, err
	}
	p.mirrorInputs(launch.GetMirroringContainers())
	if err := p.addSecrets(); err != nil || !p.stage.Toolbox && len(p.stage.Targets) == 0 {
		return nil, err
	}
	return &p.stage, nil
}

// AddShared is Add for a pod of one container that serves several attempts. Its executor fetches every
// input, so the init container has at most the toolbox and its secrets to deliver.
func AddShared(launch *podmanagerv1.Launch, pod *corev1.Pod, task *executorv1.Task, windows bool) (*Stage, error) {
	work, err := workOf(launch, task.GetContainer(), true)
	if err != nil || proto.Size(work) == 0 {
		return nil, err
	}
	work.Namespace, task.Artifacts = pod.Namespace, work
	p := plan{pod: &pod.Spec, windows: windows, mains: []step{{&pod.Spec.Containers[0], task}}, stage: Stage{Container: task.GetContainer()}}
	for _, input := range work.GetInputs() {
		if err := p.checkPath(input); err != nil {
			return nil, err
		}
	}
	if err := p.addSecrets(); err != nil || !p.stage.Toolbox {
		return nil, err
	}
	return &p.stage, nil
}

// step is a main container and its task.
type step struct {
	*corev1.Container
	task *executorv1.Task
}

type plan struct {
	pod     *corev1.PodSpec
	mains   []step
	windows bool
	stage   Stage
}

func workOf(launch *podmanagerv1.Launch, container string, leads bool) (work *executorv1.Artifacts, err error) {
	work = &executorv1.Artifacts{}
	if work.Inputs, err = transfers(kindInput, launch.GetInputArtifacts()...); err != nil {
		return nil, err
	}
	if log, ok := launch.GetLogArtifacts()[container]; ok {
		logs, err := transfers(kindLog, log)
		if err != nil {
			return nil, err
		}
		if work.Log = cmp.Or(logs...); work.Log != nil {
			work.Log.Packing = executorv1.Packing_PACKING_NONE
		}
	}
	if !leads {
		return work, nil
	}
	if work.Outputs, err = transfers(kindOutput, launch.GetOutputArtifacts()...); err != nil {
		return nil, err
	}
	return work, addAction(work, launch.GetAction())
}

func (p *plan) addVolume(name string, source corev1.VolumeSource) error {
	if slices.ContainsFunc(p.pod.Volumes, func(v corev1.Volume) bool { return v.Name == name }) {
		return fmt.Errorf("the volume name %q is Landfall's own; choose another", name)
	}
	p.pod.Volumes = append(p.pod.Volumes, corev1.Volume{Name: name, VolumeSource: source})
	return nil
}
