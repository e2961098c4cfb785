// Package restrict decides what a submission may say when workflows must come from stored templates.
package restrict

import (
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/landfall-workflows/landfall/pkg/spec"
)

// Rules are Argo's workflowRestrictions.
type Rules struct {
	// TemplateReferencing is `Strict`, `Secure`, or empty for no restriction.
	TemplateReferencing string `json:"templateReferencing,omitempty"`
	// AlsoAllow lists more fields of the spec that a submission may set without restriction.
	AlsoAllow []string `json:"alsoAllow,omitempty"`
}

// allowed is the fields that a submission may set, some of them only in part. None changes what runs.
var allowed = []string{
	"workflowTemplateRef", "arguments", "entrypoint", "artifactGC",
	"activeDeadlineSeconds", "priority", "shutdown", "suspend",
	"ttlStrategy", "podGC", "volumeClaimGC", "archiveLogs", "metrics", "workflowMetadata",
}

// Validate checks the rules themselves.
func (r Rules) Validate() error {
	if !slices.Contains([]string{"", "Strict", "Secure"}, r.TemplateReferencing) {
		return fmt.Errorf("templateReferencing: is %q, but must be Strict or Secure", r.TemplateReferencing)
	}
	for _, name := range r.AlsoAllow {
		if !slices.ContainsFunc(fieldsOf(&spec.WorkflowSpec{}), func(f field) bool { return f.name == name }) {
			return fmt.Errorf("alsoAllow: %q is not a field of a workflow's spec", name)
		}
	}
	return nil
}

// Strict reports whether workflows must come from stored templates.
func (r Rules) Strict() bool { return r.TemplateReferencing != "" }

// Secure reports whether, besides, a run may not go on once its template has changed.
func (r Rules) Secure() bool { return r.TemplateReferencing == "Secure" }

// Check finds what a submission says that only its template may. template is nil if it has none.
func (r Rules) Check(submitted, template *spec.WorkflowSpec) (problems spec.Problems) {
	if submitted.WorkflowTemplateRef == nil {
		return spec.Problems{{
			Field: "spec.workflowTemplateRef", Message: "is missing, and this server runs only stored templates (templateReferencing: " + r.TemplateReferencing + ")",
			Fix: "save the workflow as a WorkflowTemplate, and refer to that",
		}}
	}
	if template == nil {
		return spec.Problems{{Field: "spec.workflowTemplateRef.name", Message: "there is no " + submitted.WorkflowTemplateRef.String()}}
	}
	for _, f := range fieldsOf(submitted) {
		if !f.set || slices.Contains(r.AlsoAllow, f.name) {
			continue
		}
		for _, part := range forbiddenParts(f.name, submitted, template) {
			problems = append(problems, spec.Problem{
				Field: "spec." + part.field, Message: part.reason + " (templateReferencing: " + r.TemplateReferencing + ")",
			})
		}
	}
	return problems
}

type forbidden struct{ field, reason string }

const onlyTemplate = "only the stored template may set this"

func forbiddenParts(name string, submitted, template *spec.WorkflowSpec) []forbidden {
	switch {
	case !slices.Contains(allowed, name):
		return []forbidden{{name, onlyTemplate}}
	case name == "arguments":
		return slices.Concat(forbiddenParameters(submitted.Arguments.Parameters, &template.Arguments),
			forbiddenArtifacts(submitted.Arguments.Artifacts), forbiddenInputs(submitted, template))
	// An inner template takes inputs that its callers were meant to choose, and comes after their checks.
	case name == "entrypoint" && template.Entrypoint != "" && submitted.Entrypoint != template.Entrypoint:
		return []forbidden{{name, fmt.Sprintf("the stored template starts at %q", template.Entrypoint)}}
	case name == "artifactGC":
		gc := *submitted.ArtifactGC
		if gc.Strategy, gc.ForceFinalizerRemoval = "", false; !reflect.ValueOf(gc).IsZero() {
			return []forbidden{{name, "a submission may set only its strategy and forceFinalizerRemoval"}}
		}
	}
	return nil
}

func forbiddenParameters(parameters []spec.Parameter, declared *spec.Arguments) (found []forbidden) {
	for i, p := range parameters {
		at := fmt.Sprintf("arguments.parameters[%d]", i)
		if p.ValueFrom != nil {
			found = append(found, forbidden{at + ".valueFrom", onlyTemplate})
		}
		if breaksEnum(p, declared.Parameter(p.Name)) {
			found = append(found, forbidden{at, fmt.Sprintf("%q must be one of the stored template's enum", p.Name)})
		}
	}
	return found
}

// breaksEnum reports whether a parameter is outside the enum of the template's, which may be nil.
func breaksEnum(p spec.Parameter, own *spec.Parameter) bool {
	outside := func(value *spec.Text) bool { return value != nil && !slices.Contains(own.Enum, *value) }
	return own != nil && own.Enum != nil && (outside(p.Value) || outside(p.Default))
}

// forbiddenArtifacts leaves data alone. Any other location could have the pod send a Secret, or use
// its own identity, wherever the submitter says.
func forbiddenArtifacts(artifacts []spec.Artifact) (found []forbidden) {
	for i, a := range artifacts {
		if a.Name, a.Raw, a.Stored = "", nil, nil; !reflect.ValueOf(a).IsZero() {
			found = append(found, forbidden{fmt.Sprintf("arguments.artifacts[%d]", i), "a submission may give an artifact only a name, and raw or landfall"})
		}
	}
	return found
}

type field struct {
	name string
	set  bool
}

func fieldsOf(s *spec.WorkflowSpec) (fields []field) {
	value := reflect.ValueOf(s).Elem()
	for _, f := range reflect.VisibleFields(value.Type()) {
		if name, _, _ := strings.Cut(f.Tag.Get("json"), ","); !f.Anonymous {
			fields = append(fields, field{name, !value.FieldByIndex(f.Index).IsZero()})
		}
	}
	return fields
}
