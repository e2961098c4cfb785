package inspection

import (
	"cmp"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
)

// StepWithoutCommand is the pod of a step that names only the subject's image. The probe's pod, which
// may be nil, shows the account and the pull secrets that workflowDefaults give to steps.
func StepWithoutCommand(subject *landfallv1.InspectNamespaceRequest, probe *corev1.Pod) *corev1.Pod {
	given := cmp.Or(probe, &corev1.Pod{}).Spec
	return &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{Namespace: subject.GetNamespace()},
		Spec: corev1.PodSpec{
			ServiceAccountName: cmp.Or(subject.GetServiceAccount(), given.ServiceAccountName),
			ImagePullSecrets:   given.ImagePullSecrets,
			Containers:         []corev1.Container{{Name: "main", Image: subject.GetImage()}},
		},
	}
}

// EntryPoint is the outcome of filling in a container's command from its image.
func EntryPoint(container corev1.Container, err error) *landfallv1.Condition {
	if err != nil {
		return &landfallv1.Condition{
			Severity: landfallv1.Severity_SEVERITY_ERROR, Message: err.Error(),
			Advice: "Check the image's name. A private registry needs a pull secret, or a cloud identity for the pod-manager. See docs/operate/registries.md.",
		}
	}
	return note("a step with no command runs %q from the image %s", slices.Concat(container.Command, container.Args), container.Image)
}

// WithoutCluster is what there is to say where steps run as processes.
func WithoutCluster(image string) []*landfallv1.Condition {
	if image == "" {
		return nil
	}
	return []*landfallv1.Condition{note("steps run as processes here, so the image %s is not used", image)}
}
