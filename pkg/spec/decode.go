package spec

import (
	"fmt"
	"reflect"
	"strconv"
	"strings"
)

// decoder fills Go values from nodes, and goes on after a problem so as to find the rest.
type decoder struct {
	// refusesNull is for a file in which a field without a value would be passed over unnoticed.
	refusesNull bool

	file    string
	lenient bool
	// secret keeps values out of messages.
	secret bool

	path     []segment
	problems Problems
	tally    Tally
}

// segment is a step of a field's path: a key, or an index if that is not negative.
type segment struct {
	key   string
	index int
}

func (d *decoder) enter(key string)     { d.path = append(d.path, segment{key, -1}) }
func (d *decoder) enterIndex(index int) { d.path = append(d.path, segment{index: index}) }
func (d *decoder) leave()               { d.path = d.path[:len(d.path)-1] }

func (d *decoder) fieldPath() string {
	var path strings.Builder
	for _, s := range d.path {
		if s.index >= 0 {
			path.WriteString("[" + strconv.Itoa(s.index) + "]")
		} else {
			path.WriteString("." + s.key)
		}
	}
	return strings.TrimPrefix(path.String(), ".")
}

func (d *decoder) report(p Problem) {
	if d.tally.Full(p.Warning) {
		return
	}
	p.Field = d.fieldPath()
	p = d.tally.Count(p)
	p.File = d.file
	d.problems = append(d.problems, p)
}

func (d *decoder) fail(line int, message, fix string) {
	d.report(Problem{Line: line, Message: message, Fix: fix})
}

func (d *decoder) failAt(key string, line int, message, fix string) {
	d.enter(key)
	d.fail(line, message, fix)
	d.leave()
}

func (d *decoder) warn(line int, message, fix string) {
	d.report(Problem{Line: line, Message: message, Fix: fix, Warning: true})
}

// decode sets v from n. Null leaves v alone, except that it is a loop item like any other.
func (d *decoder) decode(n *node, v reflect.Value) {
	if n.kind == nullNode && v.Type() != reflect.TypeFor[Item]() {
		if d.refusesNull && v.Kind() != reflect.Slice && v.Kind() != reflect.Map {
			d.fail(n.line, "has no value", `remove it, or write text such as "" or "null" in quotes`)
		}
		return
	}
	if v.Kind() == reflect.Pointer {
		v.Set(reflect.New(v.Type().Elem()))
		v = v.Elem()
	}
	if d.decodeSpecial(n, v) {
		return
	}
	switch v.Kind() {
	case reflect.Struct:
		d.decodeStruct(n, v)
	case reflect.Map:
		d.decodeMap(n, v)
	case reflect.Slice:
		d.decodeList(n, v)
	default:
		d.decodeScalar(n, v)
	}
}

func (d *decoder) decodeList(n *node, v reflect.Value) {
	if n.kind == mappingNode && v.Type() == reflect.TypeFor[[]Step]() {
		d.fail(n.line, "want a list of steps that run together, but got one step", `start it with two dashes: "- - name: ..."`)
		return
	}
	if !d.expect(n, listNode) {
		return
	}
	v.Set(reflect.MakeSlice(v.Type(), len(n.items), len(n.items)))
	for i, item := range n.items {
		d.enterIndex(i)
		if item.kind == nullNode && item.text != "" && v.Type().Elem().Kind() == reflect.String {
			d.warn(item.line, "the bare word "+item.text+" is read as empty text", `write "`+item.text+`" to keep it`)
		}
		d.decode(item, v.Index(i))
		d.leave()
	}
}

func (d *decoder) decodeMap(n *node, v reflect.Value) {
	if !d.expect(n, mappingNode) {
		return
	}
	v.Set(reflect.MakeMapWithSize(v.Type(), len(n.fields)))
	for _, f := range d.fields(n) {
		d.enter(f.key)
		value := reflect.New(v.Type().Elem()).Elem()
		d.decode(f.value, value)
		v.SetMapIndex(reflect.ValueOf(f.key).Convert(v.Type().Key()), value)
		d.leave()
	}
}

// fields gives a mapping's entries, having reported the problems of their keys.
func (d *decoder) fields(n *node) []field {
	lines := make(map[string]int, len(n.fields))
	for _, f := range n.fields {
		d.enter(f.key)
		if f.word != "" {
			d.warnOfWord(f.line, f.word)
		}
		if first, repeated := lines[f.key]; repeated {
			d.fail(f.line, fmt.Sprintf("is already set on line %d", first), "remove one of the two")
		} else {
			lines[f.key] = f.line
		}
		d.leave()
	}
	return n.fields
}

// expect reports whether n is of that kind, and explains if it is not.
func (d *decoder) expect(n *node, want nodeKind) bool {
	if n.kind != want {
		d.mismatch(n, want.String(), likelyFix(n, want))
	}
	return n.kind == want
}

func (d *decoder) mismatch(n *node, want, fix string) {
	got := n.kind.String()
	if n.isScalar() && !d.secret {
		got += fmt.Sprintf(", %.60q", n.text)
	}
	if n.kind == bareTagNode {
		fix = quoteTheTag
	}
	d.fail(n.line, "want "+want+", but got "+got, fix)
}

func likelyFix(n *node, want nodeKind) string {
	_, isWord := booleans[n.text]
	switch {
	case want == stringNode && n.isScalar():
		return "put quotes around it"
	case want == stringNode:
		return "if it is meant as text, put quotes around it"
	case want == listNode:
		return `start each item with "- ", or put the items in [brackets]`
	case want == mappingNode && n.kind == listNode:
		return `remove the "- "`
	case want == boolNode && isWord:
		return "remove the quotes"
	}
	return ""
}
