package definition

import (
	"fmt"
	"slices"

	"github.com/landfall-workflows/landfall/pkg/language/lint"
	"github.com/landfall-workflows/landfall/pkg/spec"
)

// Check finds what keeps a workflow from running, or a template from being stored, with no server. It
// takes stored templates from those beside it. parameters are the names that were given with -p.
func Check(document *spec.Workflow, beside []*spec.Workflow, mode lint.Mode, parameters []string) spec.Problems {
	return checkBeside(document, beside, lint.Options{Mode: mode, Purpose: lint.Submit}, parameters)
}

// Review is Check, except that a problem counts even if no run reaches it.
func Review(document *spec.Workflow, beside []*spec.Workflow, parameters []string) spec.Problems {
	return checkBeside(document, beside, lint.Options{Mode: lint.Offline, Purpose: lint.Review}, parameters)
}

// CheckCron is Check for a CronWorkflow, its workflow included.
func CheckCron(cron *spec.CronWorkflow, beside []*spec.Workflow, mode lint.Mode) spec.Problems {
	return checkCron(cron, beside, lint.Options{Mode: mode, Purpose: lint.Submit})
}

// ReviewCron is Review for a CronWorkflow, its workflow included.
func ReviewCron(cron *spec.CronWorkflow, beside []*spec.Workflow) spec.Problems {
	return checkCron(cron, beside, lint.Options{Mode: lint.Offline, Purpose: lint.ReviewScheduled})
}

func checkBeside(document *spec.Workflow, beside []*spec.Workflow, options lint.Options, parameters []string) spec.Problems {
	load := func(ref Ref) (*Revision, error) {
		for _, other := range beside {
			visible := ref.ClusterScope || other.Namespace == "" || document.Namespace == "" || other.Namespace == document.Namespace
			if other.IsStored() && RefTo(other) == ref && visible {
				return &Revision{Spec: &other.Spec}, nil
			}
		}
		return nil, ErrNotFound
	}
	d, problems, _ := resolve(document, nil, load, options) // load does not fail
	if d == nil || options.Mode == lint.ClientSide {
		return problems
	}
	return append(problems, d.UnusedParameters(parameters)...)
}

func checkCron(cron *spec.CronWorkflow, beside []*spec.Workflow, options lint.Options) spec.Problems {
	sample := lint.CronSample(cron)
	sample.Namespace = cron.Namespace
	return append(lint.CronSettings(cron), lint.InCron(checkBeside(sample, beside, options, nil))...)
}

// Review gives the problems of a resolved definition as [Review] counts them.
func (d *Resolved) Review() spec.Problems {
	return d.check(lint.Options{Mode: lint.ServerSide, Purpose: lint.Review})
}

// UnusedParameters warns of each name, as given with -p, that the definition never uses.
func (d *Resolved) UnusedParameters(names []string) spec.Problems {
	return withLibrary(onServer, d.Library).UnusedParameters(d.expanded(), names)
}

// expanded is the workflow as if its author had written out all that was merged into it.
func (d *Resolved) expanded() *spec.Workflow {
	workflow := *d.Workflow
	workflow.Spec = *d.Spec()
	if d.Base != nil {
		workflow.Spec.WorkflowTemplateRef = nil
	}
	return &workflow
}

var onServer = lint.Options{Mode: lint.ServerSide, Purpose: lint.Submit}

func withLibrary(options lint.Options, library []Stored) lint.Options {
	options.Library = make(map[spec.WorkflowTemplateRef][]spec.Template, len(library))
	for _, stored := range library {
		options.Library[stored.Ref] = stored.Templates
	}
	return options
}

// check lints the definition, and names the source of each invalid template that is not the workflow's own.
func (d *Resolved) check(options lint.Options) (problems spec.Problems) {
	inherited := map[string]int{}
	for _, problem := range withLibrary(options, d.Library).Workflow(d.expanded()) {
		var position int
		if _, err := fmt.Sscanf(problem.Field, "spec.templates[%d]", &position); err != nil || position < len(d.Workflow.Spec.Templates) {
			problems = append(problems, problem)
		} else if i, known := inherited[problem.Message]; known { // The base calls itself by templateRef.
			problems[i].Warning = problems[i].Warning && problem.Warning
		} else {
			problems = append(problems, d.inherited(problem))
			inherited[problems[len(problems)-1].Message] = len(problems) - 1
		}
	}
	return problems
}

func (d *Resolved) inherited(problem spec.Problem) spec.Problem {
	if d.Base != nil {
		return lint.Inside(d.Base.String(), "spec.workflowTemplateRef", problem)
	}
	return lint.Inside("the server's workflowDefaults", "spec", problem)
}

// markFaults fills in the Faults of stored templates that join those which a definition has.
func markFaults(added, others []Stored) {
	around := withLibrary(onServer, slices.Concat(others, added))
	for i := range added {
		stored := &added[i]
		for name, fault := range around.Faults(stored.Ref) {
			if stored.Faults == nil {
				stored.Faults = map[string]string{}
			}
			stored.Faults[name] = lint.Inside(stored.String(), "", fault).String()
		}
	}
}

// CheckDefaults finds the problems of a server's workflowDefaults, which would be every workflow's.
func CheckDefaults(defaults spec.Workflow) spec.Problems {
	if defaults.Spec.WorkflowTemplateRef != nil {
		return spec.Problems{{Field: "spec.workflowTemplateRef", Message: "cannot have a default", Fix: "remove it"}}
	}
	defaults.Kind, defaults.Name = spec.KindWorkflowTemplate, "defaults"
	// These may name templates that each workflow brings.
	defaults.Spec.Entrypoint, defaults.Spec.OnExit, defaults.Spec.Hooks = "", "", nil
	return checkBeside(&defaults, nil, lint.Options{Mode: lint.ClientSide, Purpose: lint.Review}, nil)
}
