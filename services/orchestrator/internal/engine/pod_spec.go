package engine

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/landfall-workflows/landfall/pkg/language/expression"
	"github.com/landfall-workflows/landfall/pkg/spec"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
)

// podFieldsOfWorkflow is the part of a workflow's spec that shapes every pod.
func podFieldsOfWorkflow(all *spec.WorkflowSpec) *spec.WorkflowSpec {
	return &spec.WorkflowSpec{
		PodSettings: all.PodSettings, PodMetadata: all.PodMetadata, PodPriorityClassName: all.PodPriorityClassName,
		DNSConfig: all.DNSConfig, DNSPolicy: all.DNSPolicy, HostNetwork: all.HostNetwork, ImagePullSecrets: all.ImagePullSecrets,
	}
}

// sharedPodFields is that part, resolved for one pod.
func (r *Run) sharedPodFields(n *node, template *spec.Template, scope expression.Scope) (*spec.WorkflowSpec, error) {
	all, shared := r.plan.spec, podFieldsOfWorkflow(r.plan.spec)
	shared.Volumes = r.claimVolumes()
	shared, err := expression.SubstituteAll(shared, "spec", scope)
	if err != nil {
		return nil, err
	}
	if len(all.Volumes) > 0 {
		scope = r.volumeScope(n, scope)
	}
	for i, declared := range all.Volumes {
		// A volume may refer to inputs and steps that only the templates which mount it can see.
		volume, err := expression.SubstituteAll(declared, fmt.Sprintf("spec.volumes[%d]", i), scope)
		if err == nil {
			shared.Volumes = append(shared.Volumes, volume)
		} else if len(mountsOf(template, declared.Name)) > 0 {
			return nil, err
		}
	}
	return shared, nil
}

func mountsOf(template *spec.Template, volume string) (mounts []corev1.VolumeMount) {
	for _, container := range slices.Concat(containers(template), helperContainers(template.InitContainers, template)) {
		for _, mount := range container.VolumeMounts {
			if mount.Name == volume {
				mounts = append(mounts, mount)
			}
		}
		if slices.ContainsFunc(container.VolumeDevices, func(device corev1.VolumeDevice) bool { return device.Name == volume }) {
			mounts = append(mounts, corev1.VolumeMount{Name: volume})
		}
	}
	return mounts
}

// mountedVolumes counts those that a patch names, since it may mount them.
func (p resolvedPod) mountedVolumes() []corev1.Volume {
	return slices.DeleteFunc(volumesOf(p.shared, p.template), func(volume corev1.Volume) bool {
		patches := p.shared.PodSpecPatch + p.template.PodSpecPatch
		return len(mountsOf(p.template, volume.Name)) == 0 && (!strings.Contains(patches, volume.Name) || !strings.Contains(patches, "volume"))
	})
}

// volumesOf lets a template's volume hide the workflow's of the same name.
func volumesOf(shared *spec.WorkflowSpec, template *spec.Template) (volumes []corev1.Volume) {
	for _, volume := range slices.Concat(template.Volumes, shared.Volumes) {
		if !slices.ContainsFunc(volumes, func(taken corev1.Volume) bool { return taken.Name == volume.Name }) {
			volumes = append(volumes, volume)
		}
	}
	return volumes
}

func containers(template *spec.Template) []corev1.Container {
	return append(mainContainers(template), helperContainers(template.Sidecars, template)...)
}

// podSpec lets a template's setting replace the workflow's. Host aliases and volumes add up.
func podSpec(shared *spec.WorkflowSpec, template *spec.Template) corev1.PodSpec {
	pod := corev1.PodSpec{
		Containers:                   containers(template),
		InitContainers:               helperContainers(template.InitContainers, template),
		Affinity:                     cmp.Or(template.Affinity, shared.Affinity),
		AutomountServiceAccountToken: cmp.Or(template.AutomountServiceAccountToken, shared.AutomountServiceAccountToken),
		DNSConfig:                    shared.DNSConfig,
		DNSPolicy:                    shared.DNSPolicy,
		HostAliases:                  slices.Concat(shared.HostAliases, template.HostAliases),
		HostNetwork:                  isTrue(shared.HostNetwork),
		ImagePullSecrets:             shared.ImagePullSecrets,
		NodeSelector:                 shared.NodeSelector,
		PriorityClassName:            cmp.Or(template.PriorityClassName, shared.PodPriorityClassName),
		ResourceClaims:               firstNotEmpty(template.ResourceClaims, shared.ResourceClaims),
		Resources:                    cmp.Or(template.PodResources, shared.PodResources),
		SchedulerName:                cmp.Or(template.SchedulerName, shared.SchedulerName),
		SecurityContext:              cmp.Or(template.SecurityContext, shared.SecurityContext),
		ServiceAccountName:           cmp.Or(template.ServiceAccountName, shared.ServiceAccountName),
		Tolerations:                  firstNotEmpty(template.Tolerations, shared.Tolerations),
		Volumes:                      volumesOf(shared, template),
	}
	if len(template.NodeSelector) > 0 {
		pod.NodeSelector = template.NodeSelector
	}
	return pod
}

