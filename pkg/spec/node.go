package spec

// node is a value as it was written, whether in YAML or JSON, with aliases and merge keys
// resolved. Aliases share nodes, so a node never changes once it is built.
type node struct {
	kind   nodeKind
	column int32
	line   int
	// text is a scalar's spelling.
	text   string
	items  []*node
	fields []field
}

// field is an entry of a mapping.
type field struct {
	key string
	// word is how the key was spelled, if YAML 1.1 turned that into "true" or "false".
	word   string
	line   int
	column int32
	value  *node
}

type nodeKind int32

const (
	nullNode nodeKind = iota
	stringNode
	numberNode
	boolNode
	listNode
	mappingNode
	// bareTagNode is a {{tag}} without quotes, which YAML reads as a mapping inside a mapping.
	bareTagNode
)

func (k nodeKind) String() string {
	return [...]string{"nothing", "text", "a number", "a boolean", "a list", "a mapping", "a {{tag}} without quotes"}[k]
}

func (n *node) isScalar() bool { return n.kind < listNode }

func (n *node) field(key string) *field {
	for i := range n.fields {
		if n.fields[i].key == key {
			return &n.fields[i]
		}
	}
	return nil
}

func (n *node) textAt(key, fallback string) string {
	if f := n.field(key); f != nil && f.value.kind != nullNode {
		return f.value.text
	}
	return fallback
}

func (n *node) lineOf(key string) int {
	if f := n.field(key); f != nil {
		return f.line
	}
	return n.line
}

// booleans are the bare words that YAML 1.1, and so Argo and kubectl, read as true or false.
var booleans = map[string]bool{
	"true": true, "True": true, "TRUE": true, "false": false, "False": false, "FALSE": false,
	"yes": true, "Yes": true, "YES": true, "no": false, "No": false, "NO": false,
	"on": true, "On": true, "ON": true, "off": false, "Off": false, "OFF": false,
	"y": true, "Y": true, "n": false, "N": false,
}
