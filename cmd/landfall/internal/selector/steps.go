package selector

import (
	"encoding/json"
	"slices"

	"github.com/landfall-workflows/landfall/pkg/argo/nodeselector"
	"github.com/landfall-workflows/landfall/pkg/client"
	"github.com/landfall-workflows/landfall/pkg/spec"
)

// Names are what a workflow's steps can be called, whether they have started or not.
type Names struct {
	Steps, Templates []string
	// Containers are those of container sets.
	Containers []string
	// Incomplete says that it calls stored templates, which may have more.
	Incomplete bool

	spec *spec.WorkflowSpec
}

// NamesOf takes the names from a run's nodes and its manifest.
func NamesOf(run *client.Run) Names {
	var workflow spec.Workflow
	// A manifest that cannot be read leaves the names of the nodes.
	if run.MergedSpec != "" {
		_ = json.Unmarshal([]byte(run.MergedSpec), &workflow.Spec)
	} else {
		_ = json.Unmarshal([]byte(run.Manifest), &workflow)
	}
	return NamesIn(&workflow.Spec, nodeselector.StepNames(run.Nodes)...)
}

// NamesIn takes the names from a spec, and adds some more steps.
func NamesIn(workflow *spec.WorkflowSpec, steps ...string) Names {
	n := Names{Steps: steps, spec: workflow}
	n.addHooks(workflow.OnExit, workflow.Hooks)
	for i := range workflow.Templates {
		n.Templates = append(n.Templates, workflow.Templates[i].Name)
		n.add(&workflow.Templates[i])
	}
	slices.Sort(n.Steps)
	n.Steps = slices.Compact(n.Steps)
	return n
}

// Has reports whether each name in a path is a step's.
func (n Names) Has(path nodeselector.Path) bool {
	for i, element := range path {
		// A node's name starts with the workflow's, which may be left out, and has this word before a hook's.
		between := i < len(path)-1 && (element.Name == "" || element.Name == "hooks")
		if !between && !slices.Contains(n.Steps, element.Name) {
			return false
		}
	}
	return true
}

func (n *Names) add(template *spec.Template) {
	if set := template.ContainerSet; set != nil {
		for _, container := range set.Containers {
			n.Containers = append(n.Containers, container.Name)
		}
	}
	for step := range template.Calls() {
		n.Steps, n.Incomplete = append(n.Steps, step.Name), n.Incomplete || step.TemplateRef != nil
		n.addHooks(step.OnExit, step.Hooks)
		if step.Inline != nil {
			n.add(step.Inline)
		}
	}
}

func (n *Names) addHooks(onExit string, hooks spec.Hooks) {
	const exitNode = "onExit"
	if onExit != "" {
		n.Steps = append(n.Steps, exitNode)
	}
	for name, hook := range hooks {
		if n.Incomplete = n.Incomplete || hook.TemplateRef != nil; name == spec.ExitHook {
			name = exitNode
		}
		n.Steps = append(n.Steps, name)
	}
}
