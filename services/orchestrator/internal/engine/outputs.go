package engine

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"

	"github.com/landfall-workflows/landfall/pkg/expression"
	"github.com/landfall-workflows/landfall/pkg/spec"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
)

// resolveOutputs gives a template's declared outputs their values: what the executor reported, or
// else what the declaration says. It keeps the rest of what was reported.
func resolveOutputs(template *spec.Template, reported *landfallv1.Values, scope expression.Scope) (*landfallv1.Values, error) {
	if len(template.Outputs.Parameters)+len(template.Outputs.Artifacts) == 0 {
		return reported, nil
	}
	forwarded, failure := forwardArtifacts(template.Outputs.Artifacts, scope)
	outputs := &landfallv1.Values{Artifacts: slices.Concat(reported.GetArtifacts(), forwarded)}
	if reported != nil {
		outputs.Result, outputs.ExitCode = reported.Result, reported.ExitCode
	}
	files, size := parameterValues(reported), tally(0)
	for _, declared := range template.Outputs.Parameters {
		value, found := files[declared.Name]
		if !found {
			var err error
			if value, found, err = resolveParameter(declared, scope, noOracle); err != nil {
				failure = cmp.Or(failure, fmt.Errorf("outputs.parameters.%s: %w", declared.Name, err))
			}
		}
		if err := size.add(value); err != nil {
			return outputs, fmt.Errorf("outputs.parameters.%s: %w", declared.Name, err)
		}
		if found {
			outputs.Parameters = append(outputs.Parameters, &landfallv1.Parameter{Name: declared.Name, Value: value})
		}
	}
	return outputs, failure
}

func parameterValues(values *landfallv1.Values) expression.Strings {
	byName := expression.Strings{}
	for _, parameter := range values.GetParameters() {
		byName[parameter.Name] = parameter.Value
	}
	return byName
}

func exitCodeText(n *node) string {
	if n.Outputs == nil || n.Outputs.ExitCode == nil {
		return ""
	}
	return strconv.FormatInt(*n.Outputs.ExitCode, 10)
}

// publishOutputs copies the outputs that have a globalName to the workflow. The last to end wins.
func (r *Run) publishOutputs(n *node) {
	if n.Outputs == nil || (n.Type == retryNode && len(n.members) > 0) {
		return // a Retry node's tries have done so
	}
	declared := r.template(n).Outputs
	for _, output := range n.Outputs.Parameters {
		if parameter := declared.Parameter(output.Name); parameter != nil && parameter.GlobalName != "" {
			name, published := r.globalName(n, parameter.GlobalName)
			published.Parameters = replaceNamed(published.Parameters, &landfallv1.Parameter{Name: name, Value: output.Value})
		}
	}
	for _, output := range n.Outputs.Artifacts {
		if artifact := declared.Artifact(output.Name); artifact != nil && artifact.GlobalName != "" {
			name, published := r.globalName(n, artifact.GlobalName)
			published.Artifacts = replaceNamed(published.Artifacts, &landfallv1.Artifact{Name: name, Definition: output.Definition})
		}
	}
}

func (r *Run) globalName(n *node, declared string) (name string, published *landfallv1.Values) {
	name, _ = expression.SubstituteKnown(declared, r.templateScope(n))
	r.record.Outputs = cmp.Or(r.record.Outputs, &landfallv1.Values{})
	return name, r.record.Outputs
}

// replaceNamed adds a value to a list, in place of any of the same name.
func replaceNamed[T interface{ GetName() string }](list []T, value T) []T {
	return append(slices.DeleteFunc(list, func(other T) bool { return other.GetName() == value.GetName() }), value)
}
