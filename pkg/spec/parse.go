package spec

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"regexp"
	"strings"
	"unicode/utf16"
	"unicode/utf8"
)

var (
	holdsSecret = regexp.MustCompile(`kind["']?\s*:\s*["']?Secret`)
	// quotedValue finds what YAML makes of a password that starts with "!" or "*".
	quotedValue = regexp.MustCompile(`(YAML tag) \S+|(unknown anchor) '.*' referenced`)
)

// parse gives the root of each document that is not empty.
func (d *decoder) parse(data []byte) []*node {
	roots, fault := parseFile(d.file, data)
	if fault != nil {
		if text, _ := toUTF8(data); holdsSecret.Match(text) {
			fault.Message = quotedValue.ReplaceAllString(fault.Message, "${1}${2} on this line")
			if strings.Contains(fault.Message, "unknown anchor") {
				fault.Fix = `put quotes around a value that starts with "*"`
			}
		}
		d.report(*fault)
		return nil
	}
	return roots
}

func parseFile(file string, data []byte) ([]*node, *Problem) {
	if len(data) > MaxFileSize {
		return nil, &Problem{
			Message: fmt.Sprintf("the file is larger than the limit of %d MiB", MaxFileSize>>20),
			Fix:     "split it, or keep large data outside the workflow",
		}
	}
	text, fault := toUTF8(data)
	if fault != nil {
		return nil, fault
	}
	if bytes.HasPrefix(bytes.TrimSpace(text), []byte("```")) {
		return nil, &Problem{Line: 1, Message: "the file starts with a Markdown code fence", Fix: "remove the lines with ```"}
	}
	namedJSON := strings.HasSuffix(strings.ToLower(file), ".json")
	if !namedJSON && !bytes.HasPrefix(bytes.TrimSpace(text), []byte("{")) {
		return parseYAML(text)
	}
	// The YAML parser refuses some JSON (surrogate pairs, long keys), so JSON has its own.
	roots, jsonFault := parseJSON(text)
	if jsonFault == nil {
		return roots, nil
	}
	roots, fault = parseYAML(text)
	if fault != nil && namedJSON {
		return nil, jsonFault
	}
	return roots, fault
}

const byteOrderMark = "\uFEFF"

func toUTF8(data []byte) ([]byte, *Problem) {
	const fix = "save the file as UTF-8"
	if order := utf16Order(data); order != nil {
		if len(data)%2 != 0 {
			return nil, &Problem{Message: "the file is UTF-16, but ends in the middle of a character", Fix: fix}
		}
		data = fromUTF16(data, order)
	}
	line := 0
	for text := range bytes.Lines(data) {
		line++
		if !utf8.Valid(text) || bytes.IndexByte(text, 0) >= 0 {
			return nil, &Problem{Line: line, Message: "this is not UTF-8 or UTF-16 text", Fix: fix}
		}
	}
	// Files that were joined end to end keep each one's mark.
	data = bytes.TrimPrefix(data, []byte(byteOrderMark))
	return bytes.ReplaceAll(data, []byte("\n"+byteOrderMark), []byte("\n")), nil
}

// utf16Order knows UTF-16 by its mark or, as YAML does, by the zero half of its first character.
func utf16Order(data []byte) binary.ByteOrder {
	switch {
	case len(data) < 2:
		return nil
	case data[0] == 0xFF && data[1] == 0xFE, data[0] != 0 && data[1] == 0:
		return binary.LittleEndian
	case data[0] == 0xFE && data[1] == 0xFF, data[0] == 0 && data[1] != 0:
		return binary.BigEndian
	}
	return nil
}

func fromUTF16(data []byte, order binary.ByteOrder) []byte {
	units := make([]uint16, len(data)/2)
	for i := range units {
		units[i] = order.Uint16(data[2*i:])
	}
	return []byte(string(utf16.Decode(units)))
}

var tooManyValues = fmt.Sprintf("the file holds more than the limit of %d values, aliases expanded", MaxValues)

// size is how much a file holds once its aliases are expanded.
type size struct{ values, bytes int }

// budget holds a parser to the limits. It keeps the first problem, after which the parser unwinds.
type budget struct {
	used  size
	fault *Problem
}

// spend counts values that reach down to depth, and reports whether parsing may go on.
func (b *budget) spend(line, depth int, s size) bool {
	b.used = size{b.used.values + s.values, b.used.bytes + s.bytes}
	switch {
	case depth > MaxNesting:
		b.fail(line, fmt.Sprintf("values are nested deeper than the limit of %d levels", MaxNesting), "")
	case b.used.values > MaxValues:
		b.fail(line, tooManyValues, "")
	case b.used.bytes > MaxExpandedSize:
		b.fail(line, fmt.Sprintf("aliases expand the file past the limit of %d MiB", MaxExpandedSize>>20), "")
	}
	return b.fault == nil
}

func (b *budget) fail(line int, message, fix string) {
	if b.fault == nil {
		b.fault = &Problem{Line: line, Message: message, Fix: fix}
	}
}
