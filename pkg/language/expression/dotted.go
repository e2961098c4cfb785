package expression

import "strings"

// Dotted is a Scope for names that may hold dots, as those of labels do. Each value is there under its
// whole name and, as in Argo, inside a group for each dot. A name that is also the start of another keeps its value.
func Dotted(values map[string]string) Scope {
	vars := make(Vars, len(values))
	for name, value := range values {
		nest(vars, name, value)
		vars[name] = value
	}
	return vars
}

func nest(group Vars, name, value string) {
	head, rest, more := strings.Cut(name, ".")
	if !more {
		group[name] = value
		return
	}
	if group[head] == nil {
		group[head] = Vars{}
	}
	if inner, ok := group[head].(Vars); ok {
		nest(inner, rest, value)
	}
}

// digDotted lets sprig.dig reach into a Dotted scope past a name that has kept its value, as to
// app.kubernetes.io/name beside app.
func digDotted(dig func(...any) (any, error)) func(...any) (any, error) {
	return func(args ...any) (any, error) {
		const twoKeys = 4 // with the default and the map
		if len(args) < twoKeys {
			return dig(args...)
		}
		all, _ := args[len(args)-1].(map[string]any)
		group, path, blocked := all, make([]string, len(args)-2), false
		for i := range path {
			path[i], _ = args[i].(string)
			_, isText := group[path[i]].(string)
			blocked = blocked || (isText && i < len(path)-1)
			group, _ = group[path[i]].(map[string]any)
		}
		if blocked {
			return dig(strings.Join(path, "."), args[len(args)-2], all)
		}
		return dig(args...)
	}
}
