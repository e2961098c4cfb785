// Package expression owns the small languages inside a workflow: {{tags}}, {{=expressions}} and bare
// expressions, `when` conditions and `depends` rules.
//
// Values are data: what a tag gives is never scanned for further tags. Nothing here does I/O:
// services limit expressions through an [Evaluator].
package expression

import (
	"maps"
	"slices"
	"strings"
)

// Scope is a group of variables. A variable's value is a string, another Scope, nil if it is declared
// but has no value, or the error that kept it from being worked out. Other Go values are passed
// to expressions as they are.
type Scope interface {
	Lookup(name string) (value any, found bool)
	Names() []string
}

// Lazy is a value in Vars that is worked out only if something refers to it.
type Lazy func() any

// Vars is the plainest Scope.
type Vars map[string]any

// Lookup implements Scope.
func (v Vars) Lookup(name string) (any, bool) {
	value, found := v[name]
	if lazy, ok := value.(Lazy); ok {
		return lazy(), true
	}
	return value, found
}

// Names implements Scope.
func (v Vars) Names() []string { return slices.Collect(maps.Keys(v)) }

// Strings is a Scope of plain text.
type Strings map[string]string

// Lookup implements Scope.
func (s Strings) Lookup(name string) (any, bool) {
	value, found := s[name]
	return value, found
}

// Names implements Scope.
func (s Strings) Names() []string { return slices.Collect(maps.Keys(s)) }

// Layers is a Scope in which earlier layers hide later ones.
type Layers []Scope

// Lookup implements Scope.
func (l Layers) Lookup(name string) (any, bool) {
	for _, layer := range l {
		if value, found := layer.Lookup(name); found {
			return value, true
		}
	}
	return nil, false
}

// Names implements Scope.
func (l Layers) Names() []string {
	var names []string
	for _, layer := range l {
		names = append(names, layer.Names()...)
	}
	return names
}

// Printed is a Scope that is also a value: {{item}} prints it, while {{item.key}} looks inside.
type Printed struct {
	Scope

	Text func() (string, error)
}

// Find returns the variable with a dotted name. A name may itself hold dots, as a label's does.
func Find(scope Scope, dotted string) (any, bool) {
	for {
		if value, found := scope.Lookup(dotted); found {
			return value, true
		}
		head, rest, more := strings.Cut(dotted, ".")
		if !more {
			return nil, false
		}
		value, _ := scope.Lookup(head)
		inner, ok := value.(Scope)
		if !ok {
			return nil, false
		}
		scope, dotted = inner, rest
	}
}
