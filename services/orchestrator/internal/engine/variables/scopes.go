// Package variables builds the scopes in which tags and expressions are worked out: what `workflow`,
// `inputs`, `steps`, `tasks`, `item`, `retries` and the rest mean at each place in a run.
//
// It only reads the run. A variable is worked out when something refers to it, so a scope costs little
// to make and shows the run as it stands.
package variables

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"time"

	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/landfall-workflows/landfall/pkg/language/expression"
	"github.com/landfall-workflows/landfall/pkg/spec"
	orchestratorv1 "github.com/landfall-workflows/landfall/proto/landfall/orchestrator/v1"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/engine/status"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/engine/tree"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/engine/values"
)

// Scopes makes the scopes of one run, at one time.
type Scopes struct {
	run       *orchestratorv1.RunRecord
	spec      *spec.WorkflowSpec
	nodes     *tree.Tree
	now       time.Time
	evaluator expression.Evaluator
	global    expression.Scope
}

// New returns scopes whose costly expressions go to an evaluator, unless that is nil.
func New(run *orchestratorv1.RunRecord, nodes *tree.Tree, now time.Time, evaluator expression.Evaluator) *Scopes {
	s := &Scopes{run: run, spec: nodes.Library.Spec, nodes: nodes, now: now, evaluator: evaluator}
	s.global = workflowScope{scopes: s}.global()
	return s
}

// Global holds `workflow`, which every template sees.
func (s *Scopes) Global() expression.Scope { return s.global }

// Template is what the template of a node sees: its inputs, the workflow's variables and, if it is
// written inline, its caller's.
func (s *Scopes) Template(n *tree.Node) expression.Scope {
	own, call := expression.Vars{"node": s.node(n.Name)}, n.CallNode()
	if n.IsTry() {
		maps.Copy(own, s.Try(call.Members[:max(slices.Index(call.Members, n), 0)])) // one from PreviewTry is not among the members
	}
	var outer, caller expression.Scope = s.global, nil
	switch {
	case call.IsCall() && call.Step().Inline != nil:
		caller = s.Caller(call)
		outer = caller
	case call.IsCall():
		own[siblingsName(call.Boundary.Type)] = expression.Strings{"name": call.Record.Step}
	case !n.IsBoundary():
		own["steps"] = expression.Strings{"name": ""} // to Argo, an entrypoint or a hook is a step with no name
	}
	template := n.Template()
	return expression.Layers{Inputs(template, values.ByName(n.Inputs), artifactVars(n.Inputs, template.Inputs.Artifacts), caller), own, outer}
}

// Own holds the variables of the node that has, or is about to have, an ID, as its template's inputs see them.
func (s *Scopes) Own(at tree.Position, id string, callee tree.Callee) expression.Vars {
	own := expression.Vars{"node": s.node(at.Name)}
	if at.Step != "" && callee.Name != "" { // an inline template has this from its caller
		own[siblingsName(at.Boundary.Type)] = expression.Strings{"name": at.Step}
	} else if at.Step == "" {
		own["steps"] = expression.Strings{"name": ""}
	}
	if callee.Template.Body().InPod() {
		own["pod"] = s.pod(tree.PodName(s.run.Workflow, id, callee.Name, 0))
	}
	return own
}

// Inputs holds `inputs`. Those of a caller, if there is one, show through.
func Inputs(template *spec.Template, parameters expression.Strings, artifacts expression.Vars, caller expression.Scope) expression.Scope {
	withCallers := func(own expression.Scope, group string) expression.Scope {
		if caller != nil {
			if inherited, found := expression.Find(caller, group); found {
				return expression.Layers{own, inherited.(expression.Scope)} // made below
			}
		}
		return own
	}
	printed := expression.Printed{
		Scope: withCallers(parameters, "inputs.parameters"),
		Text:  func() (string, error) { return parameterList(parameters, template.Inputs.Parameters) },
	}
	return expression.Vars{"inputs": expression.Vars{"parameters": printed, "artifacts": withCallers(artifacts, "inputs.artifacts")}}
}

// parameterList prints parameters as Argo's list of names and values.
func parameterList(parameters expression.Scope, declared []spec.Parameter) (string, error) {
	list := make([]spec.Parameter, len(declared))
	for i, parameter := range declared {
		text, _, err := Text(parameters, parameter.Name)
		if err != nil {
			return "", err
		}
		list[i] = spec.Parameter{Name: parameter.Name, Value: new(spec.Text(text))}
	}
	return values.JSON(list), nil
}

// artifactVars gives the declared artifacts that are absent no value.
func artifactVars(all *landfallv1.Values, declared []spec.Artifact) expression.Vars {
	vars := expression.Vars{}
	for _, artifact := range declared {
		vars[artifact.Name] = nil
	}
	for _, artifact := range all.GetArtifacts() {
		if !values.IsAbsent(artifact) {
			vars[artifact.Name] = artifact.Definition
		}
	}
	return vars
}

