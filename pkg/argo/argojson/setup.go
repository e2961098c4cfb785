package argojson

import (
	"encoding/json"

	corev1 "k8s.io/api/core/v1"

	"github.com/landfall-workflows/landfall/pkg/spec"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
)

// Repository is where a workflow's artifacts go, and where that was read from.
type Repository struct {
	spec.ArtifactRepositoryRef `json:",inline"`

	Namespace string `json:"namespace,omitempty"`
	// Default says that it is the server's own setting.
	Default    bool            `json:"default,omitempty"`
	Definition json.RawMessage `json:"artifactRepository,omitempty"`
}

func repositoryOf(run *landfallv1.Workflow, chosen *landfallv1.ArtifactRepository) *Repository {
	if chosen == nil {
		return nil
	}
	view := &Repository{Default: chosen.GetConfigMap() == "", Definition: json.RawMessage(chosen.GetDefinition())}
	if !view.Default {
		view.ConfigMap, view.Key, view.Namespace = chosen.GetConfigMap(), chosen.GetKey(), run.GetNamespace()
	}
	return view
}

func volumesOf(claims []*landfallv1.VolumeClaim) (volumes []corev1.Volume) {
	for _, claim := range claims {
		source := &corev1.PersistentVolumeClaimVolumeSource{ClaimName: claim.GetClaim()}
		volumes = append(volumes, corev1.Volume{Name: claim.GetVolume(), VolumeSource: corev1.VolumeSource{PersistentVolumeClaim: source}})
	}
	return volumes
}

func templatesOf(called []*landfallv1.CalledTemplate) map[string]json.RawMessage {
	templates := make(map[string]json.RawMessage, len(called))
	for _, template := range called {
		templates[scopeOf(template.GetSource())+"/"+template.GetName()] = json.RawMessage(template.GetDefinition())
	}
	return templates
}

func scopeOf(source *landfallv1.TemplateRevision) string {
	if source.GetClusterScope() {
		return "cluster/" + source.GetName()
	}
	return "namespaced/" + source.GetName()
}
