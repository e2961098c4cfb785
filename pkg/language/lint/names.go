package lint

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	apivalidation "k8s.io/apimachinery/pkg/api/validation"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/landfall-workflows/landfall/pkg/language/expression"
	"github.com/landfall-workflows/landfall/pkg/spec"
)

// A workflow's name becomes the value of a label.
const maxWorkflowName = validation.LabelValueMaxLength

type nameRule struct {
	pattern *regexp.Regexp
	// longest is 0 for no limit.
	longest int
	fix     string
}

var (
	nodeName = nameRule{
		regexp.MustCompile(`^[a-zA-Z0-9][-a-zA-Z0-9]*$`), 128,
		`use letters, digits and "-", and start with a letter or a digit`,
	}
	valueName = nameRule{regexp.MustCompile(`^[-\w]+$`), 0, `use letters, digits, "-" and "_"`}
)

type uniqueNames map[string]bool

// name checks the name of the list item at field.
func (l *linter) name(field, name string, rule nameRule, taken uniqueNames) {
	switch {
	case name == "":
		l.fail(field+".name", "is missing", "give it a name")
	case taken[name]:
		l.fail(field+".name", quoted(name)+" is used twice", "rename one of the two")
	default:
		l.spelling(field+".name", name, rule)
	}
	taken[name] = true
}

// callName is name for a step or a task, which may take part of its name from a tag.
func (l *linter) callName(field, name string, taken uniqueNames) {
	if !expression.HasTags(name) || taken[name] {
		l.name(field, name, nodeName, taken)
	}
	taken[name] = true
}

func (l *linter) spelling(field, name string, rule nameRule) {
	if rule.longest > 0 && len(name) > rule.longest {
		l.tooLong(field, name, rule.longest)
	} else if !rule.pattern.MatchString(name) {
		l.fail(field, quoted(name)+" is not a valid name", rule.fix)
	}
}

func (l *linter) tooLong(field, name string, limit int) {
	l.fail(field, fmt.Sprintf("has %d characters, and the limit is %d", len(name), limit), "shorten it")
}

func (l *linter) metadata() {
	const fix = `use lower-case letters, digits, "-" and ".", with a letter or a digit at each end`
	switch meta := &l.wf.ObjectMeta; {
	case meta.Name == "" && meta.GenerateName == "":
		l.fail("metadata.name", "is missing", "set name or generateName")
	case len(meta.Name) > maxWorkflowName:
		l.tooLong("metadata.name", meta.Name, maxWorkflowName)
	case strings.HasSuffix(meta.Name, "-"):
		l.fail("metadata.name", quoted(meta.Name)+` ends in "-", which a name may not`, "remove it, or write generateName to have a suffix added")
	case meta.Name != "" && len(apivalidation.NameIsDNSSubdomain(meta.Name, false)) > 0:
		l.fail("metadata.name", quoted(meta.Name)+" is not a valid name", fix)
	case meta.Name == "" && len(apivalidation.NameIsDNSSubdomain(meta.GenerateName, true)) > 0:
		l.fail("metadata.generateName", quoted(meta.GenerateName)+" is not a valid start of a name", fix)
	}
	if namespace := l.wf.Namespace; namespace != "" && len(validation.IsDNS1123Label(namespace)) > 0 {
		l.fail("metadata.namespace", quoted(namespace)+" is not a valid namespace", dnsLabelFix(namespace))
	}
	l.labels("metadata.labels", l.wf.Labels, false)
	l.duration("metadata.annotations."+spec.AnnotationLease, l.wf.Annotations[spec.AnnotationLease])
	l.reusePods("metadata.annotations", l.wf.Annotations)
}

func dnsLabelFix(name string) string {
	if strings.HasSuffix(name, "-") {
		return `remove the "-" that it ends in`
	}
	return `use up to 63 lower-case letters, digits and "-", with a letter or a digit at each end`
}

// addedMetadata checks what the spec puts on the workflow and on its pods.
func (l *linter) addedMetadata(s *spec.WorkflowSpec) {
	if s.PodMetadata != nil {
		l.labels("spec.podMetadata.labels", s.PodMetadata.Labels, true)
	}
	if s.WorkflowMetadata == nil {
		return
	}
	l.labels("spec.workflowMetadata.labels", s.WorkflowMetadata.Labels, true)
	for _, key := range slices.Sorted(maps.Keys(s.WorkflowMetadata.LabelsFrom)) {
		const field = "spec.workflowMetadata.labelsFrom"
		source, at := s.WorkflowMetadata.LabelsFrom[key].Expression, field+"."+key+".expression"
		l.labels(field, map[string]string{key: ""}, false)
		l.required(at, source, "write one that gives the label's value")
		l.bareExpression(at, source, scope{l.globals})
	}
}

func (l *linter) labels(field string, labels map[string]string, takesTags bool) {
	const rule = `use up to 63 letters, digits, "-", "_" and ".", with a letter or a digit at each end`
	for _, key := range slices.Sorted(maps.Keys(labels)) {
		switch value := labels[key]; {
		case takesTags && expression.HasTags(key+" "+value):
		case len(validation.IsQualifiedName(key)) > 0:
			l.fail(field+"."+key, "is not a valid key of a label", rule+`, after an optional "example.com/"`)
		case len(validation.IsValidLabelValue(value)) > 0:
			l.fail(field+"."+key, quoted(value)+" is not a valid value of a label", rule)
		}
	}
}
