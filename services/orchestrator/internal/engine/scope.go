package engine

import (
	"cmp"
	"maps"
	"slices"

	"github.com/landfall-workflows/landfall/pkg/language/expression"
	"github.com/landfall-workflows/landfall/pkg/spec"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
)

// templateScope is what the template of a node sees: its inputs, the workflow's variables and, if it
// is written inline, its caller's.
func (r *Run) templateScope(n *node) expression.Scope {
	own, call := expression.Vars{"node": expression.Strings{"name": n.Name}}, n
	if n.isTry() {
		call = n.parent
		maps.Copy(own, retryVars(call, max(slices.Index(call.members, n), 0))) // previewPod's try is no member
	}
	var outer, caller expression.Scope = r.globalScope(), nil
	switch {
	case call.isCall() && r.stepOf(call).Inline != nil:
		caller = r.callerScope(call)
		outer = caller
	case call.isCall():
		own[siblingsName(call.boundary)] = expression.Strings{"name": call.record.Step}
	case n.frame == nil:
		own["steps"] = expression.Strings{"name": ""} // to Argo, an entrypoint or a hook is a step with no name
	}
	template := r.template(n)
	return expression.Layers{inputsScope(template, parameterValues(n.Inputs), artifactVars(n.Inputs, template.Inputs.Artifacts), caller), own, outer}
}

// bindingVars are a node's own variables, as its template's inputs see them.
func (r *Run) bindingVars(at placement, id string, target callee) expression.Vars {
	own := expression.Vars{"node": expression.Strings{"name": at.name}}
	if at.step != "" && target.name != "" { // an inline template has this from its caller
		own[siblingsName(at.boundary)] = expression.Strings{"name": at.step}
	} else if at.step == "" {
		own["steps"] = expression.Strings{"name": ""}
	}
	if target.template.Body().InPod() {
		own["pod"] = expression.Strings{"name": r.podName(id, target.name, 0)}
	}
	return own
}

// inputsScope holds `inputs`. Those of a caller, if there is one, show through.
func inputsScope(template *spec.Template, parameters expression.Strings, artifacts expression.Vars, caller expression.Scope) expression.Scope {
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
		text, _, err := lookUpText(parameters, parameter.Name)
		if err != nil {
			return "", err
		}
		list[i] = spec.Parameter{Name: parameter.Name, Value: new(spec.Text(text))}
	}
	return toJSON(list), nil
}

// lookUpText returns a variable's text, or the error that kept it from being worked out.
func lookUpText(scope expression.Scope, name string) (text string, found bool, err error) {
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

// stepScope is what the steps or tasks of a node see: its template's variables, and each other.
func (r *Run) stepScope(boundary *node) expression.Scope {
	template := r.templateScope(boundary)
	name := siblingsName(boundary)
	var siblings expression.Scope = siblingScope{r, boundary}
	if outer, found := template.Lookup(name); found {
		siblings = expression.Layers{siblings, outer.(expression.Scope)} // made here, or in templateScope
	}
	return expression.Layers{expression.Vars{name: siblings}, template}
}

func siblingsName(boundary *node) string {
	if boundary.Type == dagNode {
		return "tasks"
	}
	return "steps"
}

// withStepName lets `steps.name` or `tasks.name` stand for a step that is being called, unless its
// template was itself called as one and so has that variable already.
func withStepName(scope expression.Scope, boundary *node, step string) expression.Scope {
	name := siblingsName(boundary)
	siblings, _ := scope.Lookup(name)
	named := expression.Layers{siblings.(expression.Scope), expression.Strings{"name": step}} // made in stepScope
	return expression.Layers{expression.Vars{name: named}, scope}
}

// callerScope is the scope in which a call was made.
func (r *Run) callerScope(call *node) expression.Scope {
	scope := withStepName(r.stepScope(call.boundary), call.boundary, call.record.Step)
	if item, found := itemOf(call); found {
		return item.over(scope)
	}
	return scope
}

// hookScope is what a step's hooks see. In a loop, the step's name stands for the hook's own item.
// As in Argo, an output parameter that the step's command did not write is empty.
func (r *Run) hookScope(call *node, status landfallv1.Phase) expression.Scope {
	vars := r.nodeVars(call)
	vars["status"] = phaseName(cmp.Or(status, call.Phase))
	if last := call.lastTry(); call.ended() && last.runsPod() && last.ran() {
		outputs := r.outputVars(call)
		outputs["parameters"], _ = expression.OrEmpty{Scope: outputs}.Lookup("parameters")
		vars["outputs"] = outputs
	}
	return withStep(r.callerScope(call), call, vars)
}

// withStep replaces the variables of a call's step in the scope that it was made in.
func withStep(scope expression.Scope, call *node, vars expression.Scope) expression.Scope {
	name := siblingsName(call.boundary)
	siblings, _ := scope.Lookup(name)
	own := expression.Vars{call.record.Step: vars}
	return expression.Layers{expression.Vars{name: expression.Layers{own, siblings.(expression.Scope)}}, scope} // made in stepScope
}

// volumeScope is what the workflow's volumes see: a pod's variables, and then the inputs and steps of
// each template around it, from the inside out.
func (r *Run) volumeScope(n *node, pod expression.Scope) expression.Scope {
	scope := expression.Merged{pod}
	for outer := n.boundary; outer != nil; outer = outer.boundary {
		scope = append(scope, r.stepScope(outer))
	}
	return scope
}
