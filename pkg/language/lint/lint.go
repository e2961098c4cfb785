// Package lint owns the checks of a workflow's meaning that can be made before it runs: names,
// calls, dependencies, tags and expressions, and fields that are not supported.
//
// A review fails on every fault. A run is refused only for one that it reaches: see [Purpose].
//
// It does no I/O. What holds a tag is known only at run time, and so is given the benefit of the doubt.
package lint

import (
	"fmt"
	"iter"
	"slices"
	"strconv"
	"strings"

	"github.com/landfall-workflows/landfall/pkg/language/expression"
	"github.com/landfall-workflows/landfall/pkg/spec"
)

// Workflow is [Setting.Workflow] for a document that stands alone.
func Workflow(wf *spec.Workflow) spec.Problems { return Setting{}.Workflow(wf) }

// Workflow gives every fault of a Workflow, WorkflowTemplate or ClusterWorkflowTemplate, whose
// templateDefaults must have been applied, as package program does. The last two kinds need no
// entrypoint, and may leave parameters to the workflow that uses them.
func (s Setting) Workflow(wf *spec.Workflow) spec.Problems { return s.run(wf).problems }

type linter struct {
	Setting

	wf *spec.Workflow
	// stored marks a WorkflowTemplate or ClusterWorkflowTemplate.
	stored  bool
	globals *variables
	volumes map[string]bool
	usage   usage
	routes  routes

	// reach is how likely a run is to get to what is being checked.
	reach reach
	// inHandler is set in a template that may run once the workflow's status is settled.
	inHandler bool
	// lenient makes a warning of each fault.
	lenient bool

	// unit holds the template that is being checked. If it is of the library, via is the field of wf that leads to it.
	unit     *unit
	via      string
	units    map[spec.WorkflowTemplateRef]*unit
	borrowed []*callee

	problems    spec.Problems
	tally       spec.Tally
	suggestions int
}

func (s Setting) newLinter(wf *spec.Workflow) *linter {
	return &linter{
		Setting: s,
		wf:      wf,
		stored:  wf.IsStored(),
		globals: globalVariables(wf, s.Outlook),
		volumes: workflowVolumes(&wf.Spec),
		usage:   usage{names: map[string]bool{}, all: wf.Spec.WorkflowTemplateRef != nil},
		unit:    newUnit("", wf.Spec.Templates),
		units:   map[spec.WorkflowTemplateRef]*unit{},
	}
}

func (s Setting) run(wf *spec.Workflow) *linter {
	l, templates := s.newLinter(wf), wf.Spec.Templates
	l.routes = l.findRoutes()
	l.metadata()
	l.lenient = l.stored && l.Purpose == Use
	l.workflowSpec()
	names := uniqueNames{}
	for i := range templates {
		field := index("spec.templates", i)
		l.name(field, templates[i].Name, nodeName, names)
		l.namedTemplate(field, &templates[i])
	}
	l.checkBorrowed()
	return l
}

// Faults gives, by name, the first fault of each of a stored template's templates that is unfit to
// run for any caller. It is for the calls that a tag decides, which [Setting.Workflow] cannot follow.
func (s Setting) Faults(ref spec.WorkflowTemplateRef) map[string]spec.Problem {
	wf := &spec.Workflow{Spec: spec.WorkflowSpec{Templates: s.Library[ref]}}
	wf.Kind, s.Purpose = ref.Kind(), Use
	l := s.newLinter(wf)
	l.reach = perhaps
	faults := map[string]spec.Problem{}
	for name, c := range l.unit.callees {
		l.problems, l.tally, l.suggestions = nil, spec.Tally{}, 0
		field := index("spec.templates", c.position)
		l.borrowedName(field, c.template)
		l.template(field, c.template, scope{l.globals})
		if i := slices.IndexFunc(l.problems, func(p spec.Problem) bool { return !p.Warning }); i >= 0 {
			faults[name] = l.problems[i]
		}
	}
	return faults
}

func (l *linter) report(p spec.Problem) {
	if p.Warning = p.Warning || l.lenient; l.tally.Full(p.Warning) {
		return
	}
	if l.via != "" {
		p = Inside(l.unit.title, l.via, p)
	}
	l.problems = append(l.problems, l.tally.Count(p))
}

func (l *linter) fail(field, message, fix string) {
	l.report(spec.Problem{Field: field, Message: message, Fix: fix})
}

func (l *linter) warn(field, message, fix string) {
	l.report(spec.Problem{Field: field, Message: message, Fix: fix, Warning: true})
}

func (l *linter) failIf(field string, err error) {
	if err != nil {
		l.fail(field, err.Error(), "")
	}
}

func (l *linter) required(field, value, fix string) {
	if value == "" {
		l.fail(field, "is missing", fix)
	}
}

// oneOf checks a word that may also be left out, or left to a tag.
func (l *linter) oneOf(field, word string, allowed ...string) {
	if word != "" && !slices.Contains(allowed, word) && !hasTags(word) {
		choices := strings.Join(allowed, ", ")
		l.fail(field, quoted(word)+" is not one of "+choices, l.suggest(word, slices.Values(allowed), ""))
	}
}

// maxSuggestions keeps a large workflow with many faults quick: each suggestion reads every candidate.
const maxSuggestions = 20

func (l *linter) suggest(word string, candidates iter.Seq[string], otherwise string) string {
	if l.suggestions++; l.suggestions <= maxSuggestions {
		if fix := spec.Suggest(word, candidates); fix != "" {
			return fix
		}
	}
	return otherwise
}

func index(field string, i int) string { return field + "[" + strconv.Itoa(i) + "]" }

func hasTags(text string) bool { return len(expression.Tags(text)) > 0 }

// quoted keeps a message short, whatever the user's text.
func quoted(text string) string { return fmt.Sprintf("%.140q", text) }
