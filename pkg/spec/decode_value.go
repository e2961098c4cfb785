package spec

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"math"
	"reflect"
	"regexp"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/util/intstr"
)

// decodeSpecial reads the types whose Go shape is not their written one, and reports whether v is one.
func (d *decoder) decodeSpecial(n *node, v reflect.Value) bool {
	switch target := v.Addr().Interface().(type) {
	case ShortForm:
		if n.kind == mappingNode {
			return false
		}
		d.decode(n, reflect.ValueOf(target.Short()).Elem())
	case *Text:
		if n.isScalar() || d.expect(n, stringNode) {
			*target = Text(d.spelling(n))
		}
	case *Item:
		*target = d.appendJSON(nil, n)
	case *json.Number:
		if *target = json.Number(n.text); !isJSONNumber(n.text) {
			d.mismatch(n, "a decimal number", "")
		}
	case *intstr.IntOrString:
		if *target = intstr.FromString(n.text); n.kind != stringNode {
			*target = intstr.IntOrString{}
			d.decodeInteger(n, reflect.ValueOf(&target.IntVal).Elem())
		}
	case *resource.Quantity:
		*target = d.quantity(n)
	case *[]byte:
		*target = d.base64(n)
	case json.Unmarshaler:
		if err := target.UnmarshalJSON(d.appendJSON(nil, n)); err != nil {
			d.fail(n.line, err.Error(), "")
		}
	default:
		return false
	}
	return true
}

func (d *decoder) decodeScalar(n *node, v reflect.Value) {
	switch v.Kind() {
	case reflect.String:
		// The text is kept even so, which spares a linter from problems that follow from this one.
		v.SetString(n.text)
		d.expect(n, stringNode)
	case reflect.Bool:
		v.SetBool(d.expect(n, boolNode) && booleans[n.text])
	default:
		d.decodeInteger(n, v)
	}
}

func (d *decoder) decodeInteger(n *node, v reflect.Value) {
	number, whole := parseInteger(n.text)
	switch {
	case n.kind == stringNode && whole:
		d.mismatch(n, "a whole number", "remove the quotes")
	case n.kind == stringNode && strings.Contains(n.text, "{{"):
		d.mismatch(n, "a whole number", "this field takes no tags")
	case n.kind != numberNode || !whole:
		d.mismatch(n, "a whole number", "")
	case v.CanInt() && !v.OverflowInt(number):
		v.SetInt(number)
		d.warnOfOctal(n, number)
	case v.CanUint() && number >= 0 && !v.OverflowUint(uint64(number)):
		v.SetUint(uint64(number))
		d.warnOfOctal(n, number)
	default:
		d.fail(n.line, n.text+" is out of range", "")
	}
}

// parseInteger follows YAML 1.1: 0755 is octal, and 1_000, 1e3 and 1000.0 are whole.
func parseInteger(text string) (int64, bool) {
	text = strings.ReplaceAll(text, "_", "")
	if number, err := strconv.ParseInt(text, 0, 64); err == nil {
		return number, true
	}
	number, err := strconv.ParseFloat(text, 64)
	return int64(number), err == nil && number == math.Trunc(number) && math.Abs(number) < 1<<53
}

// warnOfOctal exempts file modes, where octal is what people mean.
func (d *decoder) warnOfOctal(n *node, number int64) {
	decimal, err := strconv.ParseInt(n.text, 10, 64)
	if err == nil && decimal != number && !strings.HasSuffix(strings.ToLower(d.fieldPath()), "mode") {
		d.warn(n.line, fmt.Sprintf("%s is read as the octal number %d", n.text, number), "remove the leading zero")
	}
}

// spelling gives a scalar as it was typed, but a boolean as Argo passes it on.
func (d *decoder) spelling(n *node) string {
	if n.kind != boolNode {
		return n.text
	}
	text := strconv.FormatBool(booleans[n.text])
	if text != n.text {
		d.warnOfWord(n.line, n.text)
	}
	return text
}

func (d *decoder) warnOfWord(line int, word string) {
	d.warn(line, fmt.Sprintf("the bare word %s is read as %t", word, booleans[word]), `write "`+word+`" to keep it`)
}

// hugeQuantity matches what would keep resource.ParseQuantity busy for minutes.
var hugeQuantity = regexp.MustCompile(`[eE][-+]?\d{3}|.{64}`)

func (d *decoder) quantity(n *node) resource.Quantity {
	if n.isScalar() && !hugeQuantity.MatchString(n.text) {
		if quantity, err := canonicalQuantity(strings.TrimSpace(n.text)); err == nil {
			return quantity
		}
	}
	fix := ""
	if strings.Contains(n.text, "{{") {
		fix = "this field takes no tags: set it in podSpecPatch"
	}
	d.mismatch(n, "a quantity such as 500m or 2Gi", fix)
	return resource.Quantity{}
}

// canonicalQuantity gives one value for all spellings, so that it is the same once encoded and
// read again. An unset quantity encodes as "0".
func canonicalQuantity(text string) (resource.Quantity, error) {
	quantity, err := resource.ParseQuantity(text)
	if err != nil || quantity.IsZero() {
		return resource.Quantity{}, err
	}
	return resource.ParseQuantity(quantity.String())
}

func (d *decoder) base64(n *node) []byte {
	data, err := base64.StdEncoding.DecodeString(n.text)
	if err != nil || !n.isScalar() {
		d.mismatch(n, "base64", "encode it; a Secret takes plain text under stringData")
	}
	return data
}

// appendJSON keeps the order of keys and the spelling of numbers. A number that JSON cannot
// spell, such as 012345, becomes a string.
func (d *decoder) appendJSON(out []byte, n *node) []byte {
	switch {
	case n.kind == nullNode:
		return append(out, "null"...)
	case n.kind == boolNode, n.kind == numberNode && isJSONNumber(n.text):
		return append(out, d.spelling(n)...)
	case n.kind == listNode:
		return d.appendJSONList(out, n)
	case n.kind == mappingNode:
		return d.appendJSONObject(out, n)
	case n.kind == bareTagNode:
		d.mismatch(n, "a value", "")
	}
	return appendJSONString(out, n.text)
}

func (d *decoder) appendJSONList(out []byte, n *node) []byte {
	out = append(out, '[')
	for i, item := range n.items {
		d.enterIndex(i)
		out = append(d.appendJSON(out, item), ',')
		d.leave()
	}
	return append(bytes.TrimSuffix(out, []byte(",")), ']')
}

func (d *decoder) appendJSONObject(out []byte, n *node) []byte {
	out = append(out, '{')
	for _, f := range d.fields(n) {
		d.enter(f.key)
		out = append(appendJSONString(out, f.key), ':')
		out = append(d.appendJSON(out, f.value), ',')
		d.leave()
	}
	return append(bytes.TrimSuffix(out, []byte(",")), '}')
}

// appendJSONString leaves <, > and & as they are, since the JSON may become a step's argument.
func appendJSONString(out []byte, text string) []byte {
	buffer := bytes.NewBuffer(out)
	encoder := json.NewEncoder(buffer)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(text) // a string always encodes
	return bytes.TrimSuffix(buffer.Bytes(), []byte("\n"))
}

var isJSONNumber = regexp.MustCompile(`^-?(0|[1-9]\d*)(\.\d+)?([eE][-+]?\d+)?$`).MatchString
