package spec

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"strconv"
	"unicode/utf8"
)

type jsonParser struct {
	budget

	text   []byte
	tokens *json.Decoder
	// line is that of the byte at offset, and passed counts the characters before it on that line.
	offset, line, passed int
	// column is that of the last token.
	column int32
}

func parseJSON(text []byte) ([]*node, *Problem) {
	p := &jsonParser{text: text, tokens: json.NewDecoder(bytes.NewReader(text)), line: 1}
	p.tokens.UseNumber()
	var roots []*node
	for p.fault == nil && len(bytes.TrimSpace(text[p.offset:])) > 0 {
		roots = append(roots, p.value(1))
	}
	return roots, p.fault
}

func (p *jsonParser) next() json.Token {
	token, err := p.tokens.Token()
	end := int(p.tokens.InputOffset())
	if err != nil { // the fault lies past any spacing
		end = len(p.text) - len(bytes.TrimLeft(p.text[end:], " \t\r\n"))
	}
	p.moveTo(end - len(bytes.TrimLeft(p.text[p.offset:end], " \t\r\n,:")))
	p.column = int32(p.passed + 1)
	p.moveTo(end)
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		p.fail(p.line, "not valid JSON: the file ends too soon", "")
	} else if err != nil {
		p.fail(p.line, "not valid JSON: "+err.Error(), "")
	}
	return token
}

func (p *jsonParser) moveTo(offset int) {
	text := p.text[p.offset:offset]
	if last := bytes.LastIndexByte(text, '\n'); last >= 0 {
		p.line, p.passed, text = p.line+bytes.Count(text, []byte("\n")), 0, text[last+1:]
	}
	p.offset, p.passed = offset, p.passed+utf8.RuneCount(text)
}

func (p *jsonParser) value(depth int) *node {
	token := p.next()
	n := &node{line: p.line, column: p.column}
	if !p.spend(n.line, depth, size{values: 1}) {
		return n
	}
	switch token := token.(type) {
	case string:
		n.kind, n.text = stringNode, token
	case json.Number:
		n.kind, n.text = numberNode, token.String()
	case bool:
		n.kind, n.text = boolNode, strconv.FormatBool(token)
	case json.Delim:
		if token == '[' {
			p.list(n, depth)
		} else {
			p.mapping(n, depth)
		}
		p.next() // the closing bracket
	}
	return n
}

func (p *jsonParser) list(n *node, depth int) {
	n.kind = listNode
	for p.fault == nil && p.tokens.More() {
		n.items = append(n.items, p.value(depth+1))
	}
}

func (p *jsonParser) mapping(n *node, depth int) {
	n.kind = mappingNode
	for p.fault == nil && p.tokens.More() {
		key, _ := p.next().(string)
		f := field{key: key, line: p.line, column: p.column}
		f.value = p.value(depth + 1)
		n.fields = append(n.fields, f)
	}
}
