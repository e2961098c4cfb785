package lint

import "github.com/landfall-workflows/landfall/pkg/spec"

// workflowSpec checks all of the spec but its templates.
func (l *linter) workflowSpec() {
	s := &l.wf.Spec
	l.refusePlugins("spec.executorPlugins", s.ExecutorPlugins)
	l.arguments("spec.arguments", &s.Arguments, scope{l.globals})
	if s.WorkflowTemplateRef != nil {
		l.base(*s.WorkflowTemplateRef)
	}
	if s.WorkflowTemplateRef == nil || l.stored && len(s.Templates) > 0 {
		l.entrypoint()
		l.exitHandler("spec.onExit", s.OnExit)
		l.hooks("spec.hooks", s.Hooks, scope{l.globals})
	}
	l.podSettings("spec", &s.PodSettings)
	l.retryStrategy("spec.retryStrategy", s.RetryStrategy, scope{l.globals, anyTemplateVariables})
	l.parallelism("spec.parallelism", s.Parallelism)
	if s.ActiveDeadlineSeconds != nil && *s.ActiveDeadlineSeconds < 0 {
		l.fail("spec.activeDeadlineSeconds", "is negative", "give a number of seconds, or remove it")
	}
	l.locks("spec.synchronization", s.Synchronization)
	l.metrics("spec.metrics", s.Metrics, l.warn)
	l.lifetime(s)
	l.addedMetadata(s)

	// The rest is substituted for each template, and so may use any template's variables.
	rest := *s
	rest.Templates, rest.Hooks, rest.Metrics, rest.Arguments = nil, nil, nil, spec.Arguments{}
	checkTags(l, "spec", &rest, scope{l.globals, anyTemplateVariables})
	l.metricTags("spec.metrics", s.Metrics, scope{l.globals, anyTemplateVariables})
	l.usage.noteTags(&s.Arguments)
}

func (l *linter) entrypoint() {
	const field = "spec.entrypoint"
	name := l.wf.Spec.Entrypoint
	if name == "" {
		if !l.stored {
			l.fail(field, "is missing", "name the template to start with")
		}
		return
	}
	if target := l.findTemplate(field, name); target != nil {
		l.requireWorkflowArguments("spec.arguments", target)
	}
}

func (l *linter) exitHandler(field, name string) {
	if name == "" {
		return
	}
	if target := l.findTemplate(field, name); target != nil {
		l.requireWorkflowArguments(field, target)
	}
}

// requireWorkflowArguments checks a template whose inputs are the workflow's own parameters.
func (l *linter) requireWorkflowArguments(field string, target *callee) {
	if target.checkedWithWorkflowArguments {
		return
	}
	target.checkedWithWorkflowArguments = true
	for _, input := range target.template.Inputs.Parameters {
		l.usage.names[input.Name] = true
	}
	if !l.stored && l.Mode != ClientSide {
		l.requireInputs(field, target, &l.wf.Spec.Arguments, "spec.arguments")
	}
}
