package artifactgc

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
	// batchSize keeps a helper's manifest and its launch small.
	batchSize = 1000
	// keptSeconds is how long a helper that has succeeded can still be seen. One that has failed stays.
	keptSeconds = 600
)

// retries go on for about a day.
var retries = spec.RetryStrategy{
	RetryPolicy: spec.RetryAlways, Limit: new(intstr.FromInt32(32)),
	Backoff: &spec.Backoff{Duration: "5s", Factor: new(intstr.FromInt32(2)), Cap: "1h"},
}

// Deleters returns the workflows that delete a run's artifacts: one for each service account and
// pod metadata that they ask for. They have a generateName, and no name yet.
func Deleters(owner *definition.Resolved, definitions []string) (helpers []*spec.Workflow, err error) {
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
			helpers = append(helpers, deleter(owner, batch))
		}
	}
	return helpers, nil
}

// withoutTags replaces what would be a tag in data by one that gives the same text. In JSON, only a string can hold "{{".
func withoutTags(document string) []byte {
	return []byte(strings.ReplaceAll(document, "{{", `{{='\\x7b\\x7b'}}`))
}

func helperMeta(namespace, owner, work string) metav1.ObjectMeta {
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

func deleter(owner *definition.Resolved, artifacts []spec.Artifact) *spec.Workflow {
	own, name, settings := owner.Spec(), owner.Workflow.Name, *artifacts[0].ArtifactGC
	for i := range artifacts {
		artifacts[i].ArtifactGC = nil
	}
	workflow := &spec.Workflow{
		TypeMeta:   metav1.TypeMeta{APIVersion: spec.APIVersion, Kind: spec.KindWorkflow},
		ObjectMeta: helperMeta(owner.Workflow.Namespace, name, "gc"),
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

// mentioned returns the parameters that tags in a helper's settings may need. The others are not to outlive their workflow.
func mentioned(parameters []spec.Parameter, helper spec.WorkflowSpec) []spec.Parameter {
	var tagged strings.Builder
	expression.Walk(helper, "", func(_, text string) { tagged.WriteString(text) })
	return slices.DeleteFunc(slices.Clone(parameters), func(p spec.Parameter) bool { return !strings.Contains(tagged.String(), p.Name) })
}

// copyRetries go on for about twenty minutes. The log can be read from Landfall's own store all the while.
const copyRetries = 8

// LogCopier returns the workflow that copies a log from Landfall's own store to its other location, in a
// pod with these settings. It has a generateName, and no name yet.
func LogCopier(namespace, owner string, log spec.Artifact, pod spec.WorkflowSpec) (*spec.Workflow, error) {
	in := spec.Artifact{Name: log.Name, Path: "/tmp/" + log.Stored.Key, Archive: log.Archive, ArtifactLocation: spec.ArtifactLocation{Stored: log.Stored}}
	out := in
	out.ArtifactLocation = log.WithoutStored()
	tries := retries
	tries.Limit = new(intstr.FromInt32(copyRetries))
	pod.Entrypoint, pod.Templates = "copy", []spec.Template{{
		Name: "copy", Chore: &spec.Chore{}, RetryStrategy: &tries,
		Inputs: spec.Arguments{Artifacts: []spec.Artifact{in}}, Outputs: spec.Outputs{Arguments: spec.Arguments{Artifacts: []spec.Artifact{out}}},
	}}
	pod.PodGC, pod.TTLStrategy = &spec.PodGC{Strategy: "OnPodCompletion"}, &spec.TTLStrategy{SecondsAfterSuccess: new(int32(keptSeconds))}
	text, err := json.Marshal(pod)
	if err != nil {
		return nil, err
	}
	workflow := &spec.Workflow{TypeMeta: metav1.TypeMeta{APIVersion: spec.APIVersion, Kind: spec.KindWorkflow}, ObjectMeta: helperMeta(namespace, owner, "log")}
	return workflow, json.Unmarshal(withoutTags(string(text)), &workflow.Spec)
}
