package lint

import (
	"encoding/json"
	"maps"
	"slices"

	"github.com/landfall-workflows/landfall/pkg/language/expression"
	"github.com/landfall-workflows/landfall/pkg/spec"
)

var (
	// anyTemplateVariables stands for a template that is not known.
	anyTemplateVariables = newVariables("inputs.parameters", "item", "retries", "status", "duration", "exitCode").
				allow("inputs.", "outputs.", "item.", "pod.", "node.", "steps.", "tasks.", "lastRetry.", "resourcesDuration.")
	metricVariables = newVariables("status", "duration", "exitCode").allow("resourcesDuration.")
	anyItem         = newVariables("item").allow("item.")
	// httpVariables are those of an http template's successCondition.
	httpVariables = newVariables("request.method", "request.url", "request.body", "request.bodyBytes",
		"response.statusCode", "response.body").allow("request.headers.", "response.headers.")
	dataVariables = newVariables("data").allow("data.")
	plainItem     = newVariables("item")
)

func globalVariables(wf *spec.Workflow, mode Mode) *variables {
	v := newVariables()
	v.add("workflow.", "name", "namespace", "uid", "mainEntrypoint", "serviceAccountName", "priority",
		"duration", "scheduledTime", "creationTimestamp", "status", "failures",
		"parameters", "parameters.json", "labels", "labels.json", "annotations", "annotations.json")
	v.addGroupsOf("workflow.outputs.parameters.")
	v.allow("workflow.creationTimestamp.", "workflow.labels.workflows.argoproj.io/", "workflow.annotations.workflows.argoproj.io/")
	if wf.IsStored() || wf.Spec.WorkflowTemplateRef != nil {
		v.allow("workflow.parameters.", "workflow.labels.", "workflow.annotations.", "workflow.outputs.")
	}
	if mode == ClientSide {
		v.allow("workflow.parameters.", "workflow.labels.", "workflow.annotations.")
	}
	for _, p := range wf.Spec.Arguments.Parameters {
		v.add("workflow.parameters.", p.Name)
	}
	addKeys(v, "workflow.labels.", wf.Labels)
	addKeys(v, "workflow.annotations.", wf.Annotations)
	if added := wf.Spec.WorkflowMetadata; added != nil {
		addKeys(v, "workflow.labels.", added.Labels)
		addKeys(v, "workflow.labels.", added.LabelsFrom)
		addKeys(v, "workflow.annotations.", added.Annotations)
	}
	v.addHookOutputs(wf.Spec.Hooks)
	for i := range wf.Spec.Templates {
		v.addGlobalOutputs(&wf.Spec.Templates[i])
	}
	return v
}

func addKeys[V any](v *variables, prefix string, values map[string]V) {
	v.add(prefix, slices.Collect(maps.Keys(values))...)
}

// addName admits any name if a tag decides it.
func (v *variables) addName(prefix, name string) {
	if expression.HasTags(name) {
		v.allow(prefix)
	} else if name != "" {
		v.add(prefix, name)
	}
}

func (v *variables) addGlobalOutputs(t *spec.Template) {
	for _, p := range t.Outputs.Parameters {
		v.addName("workflow.outputs.parameters.", p.GlobalName)
	}
	for i := range t.Outputs.Artifacts {
		v.addName("workflow.outputs.artifacts.", t.Outputs.Artifacts[i].GlobalName)
	}
	for step := range t.Calls() {
		if step.Inline != nil {
			v.addGlobalOutputs(step.Inline)
		} else if step.TemplateRef != nil {
			v.allow("workflow.outputs.")
		}
		v.addHookOutputs(step.Hooks)
	}
}

func (v *variables) addHookOutputs(hooks spec.Hooks) {
	for _, hook := range hooks {
		if hook.TemplateRef != nil {
			v.allow("workflow.outputs.")
		}
	}
}

// templateVariables always holds those of a retry, since the strategy may be the workflow's or a default.
func templateVariables(t *spec.Template) *variables {
	v := newVariables("inputs.parameters", "node.name", "steps.name", "tasks.name", "retries").allow("outputs.")
	v.add("lastRetry.", "exitCode", "status", "duration", "message")
	if !callsOthers(t) {
		v.add("pod.", "name")
	}
	for _, p := range t.Inputs.Parameters {
		v.addName("inputs.parameters.", p.Name)
	}
	for i := range t.Inputs.Artifacts {
		name := t.Inputs.Artifacts[i].Name
		v.add("inputs.artifacts.", name, name+".path")
	}
	return v
}

// resultVariables are what a call of the template gives, less the "steps.X." before each.
func resultVariables(t *spec.Template) *variables {
	v := newVariables("id", "ip", "status", "exitCode", "startedAt", "finishedAt", "hostNodeName")
	v.addGroupsOf("outputs.parameters.")
	if !callsOthers(t) {
		v.add("outputs.", "result", "artifacts.main-logs")
	}
	for _, p := range t.Outputs.Parameters {
		v.addName("outputs.parameters.", p.Name)
	}
	for i := range t.Outputs.Artifacts {
		v.addName("outputs.artifacts.", t.Outputs.Artifacts[i].Name)
	}
	return v
}

// itemVariables holds each key that any item has. Of items that nest, it admits any key.
func itemVariables(step *spec.Step) *variables {
	if step.WithSequence != nil {
		return plainItem
	}
	if len(step.WithItems) == 0 {
		return anyItem
	}
	v := newVariables("item")
	for _, item := range step.WithItems {
		var members map[string]json.RawMessage
		if isComposite(item) && json.Unmarshal(item, &members) != nil {
			return anyItem
		}
		for key, member := range members {
			if isComposite(member) {
				return anyItem
			}
			v.addName("item.", key)
		}
	}
	return v
}

func isComposite(value []byte) bool { return len(value) > 0 && (value[0] == '{' || value[0] == '[') }