// Pod adds, to a node's Template scope, the variables that exist only in a pod.
func (s *Scopes) Pod(n *tree.Node, podName string) expression.Scope {
	scope := expression.Layers{expression.Vars{"pod": s.pod(podName)}, s.Template(n)}
	template, declared := n.Template(), s.DeclaredOutputs(n)
	pathOf := func(text string) expression.Scope {
		path, _ := expression.SubstituteKnown(text, scope)
		return expression.Strings{"path": path}
	}
	parameters, outputs, inputs := expression.Vars{}, expression.Vars{}, expression.Vars{}
	for _, output := range declared.Parameters {
		if output.ValueFrom != nil && output.ValueFrom.Path != "" {
			parameters[output.Name] = pathOf(output.ValueFrom.Path)
		}
	}
	for _, output := range declared.Artifacts {
		outputs[output.Name] = pathOf(output.Path)
	}
	for name, definition := range artifactVars(n.Inputs, template.Inputs.Artifacts) {
		inputs[name] = expression.Printed{Scope: pathOf(template.Inputs.Artifact(name).Path), Text: func() (string, error) { return fmt.Sprint(definition), nil }}
	}

	inputParameters, _ := expression.Find(scope, "inputs.parameters")
	return expression.Layers{expression.Vars{
		"inputs":  expression.Vars{"parameters": inputParameters, "artifacts": inputs},
		"outputs": expression.Vars{"parameters": parameters, "artifacts": outputs},
	}, scope}
}

// Volumes is what the workflow's volumes see: a pod's variables, and then the inputs and steps of each
// template around it, from the inside out.
func (s *Scopes) Volumes(n *tree.Node, pod expression.Scope) expression.Scope {
	scope := expression.Merged{pod}
	for outer := n.Boundary; outer != nil; outer = outer.Boundary {
		scope = append(scope, s.Steps(outer))
	}
	return scope
}

// Try holds the variables of a try that follows some others.
func (s *Scopes) Try(earlier []*tree.Node) expression.Vars {
	if s.planned() {
		return plannedTry()
	}
	lastRetry := expression.Strings{"exitCode": "0", "status": "", "duration": "0", "message": ""}
	if len(earlier) > 0 {
		last := earlier[len(earlier)-1]
		lastRetry = expression.Strings{
			"exitCode": cmp.Or(exitCode(last.RootCause()), "-1"), "status": status.Name(last.Phase), "message": last.Message,
			"duration": strconv.Itoa(int(last.FinishedAt.AsTime().Sub(last.StartedAt.AsTime()).Seconds())),
		}
	}
	return expression.Vars{"retries": strconv.Itoa(len(earlier)), "lastRetry": lastRetry}
}

// RetryStrategy is what that of a Retry node sees after a try. There, `retries` is the last try's.
func (s *Scopes) RetryStrategy(n *tree.Node) expression.Scope {
	vars := s.Try(n.Members)
	if !s.planned() {
		vars["retries"] = strconv.Itoa(len(n.Members) - 1)
	}
	return expression.Layers{vars, s.Template(n)}
}

// Metrics is what the custom metrics of a node or, for nil, of the workflow see.
func (s *Scopes) Metrics(n *tree.Node) expression.Scope {
	w := s.run.Workflow
	phase, started, resources, outer := w.Phase, w.StartedAt, w.ResourceSeconds, s.global
	if n != nil {
		phase, started, resources = n.Phase, n.StartedAt, n.ResourceSeconds
	} else if root := s.nodes.Root; root != nil && root.Ended() && root.Template() != nil {
		n = root // the workflow's metrics see its entrypoint's variables
	}
	seconds := expression.Strings{"cpu": "0", "memory": "0"}
	for name, amount := range resources {
		seconds[name] = strconv.FormatInt(amount, 10)
	}
	vars := expression.Vars{"status": status.Name(phase), "resourcesDuration": seconds, "duration": s.secondsSince(started)}
	if n != nil {
		vars["exitCode"], vars["outputs"], outer = orNoValue(exitCode(n)), s.outputVars(n), s.Template(n)
	}
	return expression.Layers{vars, outer, expression.Vars{"retries": "0"}}
}

func (s *Scopes) secondsSince(start *timestamppb.Timestamp) string {
	return fmt.Sprintf("%f", s.now.Sub(cmp.Or(tree.TimeOf(start), s.now)).Seconds())
}

// Text returns a variable's text, or the error that kept it from being worked out.
func Text(scope expression.Scope, name string) (text string, found bool, err error) {
	value, found := scope.Lookup(name)
	text, _ = value.(string)
	err, _ = value.(error)
	return text, found, err
}

// textOrError is the value of a variable that has been worked out.
func textOrError(text string, err error) any {
	if err != nil {
		return err
	}
	return text
}

func orNoValue(text string) any {
	if text == "" {
		return nil
	}
	return text
}
