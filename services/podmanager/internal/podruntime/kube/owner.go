package kube

import (
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/landfall-workflows/landfall/executor/startup"
	"github.com/landfall-workflows/landfall/pkg/spec"
	"github.com/landfall-workflows/landfall/services/podmanager/internal/podruntime"
)

func ownerName(runUID string) string { return "landfall-owner-" + runUID }

func (r *Runtime) anchors(owner podruntime.Run) owned[*corev1.ConfigMap] {
	return owned[*corev1.ConfigMap]{r.client.ConfigMaps(owner.Namespace), "ConfigMap", r.options.InstallationID, owner}
}

// addOwner tells the toolbox of a ConfigMap that stands for its workflow as an owner of objects.
// The step's pod would not do: it may be deleted while later steps still need them.
func (r *Runtime) addOwner(ctx context.Context, pod *corev1.Pod, launch podruntime.Launch) error {
	anchors, name := r.anchors(podruntime.Run{RunUID: launch.RunUID, Namespace: pod.Namespace}), ownerName(launch.RunUID)
	wanted := metav1.ObjectMeta{Name: name, Labels: map[string]string{spec.LabelWorkflow: pod.Labels[spec.LabelWorkflow]}}
	if err := anchors.provide(ctx, &corev1.ConfigMap{ObjectMeta: wanted}); err != nil {
		return fmt.Errorf("setOwnerReference: %w", err)
	}
	anchor, err := anchors.client.Get(ctx, name)
	if err != nil {
		return classify(fmt.Sprintf("ConfigMap %q cannot be read", name), err)
	}
	main := actionContainer(&pod.Spec, launch.Tasks)
	main.Env = append(main.Env, corev1.EnvVar{
		Name: startup.EnvOwner, Value: startup.Owner{Namespace: pod.Namespace, Name: name, UID: string(anchor.UID)}.String(),
	})
	return nil
}
