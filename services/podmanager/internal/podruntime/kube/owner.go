package kube

import (
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/landfall-workflows/landfall/executor/startup"
	"github.com/landfall-workflows/landfall/pkg/spec"
	"github.com/landfall-workflows/landfall/services/podmanager/internal/podruntime"
	"github.com/landfall-workflows/landfall/services/podmanager/internal/podruntime/kube/kubeapi"
)

func ownerName(runUID string) string { return "landfall-owner-" + runUID }

// addOwner creates the ConfigMap that stands for a workflow in ownerReferences, and names it to the toolbox.
// The step's pod would not do: it may be deleted while later steps still need them.
func (r *Runtime) addOwner(ctx context.Context, pod *corev1.Pod, launch podruntime.Launch) error {
	owners, name := ownedBy(r, podruntime.Run{RunUID: launch.RunUID, Namespace: pod.Namespace}, "ConfigMap", r.client.ConfigMaps), ownerName(launch.RunUID)
	wanted := metav1.ObjectMeta{Name: name, Labels: map[string]string{spec.LabelWorkflow: pod.Labels[spec.LabelWorkflow]}}
	if err := owners.provision(ctx, &corev1.ConfigMap{ObjectMeta: wanted}); err != nil {
		return fmt.Errorf("setOwnerReference: %w", err)
	}
	owner, err := owners.client.Get(ctx, name)
	if err != nil {
		return kubeapi.Classify(fmt.Sprintf("ConfigMap %q cannot be read", name), err)
	}
	main := launch.ActionIn(&pod.Spec)
	main.Env = append(main.Env, corev1.EnvVar{
		Name: startup.EnvOwner, Value: startup.Owner{Namespace: pod.Namespace, Name: name, UID: string(owner.UID)}.String(),
	})
	return nil
}
