package references

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/landfall-workflows/landfall/pkg/artifact/storekey"
	"github.com/landfall-workflows/landfall/pkg/spec"
	podmanagerv1 "github.com/landfall-workflows/landfall/proto/landfall/podmanager/v1"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/engine"
)

// Findings are what some of a run's nodes and launches mean for the store.
type Findings struct {
	// Keys are those that the run refers to.
	Keys Set
	// Temporary are the outputs that go once nothing refers to them: by key, the attempt that stores each.
	// They are known from the launch on, since an attempt that is lost never reports what it has stored.
	Temporary map[string]string
	// Permanent are the keys of outputs that stay whatever becomes of their workflow.
	Permanent Set
	// Collected are the keys that the user has named and put under artifactGC. Whatever an earlier
	// workflow stored there is overwritten, and so no longer permanent.
	Collected []string
}

// InChanges returns the findings in a reconciliation's changes.
func InChanges(changes engine.Changes) Findings {
	workflow := changes.Run.Workflow
	f := Findings{Keys: Set{}, Temporary: map[string]string{}, Permanent: Set{}}
	for _, record := range changes.Nodes {
		f.Keys.addArtifacts(record.Node.GetInputs().GetArtifacts())
		f.Keys.addArtifacts(record.Node.GetOutputs().GetArtifacts())
		f.Keys.addParameters(record.Node.GetOutputs())
	}
	for _, c := range changes.LogCopies {
		f.Temporary[c.Log.Stored.Key] = c.AttemptID
	}
	generated := Set{}
	generated.add(changes.GeneratedKeys...)
	if _, _, copies := spec.CopyChoreOf(&spec.Workflow{ObjectMeta: metav1.ObjectMeta{Name: workflow.Name, Annotations: workflow.Annotations}}); copies {
		// Landfall chose its key too, and an interrupted `cp` must leave nothing behind.
		generated.add(workflow.Name)
	}
	for _, order := range changes.Orders {
		if launch := order.GetLaunch(); launch != nil {
			f.addLaunch(launch, generated)
		}
	}
	f.Keys.collapse(workflow.Uid)
	return f
}

func (f *Findings) addLaunch(launch *podmanagerv1.Launch, generated Set) {
	f.Keys.addArtifacts(launch.InputArtifacts)
	f.Keys.add(locatedKeys(string(launch.Action))...)
	outputs := slices.Clone(launch.OutputArtifacts)
	for _, log := range launch.LogArtifacts {
		outputs = append(outputs, log)
	}
	for _, output := range outputs {
		f.addOutput(launch.AttemptId, output, generated)
	}
}

func (f *Findings) addOutput(attemptID string, output *landfallv1.Artifact, generated Set) {
	key, strategy, stored := Stored(output.GetDefinition())
	if !stored {
		return
	}
	f.Keys[key] = strategy == spec.OnWorkflowCompletion
	switch _, isGenerated := generated[key]; {
	case isGenerated && strategy != spec.NeverCollected:
		f.Temporary[key] = attemptID
	case strategy == spec.OnWorkflowCompletion || strategy == spec.OnWorkflowDeletion:
		f.Collected = append(f.Collected, key)
	default:
		f.Permanent.add(key)
	}
}

// Stored returns the key and the artifactGC strategy of an output, if it is in Landfall's own store.
func Stored(definition string) (key, strategy string, stored bool) {
	var artifact spec.Artifact
	if json.Unmarshal([]byte(definition), &artifact) != nil || artifact.Stored == nil {
		return "", "", false
	}
	key, ok := storekey.Clean(artifact.Stored.Key)
	return key, cmp.Or(artifact.ArtifactGC, &spec.ArtifactGC{}).Strategy, ok && key != "" && len(key) <= longestKey
}

// collapse lets one reference to a run's own directory stand for all those into it.
func (s Set) collapse(uid string) {
	for key, early := range s {
		if !early && strings.HasPrefix(key, uid+"/") {
			delete(s, key)
			s.add(uid)
		}
	}
}
