package spec

import "reflect"

// ShortForm is a struct that may also be written as just one of its fields, unless that would be a mapping.
type ShortForm interface {
	// Short returns a pointer to that field.
	Short() any
}

// Decode reads a YAML or JSON file of one document, which is no manifest, by the rules for manifests and by
// the json tags of T. Only a list or a map may be null. The Document only serves to locate further problems.
func Decode[T any](file string, data []byte) (*T, *Document, Problems) {
	d, value, document := &decoder{file: file, refusesNull: true}, new(T), &Document{File: file}
	for i, root := range d.parse(data) {
		if i > 0 {
			d.fail(root.line, "the file must hold one document, and this is another", "")
			break
		}
		document.root, document.Line = root, root.line
		d.decode(root, reflect.ValueOf(value).Elem())
	}
	return value, document, d.problems
}
