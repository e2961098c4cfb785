package lint

import (
	"fmt"
	"strconv"

	"github.com/landfall-workflows/landfall/pkg/spec"
)

// namedTemplate checks one of spec.templates as strictly as its place in the run calls for.
func (l *linter) namedTemplate(field string, t *spec.Template) {
	defer l.leniently(l.Purpose == Submit && l.routes.reach(t) == never)()
	l.reach, l.inHandler = always, l.routes.ofHandlers[t] != nil
	if l.Purpose == Submit {
		l.reach = l.routes.reach(t)
	}
	if l.via != "" {
		l.libraryTemplateName(field, t)
	}
	l.template(field, t, scope{l.globals})
}

// template checks a named or an inline template. outer is what it sees besides its own variables.
func (l *linter) template(field string, t *spec.Template, outer scope) {
	l.refusePlugins(field+".plugin", t.Plugin)
	if t.ArchiveLocation != nil {
		l.location(field+".archiveLocation", t.ArchiveLocation)
	}
	l.body(field, t)
	l.inputs(field+".inputs", &t.Inputs)
	l.inputArtifacts(field+".inputs", t)
	l.limits(field, t)
	l.pod(field, t)
	own := outer.with(templateVariables(t))
	l.retryStrategy(field+".retryStrategy", t.RetryStrategy, own)
	l.action(field, t, own)
	l.locks(field+".synchronization", t.Synchronization)
	l.memoize(field+".memoize", t.Memoize)
	l.metrics(field+".metrics", t.Metrics, l.fail)

	rest := *t
	rest.Steps, rest.DAG, rest.Outputs, rest.Metrics = nil, nil, spec.Outputs{}, nil
	rest.Inputs = spec.Arguments{}
	checkTags(l, field, &rest, own)
	l.inputTags(field+".inputs", t, own)

	ended := own
	if t.Steps != nil {
		ended = ended.with(l.steps(field+".steps", t.Steps, own))
	}
	if t.DAG != nil {
		ended = ended.with(l.dag(field+".dag", t.DAG, own))
	}
	l.outputs(field+".outputs", t, ended)
	l.outputArtifacts(field+".outputs", t, ended)
	l.metricTags(field+".metrics", t.Metrics, ended.with(metricVariables))
}

func (l *linter) body(field string, t *spec.Template) {
	switch bodies := t.Bodies(); {
	case len(bodies) == 0:
		l.fail(field, "has nothing to do", "give it a container, a script, steps or a dag")
	case len(bodies) > 1:
		message := fmt.Sprintf("a template has one body, but this one has both %s and %s", bodies[0], bodies[1])
		l.fail(field+"."+string(bodies[1]), message, "move one to a template of its own")
	}
}

func callsOthers(t *spec.Template) bool { return t.Steps != nil || t.DAG != nil }

func (l *linter) limits(field string, t *spec.Template) {
	if callsOthers(t) {
		l.parallelism(field+".parallelism", t.Parallelism)
	} else if t.Parallelism != nil {
		l.fail(field+".parallelism", "applies only to steps and dag templates", "set it on the template that calls this one")
	}
	if _, err := strconv.Atoi(t.Timeout); err == nil {
		l.fail(field+".timeout", "needs a unit", "write "+t.Timeout+"s for seconds")
	}
	if t.Suspend != nil {
		l.duration(field+".suspend.duration", t.Suspend.Duration)
	}
	l.duration(field+".timeout", t.Timeout)
	l.duration(field+".pendingTimeout", t.PendingTimeout)
	l.duration(field+".annotations."+spec.AnnotationLease, t.Annotations[spec.AnnotationLease])
	l.reusePods(field+".annotations", t.Annotations)
	l.reusePods(field+".metadata.annotations", t.Metadata.Annotations)
	l.count(field+".activeDeadlineSeconds", t.ActiveDeadlineSeconds)

	refuse := func(name string, set bool) {
		if set {
			l.fail(field+"."+name, fmt.Sprintf("does not apply to a %s template", t.Body()),
				"set it on the templates that do the work, or set spec.activeDeadlineSeconds")
		}
	}
	runsNothing := callsOthers(t) || t.Suspend != nil
	refuse("timeout", runsNothing && t.Timeout != "")
	refuse("pendingTimeout", runsNothing && t.PendingTimeout != "")
	refuse("activeDeadlineSeconds", callsOthers(t) && t.ActiveDeadlineSeconds != nil)
}