func firstNotEmpty[T any](first, second []T) []T {
	if len(first) > 0 {
		return first
	}
	return second
}

func (r *Run) podMetadata(n *node, attempt *landfallv1.Attempt, shared *spec.WorkflowSpec, template *spec.Template) metav1.ObjectMeta {
	meta := metav1.ObjectMeta{
		Name: attempt.PodName, Namespace: r.workflow.Namespace,
		Labels: map[string]string{}, Annotations: map[string]string{},
	}
	for _, layer := range []*spec.Metadata{shared.PodMetadata, &template.Metadata} {
		if layer != nil {
			maps.Copy(meta.Labels, layer.Labels)
			maps.Copy(meta.Annotations, layer.Annotations)
		}
	}
	meta.Labels[spec.LabelWorkflow], meta.Labels[spec.LabelCompleted] = r.workflow.Name, "false"
	if n.record.InHandler {
		meta.Labels[spec.LabelOnExit] = "true"
	}
	if isTrue(template.Daemon) {
		meta.Annotations[spec.AnnotationDaemon] = "true"
	}
	meta.Annotations[spec.AnnotationNodeName], meta.Annotations[spec.AnnotationNodeID] = n.Name, n.Id
	return meta
}

// addEnvironment sets the variables by which scripts written for Argo know where they run.
func (r *Run) addEnvironment(pod *corev1.PodSpec, n *node) {
	for i := range pod.Containers {
		container := &pod.Containers[i]
		container.Env = slices.Concat([]corev1.EnvVar{
			{Name: "ARGO_WORKFLOW_NAME", Value: r.workflow.Name},
			{Name: "ARGO_NODE_ID", Value: n.Id},
			{Name: "ARGO_CONTAINER_NAME", Value: container.Name},
		}, container.Env)
	}
}

// avoidEarlierHosts keeps a try off the hosts where earlier tries ran, if the retryStrategy asks.
func (r *Run) avoidEarlierHosts(pod *corev1.PodSpec, n *node) {
	var hosts []string
	for try := n; try != nil; try = try.parent {
		if !try.isTry() {
			continue
		}
		if affinity := r.retryStrategy(r.template(try)).Affinity; affinity != nil && affinity.NodeAntiAffinity != nil {
			hosts = appendFailedHosts(hosts, try.parent)
		}
	}
	if len(hosts) == 0 {
		return
	}
	slices.Sort(hosts)
	avoid := corev1.NodeSelectorRequirement{Key: corev1.LabelHostname, Operator: corev1.NodeSelectorOpNotIn, Values: slices.Compact(hosts)}
	pod.Affinity = cmp.Or(pod.Affinity.DeepCopy(), &corev1.Affinity{})
	pod.Affinity.NodeAffinity = cmp.Or(pod.Affinity.NodeAffinity, &corev1.NodeAffinity{})
	required := &pod.Affinity.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution
	if *required == nil || len((*required).NodeSelectorTerms) == 0 {
		*required = &corev1.NodeSelector{NodeSelectorTerms: make([]corev1.NodeSelectorTerm, 1)}
	}
	for i := range (*required).NodeSelectorTerms {
		term := &(*required).NodeSelectorTerms[i]
		term.MatchExpressions = append(term.MatchExpressions, avoid)
	}
}

func appendFailedHosts(hosts []string, n *node) []string {
	if host := n.lastAttempt().GetHostNodeName(); host != "" && bad(n.Phase) {
		hosts = append(hosts, host)
	}
	for _, member := range n.members {
		hosts = appendFailedHosts(hosts, member)
	}
	return hosts
}
