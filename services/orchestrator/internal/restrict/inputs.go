package restrict

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"

	"github.com/landfall-workflows/landfall/pkg/spec"
)

// forbiddenInputs guards the inputs of the entrypoint and of the workflow's hooks. A workflow's
// arguments replace those of the same name, though the template's author may never have offered them.
func forbiddenInputs(submitted, template *spec.WorkflowSpec) (found []forbidden) {
	inputs, complete := argumentInputs(cmp.Or(submitted.Entrypoint, template.Entrypoint), template)
	refuse := func(kind string, i int, name string) {
		found = append(found, forbidden{fmt.Sprintf("arguments.%s[%d]", kind, i), fmt.Sprintf(
			"%.80q may replace an input that the stored template fixes: to offer it, the template must list it in spec.arguments", name)})
	}
	for i, p := range submitted.Arguments.Parameters {
		fixes := func(own spec.Parameter) bool { return own.Name == p.Name && (own.Value != nil || own.ValueFrom != nil) }
		limits := func(own spec.Parameter) bool { return own.Name == p.Name && breaksEnum(p, &own) }
		if template.Arguments.Parameter(p.Name) == nil && (!complete || slices.ContainsFunc(inputs.Parameters, fixes)) {
			refuse("parameters", i, p.Name)
		} else if slices.ContainsFunc(inputs.Parameters, limits) {
			found = append(found, forbidden{fmt.Sprintf("arguments.parameters[%d]", i), fmt.Sprintf("%q must be one of the enum of the stored template's input", p.Name)})
		}
	}
	for i, a := range submitted.Arguments.Artifacts {
		fixes := func(own spec.Artifact) bool { return own.Name == a.Name && hasSource(own) }
		if template.Arguments.Artifact(a.Name) == nil && (!complete || slices.ContainsFunc(inputs.Artifacts, fixes)) {
			refuse("artifacts", i, a.Name)
		}
	}
	return found
}

// argumentInputs gathers those inputs. They are not complete if a hook's are in another stored template.
func argumentInputs(entrypoint string, template *spec.WorkflowSpec) (inputs spec.Arguments, complete bool) {
	names, complete := []string{entrypoint, template.OnExit}, true
	for _, hook := range template.Hooks {
		names, complete = append(names, hook.Template), complete && hook.TemplateRef == nil
	}
	for _, name := range names {
		if t := template.Template(name); t != nil {
			inputs.Parameters = append(inputs.Parameters, t.Inputs.Parameters...)
			inputs.Artifacts = append(inputs.Artifacts, t.Inputs.Artifacts...)
		}
	}
	return inputs, complete
}

func hasSource(a spec.Artifact) bool {
	return a.From != "" || a.FromExpression != "" || !reflect.ValueOf(a.ArtifactLocation).IsZero()
}
