package launch

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"google.golang.org/protobuf/types/known/durationpb"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/utils/ptr"

	"github.com/landfall-workflows/landfall/pkg/spec"
	executorv1 "github.com/landfall-workflows/landfall/proto/landfall/executor/v1"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/engine/retry"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/engine/values"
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

// Access returns the settings that give another pod this one's identity, and let it run. The node selector
// and affinity are left out, since they may pick a costly host.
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
		Affinity:                     avoiding(cmp.Or(template.Affinity, shared.Affinity), retry.HostsToAvoid(p.node, p.library)),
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

func containers(template *spec.Template) []corev1.Container {
	return append(mainContainers(template), helperContainers(template.Sidecars, template)...)
}

// mainContainers are those whose commands are the step's work. An action's has only a name.
func mainContainers(template *spec.Template) []corev1.Container {
	var main corev1.Container
	switch {
	case template.ContainerSet != nil:
		members := make([]corev1.Container, len(template.ContainerSet.Containers))
		for i, member := range template.ContainerSet.Containers {
			members[i] = member.Container
			members[i].VolumeMounts = slices.Concat(member.VolumeMounts, template.ContainerSet.VolumeMounts)
		}
		return members
	case template.Script != nil:
		main = template.Script.Container
	case template.Container != nil:
		main = *template.Container
	}
	main.Name = spec.MainContainer
	return []corev1.Container{main}
}

// helperContainers are init containers or sidecars, with the main container's mounts if they ask.
func helperContainers(helpers []spec.HelperContainer, template *spec.Template) []corev1.Container {
	mirrored := mainContainers(template)[0].VolumeMounts
	if template.ContainerSet != nil {
		mirrored = template.ContainerSet.VolumeMounts
	}
	var all []corev1.Container
	for _, helper := range helpers {
		for _, mount := range mirrored {
			own := slices.ContainsFunc(helper.VolumeMounts, func(m corev1.VolumeMount) bool { return m.MountPath == mount.MountPath })
			if ptr.Deref(helper.MirrorVolumeMounts, false) && !own {
				helper.VolumeMounts = append(slices.Clip(helper.VolumeMounts), mount)
			}
		}
		all = append(all, helper.Container)
	}
	return all
}

// mirroring names the helpers that ask for the main container's mounts, to which the pod-manager adds those of the inputs.
func mirroring(template *spec.Template) (names []string) {
	for _, helper := range slices.Concat(template.InitContainers, template.Sidecars) {
		if ptr.Deref(helper.MirrorVolumeMounts, false) {
			names = append(names, helper.Name)
		}
	}
	return names
}

func tasks(template *spec.Template, captureResult bool) ([]*executorv1.Task, error) {
	set := template.ContainerSet
	if set == nil {
		return []*executorv1.Task{mainTask(template, captureResult)}, nil
	}
	retries, pause, err := setRetries(set.RetryStrategy)
	if err != nil {
		return nil, fmt.Errorf("containerSet.retryStrategy.%w", err)
	}
	var all []*executorv1.Task
	for _, member := range set.Containers {
		task := &executorv1.Task{Container: member.Name, Role: executorv1.Role_ROLE_MAIN}
		if member.Name == spec.MainContainer {
			task = mainTask(template, captureResult)
		}
		task.After, task.Retries, task.RetryPause = member.Dependencies, retries, pause
		all = append(all, task)
	}
	return all, nil
}

// setRetries reads `retries` as Argo does, as the number of tries in all.
func setRetries(strategy *spec.SetRetryStrategy) (int32, *durationpb.Duration, error) {
	if strategy == nil || strategy.Retries == nil {
		return 0, nil, nil
	}
	tries, err := spec.ParseCount(strategy.Retries)
	if err != nil {
		return 0, nil, fmt.Errorf("retries: %w", err)
	}
	pause, err := values.Duration("duration", strategy.Duration)
	return int32(min(max(tries-1, 0), math.MaxInt32)), durationpb.New(pause), err // bounded
}

func mainTask(template *spec.Template, captureResult bool) *executorv1.Task {
	task := &executorv1.Task{Container: spec.MainContainer, Role: executorv1.Role_ROLE_MAIN, CaptureResult: captureResult}
	if template.Script != nil && template.Script.Source != "" {
		task.Script = []byte(template.Script.Source)
	}
	for _, output := range template.Outputs.Parameters {
		if from := output.ValueFrom; from != nil && from.Path != "" {
			file := &executorv1.OutputFile{Name: output.Name, Path: from.Path, Default: (*string)(from.Default)}
			task.OutputParameters = append(task.OutputParameters, file)
		}
	}
	return task
}

// defaultRequests are what Argo charges a container that requests nothing.
var defaultRequests = corev1.ResourceList{corev1.ResourceCPU: resource.MustParse("100m"), corev1.ResourceMemory: resource.MustParse("100Mi")}

// resourceUnits are the amounts that Argo counts as one.
var resourceUnits = map[corev1.ResourceName]float64{corev1.ResourceMemory: 100 << 20, corev1.ResourceStorage: 10 << 30, corev1.ResourceEphemeralStorage: 10 << 30}

// Usage is what a pod's containers requested, times the seconds for which the commands of an ended attempt ran.
func Usage(template *spec.Template, attempt *landfallv1.Attempt) map[string]int64 {
	amounts := map[string]float64{}
	for _, container := range containers(template) {
		requests := maps.Clone(defaultRequests)
		maps.Copy(requests, container.Resources.Limits)
		maps.Copy(requests, container.Resources.Requests)
		for name, quantity := range requests {
			amounts[string(name)] += quantity.AsApproximateFloat64() / cmp.Or(resourceUnits[name], 1)
		}
	}
	seconds := max(attempt.FinishedAt.AsTime().Sub(attempt.ClaimedAt.AsTime()).Seconds(), 0)
	used := map[string]int64{}
	for name, amount := range amounts {
		used[name] = int64(amount * seconds)
	}
	return used
}
