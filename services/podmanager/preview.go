package podmanager

import (
	"context"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/landfall-workflows/landfall/pkg/language/expression"
	podmanagerv1 "github.com/landfall-workflows/landfall/proto/landfall/podmanager/v1"
	"github.com/landfall-workflows/landfall/services/podmanager/internal/launches"
	"github.com/landfall-workflows/landfall/services/podmanager/internal/pod/entrypoint"
	"github.com/landfall-workflows/landfall/services/podmanager/internal/pod/podspec"
	"github.com/landfall-workflows/landfall/services/podmanager/internal/podruntime"
	"github.com/landfall-workflows/landfall/services/podmanager/internal/podruntime/kube"
	"github.com/landfall-workflows/landfall/services/podmanager/internal/store"
)

// Preview is what the Kubernetes runtime would make of a plan's launch. What only a cluster, a registry or the
// collector could tell is an [expression.Unknown] in it.
type Preview struct {
	// Declared has the user's containers, with the defaults and the patches applied, and nothing of Landfall's.
	Declared *corev1.PodSpec

	launch  podruntime.Launch
	options kube.Options
}

// NewPreview does no I/O. Its error is one that would end the attempt.
func NewPreview(ctx context.Context, config Config, namespace string, order *podmanagerv1.Launch) (*Preview, error) {
	defaults := config.defaults()
	defaults.Toolbox = kubernetesToolbox
	built, err := podspec.Build(order, namespace, defaults)
	if err != nil {
		return nil, err
	}
	for i, container := range built.Pod.Spec.Containers {
		if _, listed := config.Images[container.Image]; !listed && len(container.Command) == 0 {
			built.Pod.Spec.Containers[i].Command = []string{expression.Unknown("the image's entry point")}
		}
	}
	// The node finds the entry points of init containers.
	if err := (entrypoint.Finder{Images: config.Images}).Fill(ctx, &corev1.Pod{Spec: corev1.PodSpec{Containers: built.Pod.Spec.Containers}}); err != nil {
		return nil, err
	}
	p := &Preview{Declared: built.Pod.Spec.DeepCopy(), options: config.kubernetes(expression.Unknown("installation"), "")}
	launch := store.Launch{Ref: podruntime.Ref{AttemptID: expression.Unknown("attempt")}, RunUID: expression.Unknown("workflow.uid"), Order: order}
	if p.launch, err = launches.Preview(launch, built); err != nil {
		return nil, err
	}
	p.launch.Token, p.launch.CollectorAddress = expression.Unknown("token"), expression.Unknown("the collector's address")
	p.launch.CollectorCA = expression.Unknown("the collector's certificate")
	metav1.SetMetaDataLabel(&p.launch.Pod.ObjectMeta, podruntime.LabelRun, launch.RunUID)
	return p, nil
}

// Manifest is the whole pod. Its containers start the executor, which gets their commands from the collector.
func (p *Preview) Manifest() *corev1.Pod { return kube.Preview(p.launch, p.options) }
