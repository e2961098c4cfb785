package plan

import (
	"cmp"
	"context"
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
	config     podmanager.Config
	namespace  string
	configMaps func(namespace string, key *podmanagerv1.ConfigMapKey) *podmanagerv1.Answer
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
		step.Containers = append(step.Containers, p.container(container, "init", nil))
	}
	for _, container := range preview.Declared.Containers {
		at := slices.IndexFunc(launch.GetTasks(), func(task *executorv1.Task) bool { return task.GetContainer() == container.Name })
		if at < 0 {
			step.Containers = append(step.Containers, p.container(container, "sidecar", nil))
		} else if step.Action == "" {
			step.Containers = append(step.Containers, p.container(container, "", launch.GetTasks()[at]))
		}
	}
	if p.manifests != nil {
		p.manifests.write(step, preview.Manifest())
	}
	return nil
}

func (p *pods) container(container corev1.Container, role string, task *executorv1.Task) plan.Container {
	if len(container.Command) == 0 {
		container.Command = []string{expression.Unknown("the image's entry point")}
	}
	described := plan.Container{
		Name: plan.Text(container.Name), Role: role, Image: plan.Text(container.Image), After: texts(task.GetAfter()),
		Command: texts(slices.Concat(container.Command, container.Args)), Script: shared(string(task.GetScript())),
	}
	for _, variable := range container.Env {
		if !slices.Contains([]string{"ARGO_WORKFLOW_NAME", "ARGO_NODE_ID", "ARGO_CONTAINER_NAME"}, variable.Name) { // Every container has these.
			described.Env = append(described.Env, plan.Value{Name: plan.Text(variable.Name), Value: shared(p.valueOf(variable))})
		}
	}
	return described
}

// valueOf never reads a Secret.
func (p *pods) valueOf(variable corev1.EnvVar) string {
	switch from := variable.ValueFrom; {
	case from == nil:
		return variable.Value
	case from.SecretKeyRef != nil:
		return expression.Unknown(from.SecretKeyRef.Key + " in Secret " + from.SecretKeyRef.Name)
	case from.ConfigMapKeyRef != nil:
		answer := p.configMaps(p.namespace, &podmanagerv1.ConfigMapKey{Name: from.ConfigMapKeyRef.Name, Key: from.ConfigMapKeyRef.Key})
		if given, found := answer.GetKind().(*podmanagerv1.Answer_Value); found {
			return given.Value
		}
		return expression.Unknown(from.ConfigMapKeyRef.Key + " in ConfigMap " + from.ConfigMapKeyRef.Name)
	default:
		return expression.Unknown(cmp.Or(cmp.Or(from.FieldRef, &corev1.ObjectFieldSelector{}).FieldPath, "valueFrom"))
	}
}

func texts(words []string) (all []plan.Text) {
	for _, word := range words {
		all = append(all, shared(word))
	}
	return all
}

// shared keeps one copy of a text that each item of a loop has.
func shared(text string) plan.Text { return plan.Text(unique.Make(text).Value()) }
