package spec

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
	"unicode"

	corev1 "k8s.io/api/core/v1"
)

// Document is one object of a file. For a kind that has no field here, only File, Line and Kind
// are set.
type Document struct {
	File string
	Line int
	Kind string

	// Workflow is set for the kinds Workflow, WorkflowTemplate and ClusterWorkflowTemplate.
	Workflow     *Workflow
	CronWorkflow *CronWorkflow
	EventBinding *EventBinding
	Secret       *corev1.Secret
	ConfigMap    *corev1.ConfigMap

	root *node
}

// Load reads every document of a YAML or JSON file, and gives every problem that it finds.
// When the problems Refuse, the documents hold only what could be read, and must not be run.
func Load(file string, data []byte) ([]*Document, Problems) {
	return (&decoder{file: file}).load(data)
}

// LoadLenient is Load, except that an unknown field is only a warning.
func LoadLenient(file string, data []byte) ([]*Document, Problems) {
	return (&decoder{file: file, lenient: true}).load(data)
}

// ParseParameters reads a parameter file: a YAML or JSON mapping from names to values.
// A value that is a list or a mapping arrives as JSON.
func ParseParameters(file string, data []byte) ([]Parameter, Problems) {
	d := &decoder{file: file}
	var parameters []Parameter
	for i, root := range d.parse(data) {
		if i > 0 || root.kind != mappingNode {
			d.fail(root.line, "a parameter file holds one mapping from names to values", `write each as "name: value"`)
			break
		}
		for _, f := range d.fields(root) {
			d.enter(f.key)
			parameters = append(parameters, Parameter{Name: f.key, Value: new(d.parameterValue(f.value))})
			d.leave()
		}
	}
	return parameters, d.problems
}

func (d *decoder) parameterValue(n *node) Text {
	switch n.kind {
	case nullNode:
		return ""
	case listNode, mappingNode:
		return Text(d.appendJSON(nil, n))
	default:
		return Text(d.spelling(n))
	}
}

func (d *decoder) load(data []byte) ([]*Document, Problems) {
	var documents []*Document
	for _, root := range d.parse(data) {
		documents = d.appendDocuments(documents, root, header{})
	}
	return documents, d.problems
}

// header says what a document is.
type header struct{ apiVersion, kind string }

// appendDocuments reads one document, or each item of a list, which may leave its header implied.
func (d *decoder) appendDocuments(documents []*Document, root *node, implied header) []*Document {
	if root.kind != mappingNode {
		d.fail(root.line, "want a document with apiVersion, kind and metadata, but got "+root.kind.String(), "")
		return documents
	}
	h := header{root.textAt("apiVersion", implied.apiVersion), root.textAt("kind", implied.kind)}
	if itemKind, ok := strings.CutSuffix(h.kind, "List"); ok && root.field("items") != nil {
		return d.appendItems(documents, root.field("items").value, header{h.apiVersion, itemKind})
	}
	earlier := len(d.problems)
	if d.checkHeader(root, h) {
		documents = append(documents, d.document(root, h))
	}
	root.addColumns(d.problems[earlier:])
	return documents
}

func (d *decoder) appendItems(documents []*Document, items *node, implied header) []*Document {
	if items.kind != listNode && items.kind != nullNode {
		d.failAt("items", items.line, "want a list, but got "+items.kind.String(), "")
	}
	for _, item := range items.items {
		documents = d.appendDocuments(documents, item, implied)
	}
	return documents
}

var (
	argoKinds = []string{KindWorkflow, KindWorkflowTemplate, KindClusterWorkflowTemplate, KindCronWorkflow, KindWorkflowEventBinding}
	coreKinds = []string{"Secret", "ConfigMap"}
)

// checkHeader reports whether the kind can be trusted.
func (d *decoder) checkHeader(root *node, h header) bool {
	switch {
	case h.kind == "":
		d.failAt("kind", root.lineOf("kind"), "is missing", `add "kind: Workflow", or the kind that this document is`)
		return false
	case strings.ContainsFunc(h.kind, func(r rune) bool { return r > unicode.MaxASCII }):
		d.failAt("kind", root.lineOf("kind"), fmt.Sprintf("%+.60q holds characters that are not ASCII", h.kind), "type it again")
		return false
	case slices.Contains(argoKinds, h.kind):
		d.checkAPIVersion(root, h, APIVersion)
	case slices.Contains(coreKinds, h.kind):
		d.checkAPIVersion(root, h, "v1")
	case h.apiVersion == APIVersion || h.apiVersion == "v1" || h.apiVersion == "":
		if fix := Suggest(h.kind, slices.Values(slices.Concat(argoKinds, coreKinds))); fix != "" {
			d.failAt("kind", root.lineOf("kind"), fmt.Sprintf("unknown kind %q", h.kind), fix)
			return false
		}
	}
	return true
}

func (d *decoder) checkAPIVersion(root *node, h header, want string) {
	if h.apiVersion == want {
		return
	}
	message := fmt.Sprintf("%q is not the version of a %s", h.apiVersion, h.kind)
	if h.apiVersion == "" {
		message = "is missing"
	}
	d.failAt("apiVersion", root.lineOf("apiVersion"), message, `write "apiVersion: `+want+`"`)
}

func (d *decoder) document(root *node, h header) *Document {
	doc := &Document{File: d.file, Line: root.line, Kind: h.kind, root: root}
	d.secret = h.kind == "Secret"
	switch h.kind {
	case KindWorkflow, KindWorkflowTemplate, KindClusterWorkflowTemplate:
		doc.Workflow = decodeObject[Workflow](d, root, h)
	case KindCronWorkflow:
		doc.CronWorkflow = decodeObject[CronWorkflow](d, root, h)
	case KindWorkflowEventBinding:
		doc.EventBinding = decodeObject[EventBinding](d, root, h)
	case "Secret":
		doc.Secret = decodeObject[corev1.Secret](d, root, h)
	case "ConfigMap":
		doc.ConfigMap = decodeObject[corev1.ConfigMap](d, root, h)
	}
	return doc
}

// decodeObject reads a type that embeds TypeMeta.
func decodeObject[T any](d *decoder, root *node, h header) *T {
	object := new(T)
	value := reflect.ValueOf(object).Elem()
	d.decode(withoutServerFields(root), value)
	value.FieldByName("APIVersion").SetString(h.apiVersion)
	value.FieldByName("Kind").SetString(h.kind)
	return object
}
