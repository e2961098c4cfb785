package definition

import (
	"fmt"
	"slices"

	"github.com/landfall-workflows/landfall/pkg/spec"
)

// withTemplateDefaults returns the templates with templateDefaults applied. The originals are not changed.
func withTemplateDefaults(templates []spec.Template, defaults *spec.Template) ([]spec.Template, error) {
	if defaults == nil {
		return templates, nil
	}
	finished := make([]spec.Template, len(templates))
	for i := range templates {
		var err error
		if finished[i], err = withDefaults(templates[i], defaults); err != nil {
			return nil, fmt.Errorf("template %.140q: %w", templates[i].Name, err)
		}
	}
	return finished, nil
}

func withDefaults(t spec.Template, defaults *spec.Template) (spec.Template, error) {
	fitting, steps, dag := defaultsFor(*defaults, t.Body()), slices.Clone(t.Steps), t.DAG
	t.Steps = nil
	if dag != nil {
		t.DAG = &spec.DAG{Target: dag.Target, FailFast: dag.FailFast}
	}
	merged, err := overlay(t, fitting)
	if err != nil {
		return merged, err
	}
	merged.Tolerations = mergeTolerations(t.Tolerations, fitting.Tolerations)
	merged.Steps = steps
	for i := range steps {
		steps[i] = slices.Clone(steps[i])
	}
	if dag != nil {
		merged.DAG.Tasks = slices.Clone(dag.Tasks)
	}
	for step := range merged.Calls() {
		if step.Inline != nil {
			inline, err := withDefaults(*step.Inline, defaults)
			if err != nil {
				return merged, err
			}
			step.Inline = &inline
		}
	}
	return merged, nil
}

// defaultsFor returns the part of the defaults that applies to a template with that body.
func defaultsFor(d spec.Template, body spec.Body) spec.Template {
	d.Name, d.Steps, d.Plugin, d.Chore = "", nil, nil, nil
	d.Container, d.Script = only(d.Container, body == spec.BodyContainer), only(d.Script, body == spec.BodyScript)
	d.ContainerSet, d.Resource = only(d.ContainerSet, body == spec.BodyContainerSet), only(d.Resource, body == spec.BodyResource)
	d.HTTP, d.Data = only(d.HTTP, body == spec.BodyHTTP), only(d.Data, body == spec.BodyData)
	d.Suspend, d.DAG = only(d.Suspend, body == spec.BodySuspend), only(d.DAG, body == spec.BodyDAG)
	d.Parallelism = only(d.Parallelism, body == spec.BodyDAG || body == spec.BodySteps)
	if !body.InPod() {
		d.ActiveDeadlineSeconds, d.Timeout, d.PendingTimeout = nil, "", ""
		d.PodSettings, d.Metadata, d.PriorityClassName = spec.PodSettings{}, spec.Metadata{}, ""
		d.InitContainers, d.Sidecars, d.Daemon, d.ArchiveLocation = nil, nil, nil, nil
	}
	return d
}

func only[T any](field *T, applies bool) *T {
	if applies {
		return field
	}
	return nil
}
