package spec

import (
	"slices"
	"strconv"
	"strings"
)

// Locate gives the problems with File, Line and Column filled in. The place is that of the Field, or of
// its nearest ancestor that the document has.
func (d *Document) Locate(problems Problems) Problems {
	located := slices.Clone(problems)
	for i := range located {
		p := &located[i]
		p.File = d.File
		if p.Line == 0 && d.root != nil {
			at := d.root.locate(p.Field)
			p.Line, p.Column = at.line, int(at.column)
		}
	}
	return located
}

// addColumns is for the problems of loading a document, which have their lines.
func (n *node) addColumns(problems Problems) {
	for i := range problems {
		switch p, at := &problems[i], n.locate(problems[i].Field); p.Line {
		case at.line:
			p.Column = int(at.column)
		case at.value.line:
			p.Column = int(at.value.column)
		}
	}
}

func (n *node) locate(path string) field {
	at := n.asItem()
	for path != "" {
		child, rest := at.value.child(strings.TrimPrefix(path, "."))
		if child.value == nil {
			break
		}
		at, path = child, rest
	}
	return at
}

func (n *node) asItem() field { return field{line: n.line, column: n.column, value: n} }

// child takes the first step of a path. A key may hold dots, so the longest that fits wins.
func (n *node) child(path string) (child field, rest string) {
	if inside, ok := strings.CutPrefix(path, "["); ok {
		digits, after, _ := strings.Cut(inside, "]")
		if i, err := strconv.Atoi(digits); err == nil && i >= 0 && i < len(n.items) {
			return n.items[i].asItem(), after
		}
		return field{}, ""
	}
	for _, f := range n.fields {
		after, ok := strings.CutPrefix(path, f.key)
		if ok && len(f.key) > len(child.key) && (after == "" || after[0] == '.' || after[0] == '[') {
			child, rest = f, after
		}
	}
	return child, rest
}
