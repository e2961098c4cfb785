package lint

import (
	"maps"

	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/landfall-workflows/landfall/pkg/language/expression"
	"github.com/landfall-workflows/landfall/pkg/spec"
)

// extraContainers checks init containers or sidecars. taken holds the names of the pod's other containers.
func (l *linter) extraContainers(field string, containers []spec.HelperContainer, t *spec.Template, taken uniqueNames) {
	if len(containers) > 0 && !t.Body().InPod() {
		l.warn(field, onlyInPod, "set them on the templates that do the work")
		return
	}
	for i := range containers {
		l.containerName(index(field, i), containers[i].Name, taken)
		l.container(index(field, i), &containers[i].Container, t)
	}
}

func (l *linter) containerName(field, name string, taken uniqueNames) {
	switch {
	case expression.HasTags(name):
	case name == "init" || name == "wait":
		l.fail(field+".name", quoted(name)+" is kept for the executor's own container", "choose another name")
	case name != "" && len(validation.IsDNS1123Label(name)) > 0:
		l.fail(field+".name", quoted(name)+" is not a valid name of a container", dnsLabelFix(name))
	default:
		l.name(field, name, nodeName, taken)
	}
}

func (l *linter) containerSet(field string, t *spec.Template, taken uniqueNames) {
	set := t.ContainerSet
	if len(set.Containers) == 0 {
		l.fail(field+".containers", "is empty", "add a container")
		return
	}
	for i := range set.Containers {
		at := index(field+".containers", i)
		l.containerName(at, set.Containers[i].Name, taken)
		l.container(at, &set.Containers[i].Container, t)
	}
	if !taken[spec.MainContainer] && len(t.Inputs.Artifacts)+len(t.Outputs.Parameters)+len(t.Outputs.Artifacts) > 0 {
		l.fail(field+".containers", `has none named "main", which input artifacts and outputs need`, "rename the container that has the files")
	}
	l.mounts(field+".volumeMounts", set.VolumeMounts, t)
	l.containerOrder(field+".containers", set.Containers)
	if retry := set.RetryStrategy; retry != nil {
		l.count(field+".retryStrategy.retries", retry.Retries)
		l.duration(field+".retryStrategy.duration", retry.Duration)
	}
}

func (l *linter) containerOrder(field string, containers []spec.SetContainer) {
	positions := make(map[string]int, len(containers))
	for i := range containers {
		positions[containers[i].Name] = i
	}
	parents := make(graph, len(containers))
	for i := range containers {
		for d, name := range containers[i].Dependencies {
			if parent, ok := positions[name]; ok {
				parents[i] = append(parents[i], parent)
			} else {
				l.fail(index(index(field, i)+".dependencies", d), "no container is named "+quoted(name),
					l.suggest(name, maps.Keys(positions), "name a container of this set"))
			}
		}
	}
	_, cycles := parents.sort()
	for _, cycle := range cycles {
		names := describeCycle(cycle, func(i int) string { return containers[i].Name })
		l.fail(index(field, cycle[0]), "these containers depend on each other in a cycle: "+names, "remove one of the dependencies")
	}
}
