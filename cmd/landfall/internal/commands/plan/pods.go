package plan

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"unique"

	"google.golang.org/protobuf/proto"
	corev1 "k8s.io/api/core/v1"

	"github.com/landfall-workflows/landfall/pkg/language/expression"
	executorv1 "github.com/landfall-workflows/landfall/proto/landfall/executor/v1"
	podmanagerv1 "github.com/landfall-workflows/landfall/proto/landfall/podmanager/v1"
	"github.com/landfall-workflows/landfall/services/orchestrator/plan"
	"github.com/landfall-workflows/landfall/services/podmanager"
)

// pods has the pod-manager's code make the pod of each launch.
type pods struct {
	config    podmanager.Config
	namespace string
	given     given
	// manifests is nil unless they are wanted.
	manifests *manifests
}

func (p *pods) describe(ctx context.Context, step *plan.Step, launch *podmanagerv1.Launch) error {
	preview, err := podmanager.NewPreview(ctx, p.config, p.namespace, launch)
	if err != nil && slices.ContainsFunc(launch.GetPodSpecPatches(), expression.HasUnknown) {
		launch = proto.CloneOf(launch)
		launch.PodSpecPatches = slices.DeleteFunc(launch.PodSpecPatches, expression.HasUnknown)
		step.Note("has a podSpecPatch that is known at run time, and is not applied here")
		preview, err = podmanager.NewPreview(ctx, p.config, p.namespace, launch)
	}
	if err != nil {
		return err
	}
	for _, container := range preview.Declared.InitContainers {
		err = cmp.Or(err, p.addContainer(step, container, "init", nil))
	}
	for _, container := range preview.Declared.Containers {
		at := slices.IndexFunc(launch.GetTasks(), func(task *executorv1.Task) bool { return task.GetContainer() == container.Name })
		if at < 0 {
			err = cmp.Or(err, p.addContainer(step, container, "sidecar", nil))
		} else if step.Action == "" {
			err = cmp.Or(err, p.addContainer(step, container, "", launch.GetTasks()[at]))
		}
	}
	if p.manifests != nil {
		p.manifests.write(step, preview.Manifest())
	}
	return err
}

// addContainer describes a container even if a variable of its environment cannot be set.
func (p *pods) addContainer(step *plan.Step, container corev1.Container, role string, task *executorv1.Task) (missing error) {
	if len(container.Command) == 0 {
		container.Command = []string{expression.Unknown("the image's entry point")}
	}
	described := plan.Container{
		Name: plan.Text(container.Name), Role: role, Image: plan.Text(container.Image), After: texts(task.GetAfter()),
		Command: texts(slices.Concat(container.Command, container.Args)), Script: shared(string(task.GetScript())),
	}
	for _, variable := range container.Env {
		value, set, err := p.given.valueOf(variable)
		if err != nil && missing == nil {
			missing = fmt.Errorf("container %q: env %s: %w", container.Name, variable.Name, err)
		}
		if set && !slices.Contains([]string{"ARGO_WORKFLOW_NAME", "ARGO_NODE_ID", "ARGO_CONTAINER_NAME"}, variable.Name) { // Every container has these.
			described.Env = append(described.Env, plan.Value{Name: plan.Text(variable.Name), Value: shared(value)})
		}
	}
	step.Containers = append(step.Containers, described)
	return missing
}

func texts(words []string) (all []plan.Text) {
	for _, word := range words {
		all = append(all, shared(word))
	}
	return all
}

// shared keeps one copy of a text that each item of a loop has.
func shared(text string) plan.Text { return plan.Text(unique.Make(text).Value()) }
