package spec

import (
	"bytes"
	"errors"
	"io"
	"strconv"

	"go.yaml.in/yaml/v3"
)

const quoteTheTag = `put quotes around a value that starts with "{{"`

type yamlParser struct {
	budget

	anchors map[*yaml.Node]anchored
	// deepest is the depth of the deepest value under the anchor that is being read.
	deepest int
}

// anchored is a value that aliases may repeat, with what each repeat costs.
type anchored struct {
	node   *node
	size   size
	height int
}

func parseYAML(text []byte) ([]*node, *Problem) {
	if line := excessLine(text, MaxValues); line > 0 {
		return nil, &Problem{Line: line, Message: tooManyValues}
	}
	p := &yamlParser{anchors: map[*yaml.Node]anchored{}}
	documents := yaml.NewDecoder(bytes.NewReader(text))
	var roots []*node
	for p.fault == nil {
		var document yaml.Node
		if err := documents.Decode(&document); errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return nil, syntaxProblem(text, err)
		}
		if root := p.value(document.Content[0], 1); root.kind != nullNode {
			roots = append(roots, root)
		}
	}
	return roots, p.fault
}

func (p *yamlParser) value(y *yaml.Node, depth int) *node {
	if y.Kind == yaml.AliasNode {
		return p.alias(y, depth)
	}
	if y.Anchor == "" {
		return p.build(y, depth)
	}
	before, deepest := p.used, p.deepest
	p.deepest = depth
	n := p.build(y, depth)
	p.anchors[y] = anchored{n, size{p.used.values - before.values, p.used.bytes - before.bytes}, p.deepest - depth}
	p.deepest = max(p.deepest, deepest)
	return n
}

func (p *yamlParser) alias(y *yaml.Node, depth int) *node {
	target, ok := p.anchors[y.Alias]
	if !ok {
		p.fail(y.Line, "the alias *"+y.Value+" is inside its own anchor", "")
		return &node{}
	}
	p.deepest = max(p.deepest, depth+target.height)
	p.spend(y.Line, depth+target.height, target.size)
	return target.node
}

func (p *yamlParser) build(y *yaml.Node, depth int) *node {
	n := &node{line: y.Line, column: int32(y.Column)}
	p.deepest = max(p.deepest, depth)
	if !p.spend(y.Line, depth, size{1, len(y.Value)}) {
		return n
	}
	switch y.Kind {
	case yaml.SequenceNode:
		n.kind, n.items = listNode, make([]*node, len(y.Content))
		for i := 0; i < len(y.Content) && p.fault == nil; i++ {
			n.items[i] = p.value(y.Content[i], depth+1)
		}
	case yaml.MappingNode:
		p.mapping(n, y, depth)
	default:
		p.scalar(n, y)
	}
	return n
}

func (p *yamlParser) scalar(n *node, y *yaml.Node) {
	n.kind, n.text = stringNode, y.Value
	_, isWord := booleans[y.Value]
	switch tag := y.ShortTag(); {
	case isWord && (y.Style == 0 || tag == "!!bool"):
		n.kind = boolNode
	case tag == "!!null":
		n.kind = nullNode
	case tag == "!!int", tag == "!!float":
		n.kind = numberNode
	case tag != "!!str" && y.Style&yaml.TaggedStyle != 0 && tag != "!!timestamp":
		p.fail(y.Line, "the YAML tag "+tag+" is not supported", `put quotes around a value that starts with "!"`)
	}
}

func (p *yamlParser) mapping(n *node, y *yaml.Node, depth int) {
	n.kind, n.fields = mappingNode, make([]field, 0, len(y.Content)/2)
	var merged []*node
	for i := 0; i+1 < len(y.Content) && p.fault == nil; i += 2 {
		keyLine, key := y.Content[i].Line, p.value(y.Content[i], depth+1)
		p.used.values-- // a key is no value
		value := p.value(y.Content[i+1], depth+1)
		switch {
		case y.Content[i].ShortTag() == "!!merge":
			merged = append(merged, value)
		case key.kind == mappingNode && y.Style&yaml.FlowStyle != 0:
			n.kind = bareTagNode
		case !key.isScalar():
			p.fail(keyLine, "a key must be text, but this is "+key.kind.String(), quoteTheTag)
		default:
			n.fields = append(n.fields, newField(key, y.Content[i], value))
		}
	}
	if len(merged) > 0 && p.fault == nil {
		p.merge(n, merged)
	}
}

func newField(key *node, at *yaml.Node, value *node) field {
	f := field{key: key.text, line: at.Line, column: int32(at.Column), value: value}
	if key.kind == boolNode && key.text != "true" && key.text != "false" {
		f.key, f.word = strconv.FormatBool(booleans[key.text]), key.text
	}
	return f
}

// merge adds the keys that n lacks. Of several sources, the first wins.
func (p *yamlParser) merge(n *node, values []*node) {
	taken := map[string]bool{}
	for _, f := range n.fields {
		taken[f.key] = true
	}
	for _, value := range values {
		sources := []*node{value}
		if value.kind == listNode {
			sources = value.items
		}
		for _, source := range sources {
			if source.kind != mappingNode {
				p.fail(n.line, `"<<" merges mappings, but got `+source.kind.String(), "")
			}
			n.fields = appendUntaken(n.fields, source.fields, taken)
		}
	}
}

// appendUntaken keeps a key that source repeats, so that the decoder can refuse it.
func appendUntaken(fields, source []field, taken map[string]bool) []field {
	for _, f := range source {
		if !taken[f.key] {
			fields = append(fields, f)
		}
	}
	for _, f := range source {
		taken[f.key] = true
	}
	return fields
}
