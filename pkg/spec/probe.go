package spec

import (
	"bytes"
	"encoding/json"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// The templates of a [Probe], which run in this order.
const (
	ProbeConnect = "connect"
	ProbeStore   = "store"
)

// probeSeconds is how long a probe may run, and how long it then stays if nobody deletes it.
const probeSeconds = 900

// Probe is the workflow that finds out whether steps can run in a namespace, under a service account
// or else the default one. Its steps are each an empty [Chore], so it needs no image but the executor's.
func Probe(account string) *Workflow {
	in := Artifact{Name: "probe", Path: "/tmp/landfall-probe", ArtifactLocation: ArtifactLocation{Raw: &RawArtifact{Data: "probe"}}}
	out := Artifact{Name: in.Name, Path: in.Path, ArtifactGC: &ArtifactGC{Strategy: "OnWorkflowDeletion"}}
	return &Workflow{
		TypeMeta:   metav1.TypeMeta{APIVersion: APIVersion, Kind: KindWorkflow},
		ObjectMeta: metav1.ObjectMeta{GenerateName: "landfall-doctor-"},
		Spec: WorkflowSpec{
			Entrypoint:            "probe",
			PodSettings:           PodSettings{ServiceAccountName: account},
			ActiveDeadlineSeconds: new(int64(probeSeconds)),
			TTLStrategy:           &TTLStrategy{SecondsAfterCompletion: new(int32(probeSeconds))},
			Templates: []Template{
				{Name: "probe", Steps: [][]Step{{{Name: ProbeConnect, Template: ProbeConnect}}, {{Name: ProbeStore, Template: ProbeStore}}}},
				{Name: ProbeConnect, Chore: &Chore{}},
				{Name: ProbeStore, Chore: &Chore{}, Inputs: Arguments{Artifacts: []Artifact{in}}, Outputs: Outputs{Arguments: Arguments{Artifacts: []Artifact{out}}}},
			},
		},
	}
}

// IsProbe reports whether a workflow is exactly the [Probe] for the default account.
func IsProbe(w *Workflow) bool {
	submitted, err := json.Marshal(w.Spec)
	probe, probeErr := json.Marshal(Probe("").Spec)
	return err == nil && probeErr == nil && bytes.Equal(submitted, probe)
}
