package spec

import (
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"
)

const (
	copyChorePrefix  = "landfall-cp-"
	annotationCopyOf = "landfall.io/copy-of"
)

// CopyChore is the helper workflow that copies an output artifact of owner into Landfall's own store. It
// leaves the copy at the key that is its name, until it is deleted. If nobody waits for it, it deletes itself.
func CopyChore(id, owner, account string, from ArtifactLocation) *Workflow {
	name := copyChorePrefix + id
	in := Artifact{Name: "artifact", Path: "/tmp/" + name, Archive: &Archive{None: &struct{}{}}, ArtifactLocation: from}
	out := in
	out.ArtifactLocation = ArtifactLocation{Stored: &StoredArtifact{Key: name}}
	out.ArtifactGC = &ArtifactGC{Strategy: OnWorkflowDeletion}
	return &Workflow{
		TypeMeta:   metav1.TypeMeta{APIVersion: APIVersion, Kind: KindWorkflow},
		ObjectMeta: metav1.ObjectMeta{Name: name, Annotations: map[string]string{annotationCopyOf: owner}},
		Spec: WorkflowSpec{
			Entrypoint:  "copy",
			PodSettings: PodSettings{ServiceAccountName: account},
			TTLStrategy: &TTLStrategy{SecondsAfterCompletion: new(int32(3600))},
			Templates: []Template{{
				Name: "copy", Chore: &Chore{},
				Inputs: Arguments{Artifacts: []Artifact{in}}, Outputs: Outputs{Arguments: Arguments{Artifacts: []Artifact{out}}},
			}},
		},
	}
}

// CopyChoreOf gives the ID and the owner of a workflow that says it is a [CopyChore].
func CopyChoreOf(w *Workflow) (id, owner string, ok bool) {
	id, ok = strings.CutPrefix(w.Name, copyChorePrefix)
	owner = w.Annotations[annotationCopyOf]
	return id, owner, ok && len(validation.IsDNS1123Subdomain(owner)) == 0
}
