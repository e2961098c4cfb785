package variables

import (
	"strings"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/landfall-workflows/landfall/pkg/language/expression"
	"github.com/landfall-workflows/landfall/pkg/spec"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/engine/status"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/engine/tree"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/engine/values"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/repository"
)

// planned reports whether the run is only a plan. This file says which of its variables are then known only at run time.
func (s *Scopes) planned() bool {
	_, partial := s.evaluator.(expression.Partial)
	return partial
}

// node is `node`. In a plan, the first try stands for all of them.
func (s *Scopes) node(name string) expression.Strings {
	if s.planned() {
		name = strings.ReplaceAll(name, "(0)", "("+expression.Unknown("retries")+")")
	}
	return expression.Strings{"name": name}
}

// pod is `pod`. A plan cannot tell its name, which changes if the pod is replaced.
func (s *Scopes) pod(name string) expression.Strings {
	if s.planned() {
		name = expression.Unknown("pod.name")
	}
	return expression.Strings{"name": name}
}

// plannedTry stands for every try, since a plan has only one.
func plannedTry() expression.Vars {
	return expression.Vars{"retries": expression.Unknown("retries"), "lastRetry": expression.UnknownGroup("lastRetry", nil)}
}

// plannedVariable gives those of `workflow` that change while it runs.
func (s workflowScope) plannedVariable(name string) (any, bool) {
	switch name {
	case "duration", "status", "failures":
		return expression.Unknown("workflow." + name), true
	case "outputs", "creationTimestamp":
		return expression.UnknownGroup("workflow."+name, nil), true
	case "labels":
		phase := expression.Unknown("workflow.status")
		all := labels.Merge(s.scopes.run.Workflow.Labels, labels.Set{spec.LabelPhase: phase, spec.LabelCompleted: "false"})
		return withJSON(expression.Dotted(all), func() (string, error) { return expression.JSON(all) }), true
	}
	return nil, false
}

// plannedStep knows only of a step that is certain not to run. It also has the steps that a plan has yet to reach, and
// that a real run may have started by then.
func (s siblingScope) plannedStep(name string) (any, bool) {
	if s.boundary.IndexedTemplate().Steps[name] == nil {
		return nil, false
	}
	path, n := siblingsName(s.boundary.Type)+"."+name, s.boundary.Steps.Node(name)
	switch {
	case n == nil || n.Step().Loops():
		return expression.UnknownGroup(path, nil), true
	case n.Type != tree.Skipped:
		artifacts := expression.UnknownGroup(path+".outputs.artifacts", plannedArtifacts(n, path+".outputs.artifacts."))
		return expression.UnknownGroup(path, expression.Vars{"outputs": expression.UnknownGroup(path+".outputs", expression.Vars{"artifacts": artifacts})}), true
	}
	vars := s.scopes.nodeVars(n)
	for _, name := range []string{"id", "startedAt", "finishedAt"} {
		vars[name] = expression.Unknown(path + "." + name)
	}
	if n.Phase == status.Skipped && len(n.AfterIds) > 0 { // A failure before it would make it Omitted.
		vars["status"] = expression.Unknown(path + ".status")
	}
	return vars, true
}

// plannedArtifacts keep their stores, which shape the pods that read them, and have keys that are not known.
func plannedArtifacts(n *tree.Node, prefix string) expression.Vars {
	vars := expression.Vars{}
	for _, output := range n.Outputs.GetArtifacts() {
		if artifact, err := values.ParseArtifact(output.Definition); err == nil && artifact.Key() != "" {
			artifact.Name = expression.Unknown(prefix + output.Name)
			artifact.ArtifactLocation = repository.WithKey(artifact.ArtifactLocation, artifact.Name)
			vars[output.Name] = values.JSON(artifact)
		}
	}
	return vars
}
