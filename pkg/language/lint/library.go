package lint

import (
	"cmp"
	"fmt"
	"maps"

	"github.com/landfall-workflows/landfall/pkg/spec"
)

// Setting is what is known of the world around a document.
type Setting struct {
	// Library holds the templates of the stored templates that the document leads to.
	Library map[spec.WorkflowTemplateRef][]spec.Template
	Outlook Outlook
	Purpose Purpose
}

// Purpose says why a document is checked, and so which of its faults are more than warnings.
type Purpose int

const (
	// Review counts every fault, but lets a workflow leave its parameters to whoever submits it.
	Review Purpose = iota
	// ReviewScheduled is Review for a workflow that nobody submits.
	ReviewScheduled
	// Use counts the faults that a run reaches. Storing a template runs nothing, so only its metadata counts.
	Use
)

// Outlook says what to make of a stored template that the library lacks.
type Outlook int

const (
	// Offline means that some server may have it. A warning says what went unchecked.
	Offline Outlook = iota
	// Complete means that there is no such thing.
	Complete
	// Preliminary means that a server checks next. Whatever its templates or its workflowDefaults
	// may supply is left to it.
	Preliminary
)

// unit is the templates of one document, among which a plain name is looked up.
type unit struct {
	// title is empty for the document that is being checked.
	title   string
	callees map[string]*callee
}

func newUnit(title string, templates []spec.Template) *unit {
	u := &unit{title: title, callees: make(map[string]*callee, len(templates))}
	for i := range templates {
		if name := templates[i].Name; u.callees[name] == nil {
			u.callees[name] = newCallee(&templates[i])
			u.callees[name].unit, u.callees[name].position = u, i
		}
	}
	return u
}

// Inside restates a problem of another document as one of the field that leads there.
func Inside(title, field string, p spec.Problem) spec.Problem {
	p.Field, p.Message = field, fmt.Sprintf("in %s, %s: %s", title, p.Field, p.Message)
	return p
}

// storedUnit gives nil if the stored template is not at hand.
func (l *linter) storedUnit(ref spec.WorkflowTemplateRef) *unit {
	if templates, ok := l.Library[ref]; ok && l.units[ref] == nil {
		l.units[ref] = newUnit(ref.String(), templates)
	}
	return l.units[ref]
}

// findStored is storedUnit, and reports one that is missing.
func (l *linter) findStored(field string, ref spec.WorkflowTemplateRef) *unit {
	if stored := l.storedUnit(ref); stored != nil {
		return stored
	}
	switch {
	case ref.Name == "":
		l.fail(field+".name", "is missing", "name the stored template")
	case hasTags(ref.Name) || l.Outlook == Preliminary:
	case l.Outlook == Offline:
		l.warn(field+".name", ref.String()+" is not among the files, so its use is not checked", "give its file too")
	case ref.ClusterScope:
		l.missing(field+".name", "there is no "+ref.String(), "create it, or for a WorkflowTemplate remove clusterScope")
	default:
		l.missing(field+".name", "there is no "+ref.String(), "create it in this namespace, or for a ClusterWorkflowTemplate set clusterScope: true")
	}
	return nil
}

// missing only warns about a stored template, so that those which call each other can be saved in any order.
func (l *linter) missing(field, message, fix string) {
	l.report(spec.Problem{Field: field, Message: message, Fix: fix, Warning: l.stored})
}

// findByRef gives nil if the template is missing, or is not known before the run.
func (l *linter) findByRef(field string, ref *spec.TemplateRef) *callee {
	var target *callee
	stored := l.findStored(field, spec.WorkflowTemplateRef{Name: ref.Name, ClusterScope: ref.ClusterScope})
	if ref.Template == "" {
		l.fail(field+".template", "is missing", "name one of the stored template's templates")
	} else if stored != nil && !hasTags(ref.Template) {
		if target = stored.callees[ref.Template]; target == nil {
			l.missing(field+".template", stored.title+" has no template named "+quoted(ref.Template),
				l.suggest(ref.Template, maps.Keys(stored.callees), "add it there"))
		}
	}
	l.borrow(field, target)
	return target
}

// borrow queues a stored template's template, to be checked against this workflow's variables and volumes.
func (l *linter) borrow(field string, target *callee) {
	if target == nil {
		l.usage.all = true
	} else if target.via == "" && !l.stored {
		target.via = cmp.Or(l.via, field)
		l.borrowed = append(l.borrowed, target)
	}
}

func (l *linter) checkBorrowed() {
	for len(l.borrowed) > 0 {
		next := l.borrowed[0]
		l.borrowed, l.unit, l.via = l.borrowed[1:], next.unit, next.via
		l.namedTemplate(index("spec.templates", next.position), next.template)
	}
}

// borrowedName checks the name of a library's template only where it becomes part of a pod's.
func (l *linter) borrowedName(field string, t *spec.Template) {
	if !callsOthers(t) && t.Suspend == nil {
		l.spelling(field+".name", t.Name, nodeName)
	}
}

// base checks a workflowTemplateRef that has not been merged into its workflow.
func (l *linter) base(ref spec.WorkflowTemplateRef) {
	const field = "spec.workflowTemplateRef"
	switch {
	case l.stored:
		l.warn(field, "has no effect in a stored template", "call the other's templates with templateRef")
	case len(l.wf.Spec.Templates) > 0:
		l.fail("spec.templates", "cannot be used beside workflowTemplateRef", "remove one of the two")
	case hasTags(ref.Name):
		l.fail(field+".name", "takes no tags", "call the template from a step, with templateRef")
	default:
		l.findStored(field, ref)
	}
}
