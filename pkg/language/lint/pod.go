package lint

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"

	"github.com/landfall-workflows/landfall/pkg/language/expression"
	"github.com/landfall-workflows/landfall/pkg/spec"
)

const onlyInPod = "applies only to a template that runs in a pod"

func (l *linter) pod(field string, t *spec.Template) {
	l.podSettings(field, &t.PodSettings)
	if len(t.ResourceClaims) > 0 && !t.Body().InPod() {
		l.fail(field+".resourceClaims", onlyInPod, "set it on the templates that do the work")
	}
	if t.Container != nil {
		l.container(field+".container", t.Container, t)
	}
	if t.Script != nil {
		l.container(field+".script", &t.Script.Container, t)
	}
	names := uniqueNames{spec.MainContainer: t.ContainerSet == nil}
	if t.ContainerSet != nil {
		l.containerSet(field+".containerSet", t, names)
	}
	l.extraContainers(field+".initContainers", t.InitContainers, t, names)
	l.extraContainers(field+".sidecars", t.Sidecars, t, names)
	if t.Daemon != nil && *t.Daemon && !t.Body().InPod() {
		l.warn(field+".daemon", onlyInPod, "set it on the template that runs the server")
	}
}

func (l *linter) container(field string, c *corev1.Container, t *spec.Template) {
	if c.Image == "" && l.Mode != ClientSide {
		l.fail(field+".image", "is missing", "name the image to run")
	}
	l.mounts(field+".volumeMounts", c.VolumeMounts, t)
}

func (l *linter) mounts(field string, mounts []corev1.VolumeMount, t *spec.Template) {
	own := volumeNames(t.Volumes)
	paths := uniqueNames{}
	for i, mount := range mounts {
		at := index(field, i)
		if paths[mount.MountPath] {
			l.fail(at+".mountPath", quoted(mount.MountPath)+" is mounted twice", "remove one of the two")
		}
		paths[mount.MountPath] = true
		// Only a warning: a volume may have a tag for a name, and the template may never run.
		if !l.stored && l.Mode != ClientSide && !own[mount.Name] && !l.volumes[mount.Name] && !expression.HasTags(mount.Name) {
			l.warn(at+".name", "no volume is named "+quoted(mount.Name), l.suggest(mount.Name, maps.Keys(l.volumes), "add it to volumes"))
		}
	}
}

func workflowVolumes(s *spec.WorkflowSpec) map[string]bool {
	names := volumeNames(s.Volumes)
	for i := range s.VolumeClaimTemplates {
		names[s.VolumeClaimTemplates[i].Name] = true
	}
	return names
}

func volumeNames(volumes []corev1.Volume) map[string]bool {
	names := map[string]bool{}
	for i := range volumes {
		names[volumes[i].Name] = true
	}
	return names
}

func (l *linter) podSettings(field string, settings *spec.PodSettings) {
	if settings.Executor != nil && settings.Executor.ServiceAccountName != "" {
		l.warn(field+".executor.serviceAccountName", "is not needed: the executor uses no Kubernetes permissions", "remove it")
	}
	if patch := settings.PodSpecPatch; patch != "" && !expression.HasTags(patch) {
		l.podSpecPatch(field+".podSpecPatch", patch)
	}
	if resources := settings.PodResources; resources != nil {
		l.podResources(field+".podResources.limits", resources.Limits)
		l.podResources(field+".podResources.requests", resources.Requests)
		if len(resources.Claims) > 0 {
			l.fail(field+".podResources.claims", "does not apply to a whole pod", "put the claims in the container's resources")
		}
	}
}

func (l *linter) podSpecPatch(field, patch string) {
	document, err := []byte(patch), error(nil)
	if !json.Valid(document) {
		document, err = yaml.YAMLToJSON(document)
	}
	if err == nil {
		err = json.Unmarshal(document, &corev1.PodSpec{})
	}
	if err != nil {
		l.fail(field, "is not part of a pod's spec: "+err.Error(), "write it as a YAML or JSON mapping, inside a string")
	}
}

func (l *linter) podResources(field string, resources corev1.ResourceList) {
	for _, name := range slices.Sorted(maps.Keys(resources)) {
		if name != corev1.ResourceCPU && name != corev1.ResourceMemory && !strings.HasPrefix(string(name), corev1.ResourceHugePagesPrefix) {
			l.fail(field+"."+string(name), "a whole pod takes only cpu, memory and hugepages-*", "put it in the container's resources")
		}
	}
}
