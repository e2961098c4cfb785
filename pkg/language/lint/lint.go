// Package lint owns the checks of a workflow's meaning that can be made before it runs: names,
// calls, dependencies, tags and expressions, and fields that are not supported.
//
// A review fails on every problem. A run is refused only for one that it reaches: see [Purpose].
//
// It does no I/O. A field that holds a tag is known only at run time, so its value is not checked.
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

// Workflow gives every problem of a Workflow, WorkflowTemplate or ClusterWorkflowTemplate, whose
// templateDefaults must have been applied, as package definition does. The last two kinds need no
// entrypoint, and may leave parameters to the workflow that uses them.
func (o Options) Workflow(wf *spec.Workflow) spec.Problems { return o.run(wf).problems }

type linter struct {
	Options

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
	// lenient makes a warning of each problem.
	lenient bool

	// document holds the template that is being checked. If it is of the library, via is the field of wf that leads to it.
	document     *document
	via          string
	documents    map[spec.WorkflowTemplateRef]*document
	libraryQueue []*callee

	problems    spec.Problems
	tally       spec.Tally
	suggestions int
}

func (o Options) newLinter(wf *spec.Workflow) *linter {
	return &linter{
		Options:   o,
		wf:        wf,
		stored:    wf.IsStored(),
		globals:   globalVariables(wf, o.Mode),
		volumes:   workflowVolumes(&wf.Spec),
		usage:     usage{names: map[string]bool{}, all: wf.Spec.WorkflowTemplateRef != nil},
		document:  newDocument("", wf.Spec.Templates),
		documents: map[spec.WorkflowTemplateRef]*document{},
	}
}

func (o Options) run(wf *spec.Workflow) *linter {
	l, templates := o.newLinter(wf), wf.Spec.Templates
	l.routes = l.findRoutes()
	l.metadata()
	l.lenient = l.stored && l.Purpose == Submit
	l.workflowSpec()
	names := uniqueNames{}
	for i := range templates {
		field := index("spec.templates", i)
		l.name(field, templates[i].Name, nodeName, names)
		l.namedTemplate(field, &templates[i])
	}
	l.checkLibraryTemplates()
	return l
}

// Faults gives, by name, the first problem of each of a stored template's templates that is unfit to
// run for any caller. It is for the calls that a tag decides, which [Options.Workflow] cannot follow.
func (o Options) Faults(ref spec.WorkflowTemplateRef) map[string]spec.Problem {
	wf := &spec.Workflow{Spec: spec.WorkflowSpec{Templates: o.Library[ref]}}
	wf.Kind, o.Purpose = ref.Kind(), Submit
	l := o.newLinter(wf)
	l.reach = maybe
	faults := map[string]spec.Problem{}
	for name, c := range l.document.callees {
		l.problems, l.tally, l.suggestions = nil, spec.Tally{}, 0
		field := index("spec.templates", c.position)
		l.libraryTemplateName(field, c.template)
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
		p = Inside(l.document.title, l.via, p)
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
	if word != "" && !slices.Contains(allowed, word) && !expression.HasTags(word) {
		choices := strings.Join(allowed, ", ")
		l.fail(field, quoted(word)+" is not one of "+choices, l.suggest(word, slices.Values(allowed), ""))
	}
}

// maxSuggestions keeps a large workflow with many problems quick: each suggestion reads every candidate.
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

// quoted keeps a message short, whatever the user's text.
func quoted(text string) string { return fmt.Sprintf("%.140q", text) }
