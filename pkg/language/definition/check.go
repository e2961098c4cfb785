package definition

import (
	"fmt"
	"slices"

	"github.com/landfall-workflows/landfall/pkg/language/lint"
	"github.com/landfall-workflows/landfall/pkg/spec"
)

// Check finds what keeps a workflow from running, or a template from being stored, with no server. It
// takes stored templates from those beside it. parameters are the names that were given with -p.
func Check(document *spec.Workflow, beside []*spec.Workflow, outlook lint.Outlook, parameters []string) spec.Problems {
	return checkBeside(document, beside, lint.Setting{Outlook: outlook, Purpose: lint.Use}, parameters)
}

// Review is Check, except that a fault counts even if no run reaches it.
func Review(document *spec.Workflow, beside []*spec.Workflow, parameters []string) spec.Problems {
	return checkBeside(document, beside, lint.Setting{Outlook: lint.Offline, Purpose: lint.Review}, parameters)
}

// CheckCron is Check for a CronWorkflow, its workflow included.
func CheckCron(cron *spec.CronWorkflow, beside []*spec.Workflow, outlook lint.Outlook) spec.Problems {
	return checkCron(cron, beside, lint.Setting{Outlook: outlook, Purpose: lint.Use})
}

// ReviewCron is Review for a CronWorkflow, its workflow included.
func ReviewCron(cron *spec.CronWorkflow, beside []*spec.Workflow) spec.Problems {
	return checkCron(cron, beside, lint.Setting{Outlook: lint.Offline, Purpose: lint.ReviewScheduled})
}

func checkBeside(document *spec.Workflow, beside []*spec.Workflow, how lint.Setting, parameters []string) spec.Problems {
	load := func(ref Ref) (*Revision, error) {
		for _, other := range beside {
			visible := ref.ClusterScope || other.Namespace == "" || document.Namespace == "" || other.Namespace == document.Namespace
			if other.IsStored() && RefTo(other) == ref && visible {
				return &Revision{Spec: &other.Spec}, nil
			}
		}
		return nil, ErrNotFound
	}
	p, problems, _ := resolve(document, nil, load, how) // load does not fail
	if p == nil || how.Outlook == lint.Preliminary {
		return problems
	}
	return append(problems, p.UnusedParameters(parameters)...)
}

func checkCron(cron *spec.CronWorkflow, beside []*spec.Workflow, how lint.Setting) spec.Problems {
	sample := lint.CronSample(cron)
	sample.Namespace = cron.Namespace
	return append(lint.CronSettings(cron), lint.InCron(checkBeside(sample, beside, how, nil))...)
}

// Review gives the problems of a resolved program as [Review] counts them.
func (p *Resolved) Review() spec.Problems {
	return p.check(lint.Setting{Outlook: lint.Complete, Purpose: lint.Review})
}

// UnusedParameters warns of each name, as given with -p, that the program never uses.
func (p *Resolved) UnusedParameters(names []string) spec.Problems {
	return withLibrary(onServer, p.Library).UnusedParameters(p.whole(), names)
}

// whole is the workflow as if its author had written out all that was merged into it.
func (p *Resolved) whole() *spec.Workflow {
	workflow := *p.Workflow
	workflow.Spec = *p.Spec()
	if p.Base != nil {
		workflow.Spec.WorkflowTemplateRef = nil
	}
	return &workflow
}

var onServer = lint.Setting{Outlook: lint.Complete, Purpose: lint.Use}

func withLibrary(s lint.Setting, library []Stored) lint.Setting {
	s.Library = make(map[spec.WorkflowTemplateRef][]spec.Template, len(library))
	for _, stored := range library {
		s.Library[spec.WorkflowTemplateRef(stored.Ref)] = stored.Templates
	}
	return s
}

// check lints the program, and says of a faulty template that the workflow does not have whose it is.
func (p *Resolved) check(how lint.Setting) (problems spec.Problems) {
	inherited := map[string]int{}
	for _, problem := range withLibrary(how, p.Library).Workflow(p.whole()) {
		var position int
		if _, err := fmt.Sscanf(problem.Field, "spec.templates[%d]", &position); err != nil || position < len(p.Workflow.Spec.Templates) {
			problems = append(problems, problem)
		} else if i, known := inherited[problem.Message]; known { // The base has borrowed from itself.
			problems[i].Warning = problems[i].Warning && problem.Warning
		} else {
			problems = append(problems, p.whose(problem))
			inherited[problems[len(problems)-1].Message] = len(problems) - 1
		}
	}
	return problems
}

func (p *Resolved) whose(problem spec.Problem) spec.Problem {
	if p.Base != nil {
		return lint.Inside(p.Base.String(), "spec.workflowTemplateRef", problem)
	}
	return lint.Inside("the server's workflowDefaults", "spec", problem)
}

// markFaults fills in the Faults of stored templates that join those which a program has.
func markFaults(added, others []Stored) {
	around := withLibrary(onServer, slices.Concat(others, added))
	for i := range added {
		stored := &added[i]
		for name, fault := range around.Faults(spec.WorkflowTemplateRef(stored.Ref)) {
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
	return checkBeside(&defaults, nil, lint.Setting{Outlook: lint.Preliminary, Purpose: lint.Review}, nil)
}
