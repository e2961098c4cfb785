package argojson

import (
	"encoding/json"
	"path"
	"slices"
	"strings"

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
	object := &Repository{Default: chosen.GetConfigMap() == "", Definition: json.RawMessage(chosen.GetDefinition())}
	if !object.Default {
		object.ConfigMap, object.Key, object.Namespace = chosen.GetConfigMap(), chosen.GetKey(), run.GetNamespace()
	}
	return object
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

// Locks are what a workflow and its nodes hold or wait for.
type Locks struct {
	Mutexes    LockList `json:"mutex,omitzero"`
	Semaphores LockList `json:"semaphore,omitzero"`
}

// LockList is the locks of one kind.
type LockList struct {
	Holding []Lock `json:"holding,omitempty"`
	Waiting []Lock `json:"waiting,omitempty"`
}

// Lock is a mutex with its holder, or a semaphore with its holders. Only this workflow's are named,
// since another's may be in a namespace that the reader cannot see.
type Lock struct {
	Mutex     string   `json:"mutex,omitempty"`
	Holder    string   `json:"holder,omitempty"`
	Semaphore string   `json:"semaphore,omitempty"`
	Holders   []string `json:"holders,omitempty"`
}

func locksOf(run *landfallv1.Workflow, uses []*landfallv1.LockUse) (locks Locks) {
	for _, use := range uses {
		holder := path.Join(run.GetNamespace(), run.GetName(), use.GetNodeId())
		_, name, _ := strings.Cut(use.GetName(), "/")
		switch isMutex := strings.HasPrefix(name, "Mutex/"); {
		case isMutex && use.GetHeld():
			findOrAdd(&locks.Mutexes.Holding, Lock{Mutex: use.GetName()}).Holder = holder
		case isMutex:
			findOrAdd(&locks.Mutexes.Waiting, Lock{Mutex: use.GetName()})
		case use.GetHeld():
			lock := findOrAdd(&locks.Semaphores.Holding, Lock{Semaphore: use.GetName()})
			lock.Holders = append(lock.Holders, holder)
		default:
			findOrAdd(&locks.Semaphores.Waiting, Lock{Semaphore: use.GetName()})
		}
	}
	return locks
}

// findOrAdd finds a lock in a list by its name, adding it if need be.
func findOrAdd(list *[]Lock, named Lock) *Lock {
	i := slices.IndexFunc(*list, func(lock Lock) bool { return lock.Mutex == named.Mutex && lock.Semaphore == named.Semaphore })
	if i < 0 {
		i, *list = len(*list), append(*list, named)
	}
	return &(*list)[i]
}
