// Package fingerprint owns what makes two runs of a step the same work. It does no I/O.
//
// A fingerprint covers what a step is given. It cannot cover what lies behind a name: an image's tag,
// a Secret, or the content of a key or a volume. A journal adds those as further parts.
package fingerprint

import (
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"maps"
	"reflect"
	"regexp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/landfall-workflows/landfall/pkg/spec"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
)

// Fingerprint holds a digest of each part of a step, under the words that name the part to a user.
// Fingerprints are stored, so a change to those words makes every earlier step differ.
type Fingerprint map[string]string

// Step is a step that runs in a pod, with all of its tags replaced.
type Step struct {
	// Workflow is the name of its workflow.
	Workflow string
	Template spec.Template
	// Shared holds the fields of the workflow's spec that shape every pod.
	Shared spec.WorkflowSpec
	// Volumes are those that it mounts. The template's and the workflow's own lists do not count.
	Volumes []corev1.Volume
	// Repository describes where artifacts are that have no whole location. It leaves out what names the
	// run, since a default location is passed on by reference.
	Repository string
}

const (
	ownNamePart     = "the workflow's name, which it reads from its environment"
	templatePart    = "the template"
	parameterPrefix = "the input "
	artifactPrefix  = "the input artifact "
)

// ownName matches the variables, and the fields of the downward API, that tell a pod which workflow it is in.
var ownName = regexp.MustCompile(`ARGO_WORKFLOW_NAME|ARGO_NODE_ID|\['workflows\.argoproj\.io/(workflow|node-id|node-name)'\]`)

// Of returns the fingerprint of a step, less its inputs.
func Of(step Step) Fingerprint {
	f, template, shared := Fingerprint{}, step.Template, step.Shared
	for _, output := range template.Outputs.Artifacts {
		f["the output "+output.Name] = digest(encode(output))
	}
	for _, volume := range step.Volumes {
		f["the volume "+volume.Name] = digest(encode(volume))
	}
	if step.Repository != "" {
		f["the artifact repository"] = digest([]byte(step.Repository))
	}
	if shared.Volumes = nil; !reflect.ValueOf(shared).IsZero() {
		f["the workflow's pod settings"] = digest(encode(shared))
	}
	work := encode(workOf(template))
	f[templatePart] = digest(work)
	if ownName.Match(work) || ownName.MatchString(shared.PodSpecPatch) {
		f[ownNamePart] = digest([]byte(step.Workflow))
	}
	return f
}

// workOf leaves out what has a part of its own, and what only says when and how often a template runs.
func workOf(t spec.Template) spec.Template {
	t.Inputs, t.Outputs.Artifacts, t.Volumes = spec.Arguments{}, nil, nil
	t.Name, t.Annotations, t.Metrics, t.Memoize, t.Synchronization, t.RetryStrategy = "", nil, nil, nil, nil, nil
	t.Timeout, t.PendingTimeout, t.ActiveDeadlineSeconds = "", "", nil
	return t
}

// With returns a copy that covers inputs too. They are apart because a node keeps them whole, so
// they need not be read until a fingerprint is compared.
func (f Fingerprint) With(inputs *landfallv1.Values) Fingerprint {
	whole := Fingerprint{}
	maps.Copy(whole, f)
	for _, parameter := range inputs.GetParameters() {
		whole[parameterPrefix+parameter.GetName()] = digest([]byte(parameter.GetValue()))
	}
	for _, artifact := range inputs.GetArtifacts() {
		whole[artifactPrefix+artifact.GetName()] = digest([]byte(artifact.GetDefinition()))
	}
	return whole
}

// Differences names the parts in which two fingerprints differ, in order.
func Differences(a, b Fingerprint) []string {
	parts := slices.AppendSeq(slices.Collect(maps.Keys(a)), maps.Keys(b))
	parts = slices.DeleteFunc(parts, func(part string) bool { return a[part] == b[part] })
	slices.Sort(parts)
	return slices.Compact(parts)
}

// Causes is Differences, less the template if a parameter differs. The parameter's value is substituted into the
// template, which then differs whether or not anyone has edited it.
func Causes(a, b Fingerprint) []string {
	parts := Differences(a, b)
	hasParameter := slices.ContainsFunc(parts, func(part string) bool {
		return strings.HasPrefix(part, parameterPrefix) && !strings.HasPrefix(part, artifactPrefix)
	})
	return slices.DeleteFunc(parts, func(part string) bool { return hasParameter && part == templatePart })
}

func encode[T any](value T) []byte {
	document, err := json.Marshal(value)
	if err != nil {
		panic(err) // it was read from JSON
	}
	return document
}

func digest(data []byte) string {
	sum := sha256.Sum256(data)
	return base64.RawStdEncoding.EncodeToString(sum[:16])
}
