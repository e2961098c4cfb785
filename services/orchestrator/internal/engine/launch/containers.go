package launch

import (
	"fmt"
	"maps"
	"math"
	"slices"

	"google.golang.org/protobuf/types/known/durationpb"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/utils/ptr"

	"github.com/landfall-workflows/landfall/pkg/spec"
	executorv1 "github.com/landfall-workflows/landfall/proto/landfall/executor/v1"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/engine/values"
)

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

// Usage is what a pod's containers requested, times the seconds for which the commands of an ended attempt ran.
func Usage(template *spec.Template, attempt *landfallv1.Attempt) map[string]int64 {
	amounts := map[string]float64{}
	for _, container := range containers(template) {
		requests := maps.Clone(defaultRequests)
		maps.Copy(requests, container.Resources.Limits)
		maps.Copy(requests, container.Resources.Requests)
		for name, quantity := range requests {
			amounts[string(name)] += quantity.AsApproximateFloat64() / resourceUnit(name)
		}
	}
	seconds := max(attempt.FinishedAt.AsTime().Sub(attempt.ClaimedAt.AsTime()).Seconds(), 0)
	used := map[string]int64{}
	for name, amount := range amounts {
		used[name] = int64(amount * seconds)
	}
	return used
}

// resourceUnit is the amount that Argo counts as one.
func resourceUnit(name corev1.ResourceName) float64 {
	switch name {
	case corev1.ResourceMemory:
		return 100 << 20
	case corev1.ResourceStorage, corev1.ResourceEphemeralStorage:
		return 10 << 30
	default:
		return 1
	}
}
