package engine

import (
	"fmt"
	"math"
	"slices"

	"google.golang.org/protobuf/types/known/durationpb"
	corev1 "k8s.io/api/core/v1"

	"github.com/landfall-workflows/landfall/pkg/language/expression"
	"github.com/landfall-workflows/landfall/pkg/spec"
	executorv1 "github.com/landfall-workflows/landfall/proto/landfall/executor/v1"
	orchestratorv1 "github.com/landfall-workflows/landfall/proto/landfall/orchestrator/v1"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
)

// addContainerNodes gives each member of a containerSet a node, after those that it depends on.
func (r *Run) addContainerNodes(pod *node) {
	set := r.template(pod).ContainerSet
	if set == nil || len(pod.members) > 0 {
		return
	}
	ids := map[string]string{}
	var add func(name string) string
	add = func(name string) string {
		if ids[name] != "" {
			return ids[name]
		}
		resolved, _ := expression.SubstituteKnown(name, r.templateScope(pod))
		at := inside(pod, pod.Name+"."+resolved)
		at.boundary = pod
		member := set.Containers[slices.IndexFunc(set.Containers, func(c spec.SetContainer) bool { return c.Name == name })]
		for _, need := range member.Dependencies {
			at.after = append(at.after, add(need))
		}
		n := r.create(at, containerNode)
		n.runs(pod.callee())
		r.waitForPod(n)
		ids[name] = n.Id
		return n.Id
	}
	for _, member := range set.Containers {
		add(member.Name)
	}
}

func (r *Run) waitForPod(n *node) {
	wait := &landfallv1.Wait{
		Reason: landfallv1.WaitReason_WAIT_REASON_POD_STARTING, Message: "its pod, and the containers that it depends on",
		Next: "it starts after them, or ends with its pod",
	}
	if n.Phase == running {
		wait = &landfallv1.Wait{Reason: landfallv1.WaitReason_WAIT_REASON_COMMAND, Message: "its command is running", Next: "it ends with its command or its pod"}
	}
	r.wait(n, wait, noLimit)
}

// updateContainers takes what an attempt that has been claimed says of its containers.
func (r *Run) updateContainers(pod *node, snapshots []*orchestratorv1.ContainerSnapshot) {
	for _, n := range pod.members {
		index := slices.IndexFunc(snapshots, func(c *orchestratorv1.ContainerSnapshot) bool { return pod.Name+"."+c.Name == n.Name })
		if n.ended() || index < 0 {
			continue
		}
		if started := snapshots[index].StartedAt; started != nil {
			n.Phase, n.StartedAt = running, started
			r.waitForPod(n)
		}
		if ending := snapshots[index].Ending; ending != nil {
			r.end(n, because(ending.Cause, ending.Message))
			r.advance(n)
		}
	}
}

// endWithMembers ends a node, and with it the containers that have no ending of their own.
func (r *Run) endWithMembers(pod *node, how outcome) {
	for _, n := range pod.members {
		if n.Type == containerNode && !n.ended() {
			r.end(n, how)
			r.advance(n)
		}
	}
	r.end(pod, how)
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
			if isTrue(helper.MirrorVolumeMounts) && !own {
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
		if isTrue(helper.MirrorVolumeMounts) {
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
	pause, err := optionalDuration("duration", strategy.Duration)
	return int32(min(max(tries-1, 0), math.MaxInt32)), durationpb.New(pause), err // bounded
}
