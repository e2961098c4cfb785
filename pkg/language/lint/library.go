package lint

import (
	"cmp"
	"fmt"
	"maps"

	"github.com/landfall-workflows/landfall/pkg/language/expression"
	"github.com/landfall-workflows/landfall/pkg/spec"
)

// Options say how a document is checked.
type Options struct {
	// Library holds the templates of the stored templates that the document leads to.
	Library map[spec.WorkflowTemplateRef][]spec.Template
	Mode    Mode
	Purpose Purpose
}

// Purpose says why a document is checked, and so which of its problems are more than warnings.
type Purpose int

const (
	// Review counts every problem, but lets a workflow leave its parameters to whoever submits it.
	Review Purpose = iota
	// ReviewScheduled is Review for a workflow that nobody submits.
	ReviewScheduled
	// Submit counts the problems that a run reaches. Storing a template runs nothing, so only its metadata counts.
	Submit
)

// Mode says where the check runs, and so what it means if the library lacks a stored template.
type Mode int

const (
	// Offline means that some server may have it. A warning says what went unchecked.
	Offline Mode = iota
	// ServerSide means that it does not exist.
	ServerSide
	// ClientSide means that a server checks next, with its stored templates and its workflowDefaults.
	ClientSide
)

// document is the templates of one workflow or stored template, among which a plain name is looked up.
type document struct {
	// title is empty for the document that is being checked.
	title   string
	callees map[string]*callee
}

func newDocument(title string, templates []spec.Template) *document {
	doc := &document{title: title, callees: make(map[string]*callee, len(templates))}
	for i := range templates {
		if name := templates[i].Name; doc.callees[name] == nil {
			doc.callees[name] = newCallee(&templates[i])
			doc.callees[name].document, doc.callees[name].position = doc, i
		}
	}
	return doc
}

// Inside restates a problem of another document as one of the field that leads there.
func Inside(title, field string, p spec.Problem) spec.Problem {
	p.Field, p.Message = field, fmt.Sprintf("in %s, %s: %s", title, p.Field, p.Message)
	return p
}

// storedDocument gives nil if the stored template is not at hand.
func (l *linter) storedDocument(ref spec.WorkflowTemplateRef) *document {
	if templates, ok := l.Library[ref]; ok && l.documents[ref] == nil {
		l.documents[ref] = newDocument(ref.String(), templates)
	}
	return l.documents[ref]
}

// findStored is storedDocument, and reports one that is missing.
func (l *linter) findStored(field string, ref spec.WorkflowTemplateRef) *document {
	if stored := l.storedDocument(ref); stored != nil {
		return stored
	}
	switch {
	case ref.Name == "":
		l.fail(field+".name", "is missing", "name the stored template")
	case expression.HasTags(ref.Name) || l.Mode == ClientSide:
	case l.Mode == Offline:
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
	} else if stored != nil && !expression.HasTags(ref.Template) {
		if target = stored.callees[ref.Template]; target == nil {
			l.missing(field+".template", stored.title+" has no template named "+quoted(ref.Template),
				l.suggest(ref.Template, maps.Keys(stored.callees), "add it there"))
		}
	}
	l.queueLibraryTemplate(field, target)
	return target
}

// queueLibraryTemplate queues a stored template's template, to be checked against this workflow's variables and volumes.
func (l *linter) queueLibraryTemplate(field string, target *callee) {
	if target == nil {
		l.usage.all = true
	} else if target.via == "" && !l.stored {
		target.via = cmp.Or(l.via, field)
		l.libraryQueue = append(l.libraryQueue, target)
	}
}

func (l *linter) checkLibraryTemplates() {
	for len(l.libraryQueue) > 0 {
		next := l.libraryQueue[0]
		l.libraryQueue, l.document, l.via = l.libraryQueue[1:], next.document, next.via
		l.namedTemplate(index("spec.templates", next.position), next.template)
	}
}

// libraryTemplateName checks the name of a library's template only where it becomes part of a pod's.
func (l *linter) libraryTemplateName(field string, t *spec.Template) {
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
	case expression.HasTags(ref.Name):
		l.fail(field+".name", "takes no tags", "call the template from a step, with templateRef")
	default:
		l.findStored(field, ref)
	}
}
