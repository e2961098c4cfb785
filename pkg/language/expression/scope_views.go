package expression

// Merged is a Scope like Layers, but for one thing: a group does not hide later groups of the same
// name, whose variables show through it.
type Merged []Scope

// Lookup implements Scope.
func (m Merged) Lookup(name string) (any, bool) {
	first, found := Layers(m).Lookup(name)
	if _, isGroup := first.(Scope); !isGroup {
		return first, found
	}
	var groups Merged
	for _, layer := range m {
		value, _ := layer.Lookup(name)
		if group, ok := value.(Scope); ok {
			groups = append(groups, group)
		}
	}
	if printed, ok := first.(Printed); ok {
		return Printed{Scope: groups, Text: printed.Text}, true
	}
	return groups, true
}

// Names implements Scope.
func (m Merged) Names() []string { return Layers(m).Names() }

// OrEmpty is a Scope in which a variable that has no value, in any of its groups, is the empty text.
type OrEmpty struct{ Scope }

// Lookup implements Scope.
func (o OrEmpty) Lookup(name string) (any, bool) {
	value, found := o.Scope.Lookup(name)
	switch value := value.(type) {
	case Printed:
		return Printed{Scope: OrEmpty{value.Scope}, Text: value.Text}, true
	case Scope:
		return OrEmpty{value}, true
	}
	if found && value == nil {
		return "", true
	}
	return value, found
}
