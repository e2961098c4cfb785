package engine

import (
	"cmp"
	"fmt"
	"strconv"
	"time"

	"github.com/lestrrat-go/strftime"

	"github.com/landfall-workflows/landfall/pkg/language/expression"
	"github.com/landfall-workflows/landfall/pkg/spec"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
)

// globalScope holds `workflow`, which every template sees.
func (r *Run) globalScope() expression.Scope { return workflowScope{run: r}.global() }

// global is the bottom of every scope, so it is also where they get their Evaluator.
func (s workflowScope) global() expression.Scope {
	return expression.Limited{Scope: expression.Vars{"workflow": s}, Evaluator: s.run.Evaluator}
}

// workflowScope works out only the variables that are asked for.
type workflowScope struct {
	run *Run
	// parameters is set while a workflow parameter's own tags are being resolved.
	parameters parameterScope
	// status stands in for the workflow's own, unless it is unspecified.
	status landfallv1.Phase
}

func (workflowScope) Names() []string {
	return []string{
		"name", "namespace", "uid", "mainEntrypoint", "serviceAccountName", "priority", "duration", "scheduledTime",
		"parameters", "labels", "annotations", "outputs", "creationTimestamp", "status", "failures",
	}
}

func (s workflowScope) Lookup(name string) (any, bool) {
	r, w := s.run, s.run.workflow
	switch name {
	case "name":
		return w.Name, true
	case "namespace":
		return w.Namespace, true
	case "uid":
		return w.Uid, true
	case "mainEntrypoint":
		return s.field(name, r.plan.spec.Entrypoint), true
	case "serviceAccountName":
		return s.field(name, r.plan.spec.ServiceAccountName), true
	case "priority":
		return strconv.Itoa(int(w.Priority)), true
	case "duration":
		return fmt.Sprintf("%f", r.now.Sub(cmp.Or(w.StartedAt, r.stamp()).AsTime()).Seconds()), true
	case "scheduledTime":
		return orNoValue(w.Annotations[spec.AnnotationScheduledTime]), true
	case "parameters":
		parameters := r.workflowParameters(s.parameters)
		return withJSON(parameters, func() (string, error) { return parameterList(parameters, r.plan.spec.Arguments.Parameters) }), true
	case "labels":
		return withJSON(expression.Dotted(w.Labels), func() (string, error) { return expression.JSON(w.Labels) }), true
	case "annotations":
		return withJSON(expression.Dotted(w.Annotations), func() (string, error) { return expression.JSON(w.Annotations) }), true
	case "outputs":
		return expression.Vars{"parameters": parameterValues(r.record.Outputs), "artifacts": artifactVars(r.record.Outputs, nil)}, true
	case "creationTimestamp":
		return timestampVars(w.CreatedAt.AsTime()), true
	case "status":
		return phaseName(cmp.Or(s.status, r.status())), true
	case "failures":
		return r.failuresText(), true
	}
	return nil, false
}

// field gives a field of the spec whose own tags may refer to the workflow's variables, as a parameter's do.
func (s workflowScope) field(name, text string) any {
	s.parameters.run = s.run
	value, _ := s.parameters.resolve("workflow."+name, text)
	return value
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

func (r *Run) status() landfallv1.Phase {
	if !Ended(r.workflow.Phase) && (r.record.Interrupted || (r.root != nil && r.root.ended())) {
		return r.mainOutcome().phase
	}
	return r.workflow.Phase
}

// failuresText is a JSON list inside a JSON string, which is the form that Argo's users parse.
func (r *Run) failuresText() string {
	type failure struct {
		DisplayName  string `json:"displayName"`
		Message      string `json:"message"`
		TemplateName string `json:"templateName"`
		Phase        string `json:"phase"`
		PodName      string `json:"podName"`
		FinishedAt   string `json:"finishedAt"`
	}
	var failures []failure
	for _, n := range r.inOrder() {
		if bad(n.Phase) {
			podName := cmp.Or(n.lastAttempt().GetPodName(), n.Id)
			failures = append(failures, failure{n.DisplayName, n.Message, n.TemplateName, phaseName(n.Phase), podName, timeText(n.FinishedAt)})
		}
	}
	return quote(toJSON(failures))
}
