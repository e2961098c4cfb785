package kube

import (
	"cmp"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/landfall-workflows/landfall/executor/startup"
	"github.com/landfall-workflows/landfall/pkg/spec"
	executorv1 "github.com/landfall-workflows/landfall/proto/landfall/executor/v1"
	"github.com/landfall-workflows/landfall/services/podmanager/internal/pod/placement"
	"github.com/landfall-workflows/landfall/services/podmanager/internal/podruntime"
)

const (
	// labelInstallation is named for the database, whose ID its first installation has.
	labelInstallation          = "landfall.io/database"
	labelAttempt               = "landfall.io/attempt"
	annotationDefaultContainer = "kubectl.kubernetes.io/default-container"
)

// manifest returns the pod to create: the launch's, with the executor in it.
func manifest(launch podruntime.Launch, options Options) *corev1.Pod {
	pod := launch.Pod.DeepCopy()
	label(&pod.ObjectMeta, launch, options)
	pod.Spec.RestartPolicy = corev1.RestartPolicyNever
	pod.Spec.Volumes = append(pod.Spec.Volumes, corev1.Volume{
		Name:         sharedVolume,
		VolumeSource: corev1.VolumeSource{EmptyDir: &corev1.EmptyDirVolumeSource{}},
	})
	sizeAction(&pod.Spec, launch.Tasks)
	pod.Spec.InitContainers = slices.Insert(pod.Spec.InitContainers, 0, installer(&pod.Spec, launch, options))
	equipAction(&pod.Spec, launch.Tasks)
	for i := range pod.Spec.InitContainers {
		// They run under no executor, so this is how their last words reach the user.
		policy := &pod.Spec.InitContainers[i].TerminationMessagePolicy
		*policy = cmp.Or(*policy, corev1.TerminationMessageFallbackToLogsOnError)
	}
	for i := range pod.Spec.Containers {
		wrap(&pod.Spec.Containers[i], launch)
	}
	addStage(&pod.Spec, launch)
	if options.ImageVolume && launch.Stage == nil && !placement.IsWindows(&pod.Spec) {
		mountExecutor(&pod.Spec)
	}
	return pod
}

func label(meta *metav1.ObjectMeta, launch podruntime.Launch, options Options) {
	metav1.SetMetaDataLabel(meta, spec.LabelInstanceID, cmp.Or(options.InstanceID, spec.DefaultInstanceID))
	metav1.SetMetaDataLabel(meta, spec.LabelCompleted, "false")
	metav1.SetMetaDataLabel(meta, labelInstallation, options.InstallationID)
	metav1.SetMetaDataLabel(meta, labelAttempt, launch.AttemptID)
	if !metav1.HasAnnotation(*meta, annotationDefaultContainer) {
		metav1.SetMetaDataAnnotation(meta, annotationDefaultContainer, defaultContainer(launch.Tasks))
	}
}

// defaultContainer is the one that `kubectl logs` shows: "main", or else the last of the main ones.
func defaultContainer(tasks []*executorv1.Task) string {
	var name string
	for _, task := range tasks {
		if task.GetRole() != executorv1.Role_ROLE_SIDECAR && name != spec.MainContainer {
			name = task.GetContainer()
		}
	}
	return name
}

// wrap makes the executor the container's entry point. The command reaches it in its task.
func wrap(container *corev1.Container, launch podruntime.Launch) {
	paths := pathsFor(&launch.Pod.Spec)
	container.Command, container.Args = []string{paths.sharedExecutor, startup.RunCommand}, nil
	container.VolumeMounts = append(container.VolumeMounts, paths.sharedMount())
	container.Env = append(container.Env, executorEnv(launch, container.Name)...)
	if launch.Shared {
		container.Env = append(container.Env, corev1.EnvVar{Name: startup.EnvSharedPod, Value: "true"})
	}
	if paths.scratch != "" {
		container.Env = append(container.Env, corev1.EnvVar{Name: startup.EnvScratch, Value: paths.scratch})
	}
}

func executorEnv(launch podruntime.Launch, container string) []corev1.EnvVar {
	return []corev1.EnvVar{
		{Name: startup.EnvCollector, Value: launch.CollectorAddress},
		{Name: startup.EnvCollectorCA, Value: launch.CollectorCA},
		{Name: startup.EnvAttempt, Value: launch.AttemptID},
		{Name: startup.EnvContainer, Value: container},
		{Name: startup.EnvToken, Value: launch.Token},
	}
}
