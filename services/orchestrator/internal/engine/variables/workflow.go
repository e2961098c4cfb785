package variables

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"time"

	"github.com/lestrrat-go/strftime"

	"github.com/landfall-workflows/landfall/pkg/language/expression"
	"github.com/landfall-workflows/landfall/pkg/spec"
	orchestratorv1 "github.com/landfall-workflows/landfall/proto/landfall/orchestrator/v1"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/engine/status"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/engine/tree"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/engine/values"
)

// workflowScope is `workflow`.
type workflowScope struct {
	scopes *Scopes
	// phase stands in for the workflow's status, unless it is unspecified.
	phase landfallv1.Phase
	// resolving are the parameters whose own tags are being resolved, which breaks cycles.
	resolving []string
	// resolved keeps one lookup from working a parameter out twice, which could double its time at each level.
	resolved expression.Vars
}

// global is the bottom of every scope, so it is also where they get their Evaluator.
func (s workflowScope) global() expression.Scope {
	return expression.Limited{Scope: expression.Vars{"workflow": s}, Evaluator: s.scopes.evaluator}
}

func (workflowScope) Names() []string {
	return []string{
		"name", "namespace", "uid", "mainEntrypoint", "serviceAccountName", "priority", "duration", "scheduledTime",
		"parameters", "labels", "annotations", "outputs", "creationTimestamp", "status", "failures",
	}
}

func (s workflowScope) Lookup(name string) (any, bool) {
	if s.scopes.planned() {
		if value, found := s.plannedVariable(name); found {
			return value, true
		}
	}
	run, w, declared := s.scopes.run, s.scopes.run.Workflow, s.scopes.spec
	switch name {
	case "name":
		return w.Name, true
	case "namespace":
		return w.Namespace, true
	case "uid":
		return w.Uid, true
	case "mainEntrypoint":
		value, _ := s.resolve("workflow."+name, declared.Entrypoint)
		return value, true
	case "serviceAccountName":
		value, _ := s.resolve("workflow."+name, declared.ServiceAccountName)
		return value, true
	case "priority":
		return strconv.Itoa(int(w.Priority)), true
	case "duration":
		return s.scopes.secondsSince(w.StartedAt), true
	case "scheduledTime":
		return orNoValue(w.Annotations[spec.AnnotationScheduledTime]), true
	case "parameters":
		parameters := s.parameters()
		return withJSON(parameters, func() (string, error) { return parameterList(parameters, declared.Arguments.Parameters) }), true
	case "labels":
		return withJSON(expression.Dotted(w.Labels), func() (string, error) { return expression.JSON(w.Labels) }), true
	case "annotations":
		return withJSON(expression.Dotted(w.Annotations), func() (string, error) { return expression.JSON(w.Annotations) }), true
	case "outputs":
		return expression.Vars{"parameters": values.ByName(run.Outputs), "artifacts": artifactVars(run.Outputs, nil)}, true
	case "creationTimestamp":
		return timestampVars(w.CreatedAt.AsTime()), true
	case "status":
		return status.Name(cmp.Or(s.phase, workflowStatus(run, s.scopes.nodes.Root))), true
	case "failures":
		return failures(s.scopes.nodes), true
	}
	return nil, false
}

// Parameters holds the workflow's parameters by their bare names.
func (s *Scopes) Parameters() expression.Scope { return workflowScope{scopes: s}.parameters() }

// parameters are those that were read from ConfigMaps, and those that the spec gives.
func (s workflowScope) parameters() expression.Scope {
	return expression.Layers{values.ByName(s.scopes.run.Parameters), parameterScope{s}}
}

// parameterScope holds the parameters that the spec gives.
type parameterScope struct{ workflow workflowScope }

func (s parameterScope) Names() (names []string) {
	for _, parameter := range s.workflow.scopes.spec.Arguments.Parameters {
		names = append(names, parameter.Name)
	}
	return names
}

func (s parameterScope) Lookup(name string) (any, bool) {
	declared := s.workflow.scopes.spec.Arguments.Parameter(name)
	if declared == nil || cmp.Or(declared.Value, declared.Default) == nil {
		return nil, false
	}
	return s.workflow.resolve(name, string(*cmp.Or(declared.Value, declared.Default)))
}

// resolve replaces the tags in the text of a parameter or a field of the spec, which may refer to the
// workflow's other variables, but not to itself. Since a parameter may as well be data given with -p, a tag
// that does not resolve stays as text.
func (s workflowScope) resolve(name, declared string) (any, bool) {
	if slices.Contains(s.resolving, name) {
		return nil, false
	}
	if value, known := s.resolved[name]; known {
		return value, true
	}
	if len(s.resolving) == spec.MaxCallDepth {
		return fmt.Errorf("the parameter %s %w: parameters may refer to each other %d deep", name, expression.ErrLimit, spec.MaxCallDepth), true
	}
	inner := workflowScope{scopes: s.scopes, resolving: append(slices.Clip(s.resolving), name), resolved: s.resolved}
	if inner.resolved == nil {
		inner.resolved = expression.Vars{}
	}
	inner.resolved[name] = textOrError(expression.SubstituteKnown(declared, inner.global()))
	return inner.resolved[name], true
}

// withJSON makes a group print as JSON, by its own name and as NAME.json.
func withJSON(group expression.Scope, text func() (string, error)) expression.Printed {
	return expression.Printed{Scope: expression.Layers{group, expression.Vars{"json": expression.Lazy(func() any { return textOrError(text()) })}}, Text: text}
}

func timestampVars(t time.Time) expression.Printed {
	vars := expression.Strings{"RFC3339": t.Format(time.RFC3339), "s": strconv.FormatInt(t.Unix(), 10), "L": t.Format(".000")}
	for _, letter := range "AaBbdHIMmpSYyZz" {
		vars[string(letter)], _ = strftime.Format("%"+string(letter), t)
	}
	return expression.Printed{Scope: vars, Text: func() (string, error) { return vars["RFC3339"], nil }}
}

// Anonymous blanks, in a Pod scope, the variables by which each run has a default folder of its own.
func Anonymous(scope expression.Scope) expression.Scope {
	const blank = "-"
	workflow := expression.Vars{"name": blank, "uid": blank, "creationTimestamp": timestampVars(time.Time{})}
	named := expression.Strings{"name": blank}
	return expression.Merged{expression.Vars{"workflow": workflow, "pod": named, "node": named}, scope}
}

// workflowStatus tells an exit handler how the entrypoint went. The root may be nil.
func workflowStatus(run *orchestratorv1.RunRecord, root *tree.Node) landfallv1.Phase {
	switch open := !status.Ended(run.Workflow.Phase); {
	case open && run.Interrupted:
		return status.Failed
	case open && root != nil && root.Ended():
		return root.Phase
	}
	return run.Workflow.Phase
}

// failures is a JSON list inside a JSON string, which is the form that Argo's users parse.
func failures(nodes *tree.Tree) string {
	type failure struct {
		DisplayName  string `json:"displayName"`
		Message      string `json:"message"`
		TemplateName string `json:"templateName"`
		Phase        string `json:"phase"`
		PodName      string `json:"podName"`
		FinishedAt   string `json:"finishedAt"`
	}
	var all []failure
	for _, n := range nodes.InOrder() {
		if n.EndedBadly() {
			podName := cmp.Or(n.LastAttempt().GetPodName(), n.Id)
			all = append(all, failure{n.DisplayName, n.Message, n.TemplateName, status.Name(n.Phase), podName, timeText(n.FinishedAt)})
		}
	}
	return values.JSON(values.JSON(all))
}
