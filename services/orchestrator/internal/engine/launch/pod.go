package launch

import (
	"cmp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/utils/ptr"

	"github.com/landfall-workflows/landfall/pkg/spec"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/engine/retry"
)

func (p Pod) metadata() metav1.ObjectMeta {
	workflow, own := p.run.Workflow, p.declaredMetadata()
	meta := metav1.ObjectMeta{Name: p.attempt.PodName, Namespace: workflow.Namespace, Labels: own.Labels, Annotations: own.Annotations}
	meta.Labels[spec.LabelWorkflow], meta.Labels[spec.LabelCompleted] = workflow.Name, "false"
	if p.node.Record.InHandler {
		meta.Labels[spec.LabelOnExit] = "true"
	}
	if ptr.Deref(p.Template.Daemon, false) {
		meta.Annotations[spec.AnnotationDaemon] = "true"
	}
	meta.Annotations[spec.AnnotationNodeName], meta.Annotations[spec.AnnotationNodeID] = p.node.Name, p.node.Id
	return meta
}

// declaredMetadata is the template's over the workflow's.
func (p Pod) declaredMetadata() spec.Metadata {
	shared, own := ptr.Deref(p.shared.PodMetadata, spec.Metadata{}), p.Template.Metadata
	return spec.Metadata{Labels: labels.Merge(shared.Labels, own.Labels), Annotations: labels.Merge(shared.Annotations, own.Annotations)}
}

// Access is who the pod is, with what the workflow says to let any of its pods run. Where a step runs is
// left out, since that may be a costly node.
func (p Pod) Access() spec.WorkflowSpec {
	return spec.WorkflowSpec{
		PodMetadata: new(p.declaredMetadata()), ImagePullSecrets: p.shared.ImagePullSecrets,
		PodSettings: spec.PodSettings{
			ServiceAccountName: cmp.Or(p.Template.ServiceAccountName, p.shared.ServiceAccountName), Tolerations: p.shared.Tolerations,
		},
	}
}

// podSpec lets a template's setting replace the workflow's. Host aliases and volumes add up.
func (p Pod) podSpec() corev1.PodSpec {
	template, shared := p.Template, p.shared
	pod := corev1.PodSpec{
		Containers:                   containers(template),
		InitContainers:               helperContainers(template.InitContainers, template),
		Affinity:                     avoiding(cmp.Or(template.Affinity, shared.Affinity), retry.HostsToAvoid(p.node)),
		AutomountServiceAccountToken: cmp.Or(template.AutomountServiceAccountToken, shared.AutomountServiceAccountToken),
		DNSConfig:                    shared.DNSConfig,
		DNSPolicy:                    shared.DNSPolicy,
		HostAliases:                  slices.Concat(shared.HostAliases, template.HostAliases),
		HostNetwork:                  ptr.Deref(shared.HostNetwork, false),
		ImagePullSecrets:             shared.ImagePullSecrets,
		NodeSelector:                 shared.NodeSelector,
		PriorityClassName:            cmp.Or(template.PriorityClassName, shared.PodPriorityClassName),
		ResourceClaims:               firstNotEmpty(template.ResourceClaims, shared.ResourceClaims),
		Resources:                    cmp.Or(template.PodResources, shared.PodResources),
		SchedulerName:                cmp.Or(template.SchedulerName, shared.SchedulerName),
		SecurityContext:              cmp.Or(template.SecurityContext, shared.SecurityContext),
		ServiceAccountName:           cmp.Or(template.ServiceAccountName, shared.ServiceAccountName),
		Tolerations:                  firstNotEmpty(template.Tolerations, shared.Tolerations),
		Volumes:                      p.volumes(),
	}
	if len(template.NodeSelector) > 0 {
		pod.NodeSelector = template.NodeSelector
	}
	for i := range pod.Containers {
		// Scripts written for Argo know by these where they run.
		container := &pod.Containers[i]
		container.Env = slices.Concat([]corev1.EnvVar{
			{Name: "ARGO_WORKFLOW_NAME", Value: p.run.Workflow.Name},
			{Name: "ARGO_NODE_ID", Value: p.node.Id},
			{Name: "ARGO_CONTAINER_NAME", Value: container.Name},
		}, container.Env)
	}
	return pod
}

func firstNotEmpty[T any](first, second []T) []T {
	if len(first) > 0 {
		return first
	}
	return second
}

// avoiding returns an affinity that also keeps a pod off some hosts.
func avoiding(affinity *corev1.Affinity, hosts []string) *corev1.Affinity {
	if len(hosts) == 0 {
		return affinity
	}
	avoid := corev1.NodeSelectorRequirement{Key: corev1.LabelHostname, Operator: corev1.NodeSelectorOpNotIn, Values: hosts}
	affinity = cmp.Or(affinity.DeepCopy(), &corev1.Affinity{})
	affinity.NodeAffinity = cmp.Or(affinity.NodeAffinity, &corev1.NodeAffinity{})
	required := &affinity.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution
	if *required == nil || len((*required).NodeSelectorTerms) == 0 {
		*required = &corev1.NodeSelector{NodeSelectorTerms: make([]corev1.NodeSelectorTerm, 1)}
	}
	for i := range (*required).NodeSelectorTerms {
		term := &(*required).NodeSelectorTerms[i]
		term.MatchExpressions = append(term.MatchExpressions, avoid)
	}
	return affinity
}

// volumes lets a template's volume hide the workflow's of the same name.
func (p Pod) volumes() (volumes []corev1.Volume) {
	for _, volume := range slices.Concat(p.Template.Volumes, p.shared.Volumes) {
		if !slices.ContainsFunc(volumes, func(taken corev1.Volume) bool { return taken.Name == volume.Name }) {
			volumes = append(volumes, volume)
		}
	}
	return volumes
}

// mountedVolumes counts those that a patch names, since it may mount them.
func (p Pod) mountedVolumes() []corev1.Volume {
	return slices.DeleteFunc(p.volumes(), func(volume corev1.Volume) bool {
		patches := p.shared.PodSpecPatch + p.Template.PodSpecPatch
		return !mounts(p.Template, volume.Name) && (!strings.Contains(patches, volume.Name) || !strings.Contains(patches, "volume"))
	})
}

// mounts reports whether any of a template's containers uses a volume.
func mounts(template *spec.Template, volume string) bool {
	return slices.ContainsFunc(slices.Concat(containers(template), helperContainers(template.InitContainers, template)), func(c corev1.Container) bool {
		return slices.ContainsFunc(c.VolumeMounts, func(mount corev1.VolumeMount) bool { return mount.Name == volume }) ||
			slices.ContainsFunc(c.VolumeDevices, func(device corev1.VolumeDevice) bool { return device.Name == volume })
	})
}
