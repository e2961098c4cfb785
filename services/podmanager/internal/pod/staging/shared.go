package staging

import (
	"google.golang.org/protobuf/proto"
	corev1 "k8s.io/api/core/v1"

	executorv1 "github.com/landfall-workflows/landfall/proto/landfall/executor/v1"
	podmanagerv1 "github.com/landfall-workflows/landfall/proto/landfall/podmanager/v1"
)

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
