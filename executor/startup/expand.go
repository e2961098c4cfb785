package startup

import "strings"

// Expand applies the rules that Kubernetes has for a container's command, arguments and variables:
// $(NAME) becomes the variable's value, or stays as it is if there is none, and $$ becomes $.
// Values are not expanded recursively.
func Expand(text string, lookup func(name string) (string, bool)) string {
	var out strings.Builder
	for {
		before, rest, found := strings.Cut(text, "$")
		out.WriteString(before)
		if !found {
			return out.String()
		}
		var value string
		value, text = dereference(rest, lookup)
		out.WriteString(value)
	}
}

// dereference reads what follows a dollar sign.
func dereference(text string, lookup func(string) (string, bool)) (value, rest string) {
	if !strings.HasPrefix(text, "(") {
		return "$", strings.TrimPrefix(text, "$")
	}
	name, rest, closed := strings.Cut(text[1:], ")")
	if !closed {
		return "$", text
	}
	if value, ok := lookup(name); ok {
		return value, rest
	}
	return "$(" + name + ")", rest
}
