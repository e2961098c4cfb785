package engine

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/landfall-workflows/landfall/pkg/language/expression"
	"github.com/landfall-workflows/landfall/pkg/spec"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
)

// declaredOutputs are those of a node's template, with the tags in their names and global names replaced.
func (r *Run) declaredOutputs(n *node) *spec.Arguments {
	declared, _ := r.nameOutputs(n) // An error has ended the node as it started.
	return declared
}

func (r *Run) nameOutputs(n *node) (_ *spec.Arguments, err error) {
	template := r.template(n)
	if template == nil {
		return &spec.Arguments{}, nil
	}
	resolve := func(names ...*string) {
		for _, name := range names {
			if err == nil && strings.Contains(*name, "{{") {
				last := n.lastTry()
				pod := expression.Vars{"pod": expression.Vars{"name": orNoValue(last.lastAttempt().GetPodName())}}
				*name, err = expression.SubstituteKnown(*name, expression.Layers{pod, r.templateScope(last)})
			}
		}
	}
	declared := &spec.Arguments{Parameters: slices.Clone(template.Outputs.Parameters), Artifacts: slices.Clone(template.Outputs.Artifacts)}
	for i := range declared.Parameters {
		resolve(&declared.Parameters[i].Name, &declared.Parameters[i].GlobalName)
	}
	for i := range declared.Artifacts {
		resolve(&declared.Artifacts[i].Name, &declared.Artifacts[i].GlobalName)
	}
	if err != nil {
		return declared, fmt.Errorf("an output's name or globalName: %w", err)
	}
	return declared, nil
}

// resolveOutputs gives a template's declared outputs their values: what the executor reported, or
// else what the declaration says. It keeps the rest of what was reported.
func resolveOutputs(all *spec.Arguments, reported *landfallv1.Values, scope expression.Scope) (*landfallv1.Values, error) {
	if len(all.Parameters)+len(all.Artifacts) == 0 {
		return reported, nil
	}
	forwarded, failure := forwardArtifacts(all.Artifacts, scope)
	outputs := &landfallv1.Values{Artifacts: slices.Concat(reported.GetArtifacts(), forwarded)}
	if reported != nil {
		outputs.Result, outputs.ExitCode = reported.Result, reported.ExitCode
	}
	files, size := parameterValues(reported), tally(0)
	for _, declared := range all.Parameters {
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

// publishOutputs follows the end of a node.
func (r *Run) publishOutputs(n *node) {
	if n.lastTry() == n { // a Retry node's tries have done so
		r.publish(n, n.Outputs)
	}
}

// publish copies those of a node's outputs that have a globalName to the workflow. The last to end wins.
func (r *Run) publish(n *node, outputs *landfallv1.Values) {
	if outputs == nil {
		return
	}
	declared := r.declaredOutputs(n)
	published := func() *landfallv1.Values {
		r.record.Outputs = cmp.Or(r.record.Outputs, &landfallv1.Values{})
		return r.record.Outputs
	}
	for _, output := range outputs.Parameters {
		if parameter := declared.Parameter(output.Name); parameter != nil && parameter.GlobalName != "" {
			all := published()
			all.Parameters = replaceNamed(all.Parameters, &landfallv1.Parameter{Name: parameter.GlobalName, Value: output.Value})
		}
	}
	for _, output := range outputs.Artifacts {
		if artifact := declared.Artifact(output.Name); artifact != nil && artifact.GlobalName != "" {
			all := published()
			all.Artifacts = replaceNamed(all.Artifacts, &landfallv1.Artifact{Name: artifact.GlobalName, Definition: output.Definition})
		}
	}
}

// replaceNamed adds a value to a list, in place of any of the same name.
func replaceNamed[T interface{ GetName() string }](list []T, value T) []T {
	return append(slices.DeleteFunc(list, func(other T) bool { return other.GetName() == value.GetName() }), value)
}
