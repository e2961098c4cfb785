package workflowtest

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	"github.com/landfall-workflows/landfall/pkg/spec"
	podmanagerv1 "github.com/landfall-workflows/landfall/proto/landfall/podmanager/v1"
)

// actionOf gives a launch's http, resource or data template. It is empty for any other.
func actionOf(launch *podmanagerv1.Launch) *spec.Template {
	action := &spec.Template{}
	_ = json.Unmarshal(launch.GetAction(), action) // The engine wrote it, if there is one.
	return action
}

// checkFit fails the test if the mock says something that would have no effect on its step.
func (p *mockPod) checkFit(step string) {
	t, e := p.trial, p.ending
	for _, name := range slices.Sorted(maps.Keys(e.Outputs.Artifacts)) {
		if err := t.artifacts.check(e.Outputs.Artifacts[name]); err != nil {
			t.fail(e.field+".outputs.artifacts."+name, "%v", err)
		}
	}
	if e.forEvery {
		return
	}
	parameters, artifacts := p.declaredOutputs()
	var containers []string
	for _, container := range slices.Concat(p.Pod.Spec.InitContainers, p.Pod.Spec.Containers) {
		containers = append(containers, container.Name)
	}
	checkNames := func(field, what string, given, declared []string) {
		for _, name := range given {
			if !slices.Contains(declared, name) {
				t.fail(e.field+field+name, "step %s has no %s %q: %s", step, what, name, suggest(name, declared))
			}
		}
	}
	checkNames(".outputs.parameters.", "output file for a parameter", slices.Sorted(maps.Keys(e.Outputs.Parameters)), slices.Collect(maps.Keys(parameters)))
	checkNames(".outputs.artifacts.", "output artifact", slices.Sorted(maps.Keys(e.Outputs.Artifacts)), slices.Collect(maps.Keys(artifacts)))
	checkNames(".containers.", "container", slices.Sorted(maps.Keys(e.Containers)), containers)
	for _, misfit := range []struct {
		is             bool
		field, because string
	}{
		{e.Response != nil && p.action.HTTP == nil, "response", "is no http template"},
		{e.Object != nil && p.action.Resource == nil, "object", "is no resource template"},
		{e.Keys != nil && p.action.Data == nil, "keys", "is no data template"},
		{e.Outputs.Result != nil && p.action.Resource != nil, "outputs.result", "is a resource template, which has no result"},
		{e.Message != "" && e.Cause == 0 && p.action.Body() == "", "message", "gets its message from its exitCode, so only a cause can have one"},
	} {
		if misfit.is {
			t.fail(e.field+"."+misfit.field, "step %s %s", step, misfit.because)
		}
	}
}

// declaredOutputs returns the names of those that the pod gives, each with whether it must.
func (p *mockPod) declaredOutputs() (parameters, artifacts map[string]bool) {
	parameters, artifacts = map[string]bool{}, map[string]bool{}
	for _, task := range p.Tasks {
		for _, file := range task.OutputParameters {
			parameters[file.Name] = file.Default == nil
		}
		for _, output := range task.GetArtifacts().GetOutputs() {
			artifacts[output.GetArtifact().GetName()] = !output.Optional
		}
	}
	for _, output := range p.action.Outputs.Parameters {
		if from := output.ValueFrom; from != nil && from.JSONPath+from.JQFilter != "" {
			parameters[output.Name] = false
		}
	}
	return parameters, artifacts
}

// noteMissingOutputs explains why a step has not succeeded although its mock has no failure.
func (p *mockPod) noteMissingOutputs() {
	e := p.ending
	note := func(field string, declared map[string]bool, given []string) {
		for _, name := range slices.Sorted(maps.Keys(declared)) {
			if declared[name] && !slices.Contains(given, name) {
				p.trial.note(fmt.Sprintf("The mock on line %d lacks outputs.%s.%s, which its step must give.", p.trial.file.Line(e.field), field, name))
			}
		}
	}
	parameters, artifacts := p.declaredOutputs()
	note("parameters", parameters, slices.Collect(maps.Keys(e.Outputs.Parameters)))
	note("artifacts", artifacts, slices.Collect(maps.Keys(e.Outputs.Artifacts)))
}

func (t *trial) note(text string) {
	if len(t.result.Notes) < maxReports && !slices.Contains(t.result.Notes, text) {
		t.result.Notes = append(t.result.Notes, text)
	}
}
