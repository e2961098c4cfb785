package garbage

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/landfall-workflows/landfall/pkg/language/definition"
	"github.com/landfall-workflows/landfall/pkg/language/expression"
	"github.com/landfall-workflows/landfall/pkg/spec"
)

const (
	// batchSize keeps a chore's manifest and its launch small.
	batchSize = 1000
	// keptSeconds is how long a chore that has succeeded can still be seen. One that has failed stays.
	keptSeconds = 600
)

// retries go on for about a day.
var retries = spec.RetryStrategy{
	RetryPolicy: spec.RetryAlways, Limit: new(intstr.FromInt32(32)),
	Backoff: &spec.Backoff{Duration: "5s", Factor: new(intstr.FromInt32(2)), Cap: "1h"},
}

// Chores returns the workflows that delete a run's artifacts: one for each service account and
// pod metadata that they ask for. They have a generateName, and no name yet.
func Chores(owner *definition.Resolved, definitions []string) (chores []*spec.Workflow, err error) {
	groups := map[string][]spec.Artifact{}
	for _, definition := range slices.Compact(slices.Sorted(slices.Values(definitions))) {
		artifact, err := parse(definition)
		if err != nil {
			return nil, fmt.Errorf("read an artifact of %s: %w", owner.Workflow.Name, err)
		}
		group := fmt.Sprintf("%q %q", artifact.ArtifactGC.ServiceAccountName, cmp.Or(artifact.ArtifactGC.PodMetadata, &spec.Metadata{}))
		groups[group] = append(groups[group], artifact)
	}
	for _, group := range slices.Sorted(maps.Keys(groups)) {
		for batch := range slices.Chunk(groups[group], batchSize) {
			chores = append(chores, chore(owner, batch))
		}
	}
	return chores, nil
}

// withoutTags replaces what would be a tag in data by one that gives the same text. In JSON, only a string can hold "{{".
func withoutTags(document string) []byte {
	return []byte(strings.ReplaceAll(document, "{{", `{{='\\x7b\\x7b'}}`))
}

func choreMeta(namespace, owner, work string) metav1.ObjectMeta {
	return metav1.ObjectMeta{
		Namespace: namespace, GenerateName: strings.TrimRight(owner[:min(len(owner), 50-len(work))], ".-") + "-" + work + "-",
		Labels: map[string]string{spec.LabelArtifactsOf: owner},
	}
}

// parse keeps only what deletion needs.
func parse(definition string) (spec.Artifact, error) {
	var plain, escaped spec.Artifact
	err := cmp.Or(json.Unmarshal([]byte(definition), &plain), json.Unmarshal(withoutTags(definition), &escaped))
	return spec.Artifact{
		Name: plain.Name, Archive: plain.Archive, ArtifactLocation: escaped.ArtifactLocation, ArtifactGC: cmp.Or(plain.ArtifactGC, &spec.ArtifactGC{}),
	}, err
}

func chore(owner *definition.Resolved, artifacts []spec.Artifact) *spec.Workflow {
	own, name, settings := owner.Spec(), owner.Workflow.Name, *artifacts[0].ArtifactGC
	for i := range artifacts {
		artifacts[i].ArtifactGC = nil
	}
	workflow := &spec.Workflow{
		TypeMeta:   metav1.TypeMeta{APIVersion: spec.APIVersion, Kind: spec.KindWorkflow},
		ObjectMeta: choreMeta(owner.Workflow.Namespace, name, "gc"),
		Spec: spec.WorkflowSpec{
			Entrypoint: "delete",
			Templates:  []spec.Template{{Name: "delete", Chore: &spec.Chore{Delete: artifacts}, RetryStrategy: new(retries)}},
			PodSettings: spec.PodSettings{
				ServiceAccountName: cmp.Or(settings.ServiceAccountName, own.ServiceAccountName),
				PodSpecPatch:       cmp.Or(own.ArtifactGC, &spec.WorkflowArtifactGC{}).PodSpecPatch,
			},
			PodMetadata:      settings.PodMetadata,
			ImagePullSecrets: own.ImagePullSecrets,
			PodGC:            &spec.PodGC{Strategy: "OnPodCompletion"},
			TTLStrategy:      &spec.TTLStrategy{SecondsAfterSuccess: new(int32(keptSeconds))},
		},
	}
	workflow.Spec.Arguments.Parameters = mentioned(own.Arguments.Parameters, workflow.Spec)
	return workflow
}

// mentioned returns the parameters that tags in a chore's settings may need. The others are not to outlive their workflow.
func mentioned(parameters []spec.Parameter, chore spec.WorkflowSpec) []spec.Parameter {
	var tagged strings.Builder
	expression.Walk(chore, "", func(_, text string) { tagged.WriteString(text) })
	return slices.DeleteFunc(slices.Clone(parameters), func(p spec.Parameter) bool { return !strings.Contains(tagged.String(), p.Name) })
}
