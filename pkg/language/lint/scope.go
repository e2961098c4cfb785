package lint

import (
	"iter"
	"maps"
	"slices"
	"strings"

	"github.com/landfall-workflows/landfall/pkg/language/expression"
)

// reference is one use of a variable.
type reference struct {
	field string
	// name is dotted, such as "steps.a.outputs.result".
	name string
	// inExpression marks a use that may name a whole group, such as "workflow.parameters".
	inExpression bool
	// optional marks a use that may work without the variable.
	optional bool
	// mayBeSkipped marks a use that a run may never get to.
	mayBeSkipped bool
}

// layer is a source of variables.
type layer interface {
	// resolve reports whether the variable is here. If not, it may know why.
	resolve(ref reference) (found bool, why string)
	// near gives the names that ref may be a misspelling of.
	near(ref reference) iter.Seq[string]
}

// scope is the variables that one place in a workflow sees, outermost first.
type scope []layer

func (s scope) with(inner layer) scope { return append(slices.Clip(s), inner) }

func (s scope) resolve(ref reference) (found bool, why string) {
	for _, layer := range slices.Backward(s) {
		found, reason := layer.resolve(ref)
		if found {
			return true, ""
		} else if why == "" {
			why = reason
		}
	}
	return false, why
}

func (s scope) near(ref reference) iter.Seq[string] {
	var names []string
	for _, layer := range s {
		names = slices.AppendSeq(names, layer.near(ref))
	}
	return slices.Values(names)
}

// variables is a layer whose names are listed.
type variables struct {
	// names maps a variable to true, and a group of variables to false.
	names map[string]bool
	// open are prefixes under which any name may exist.
	open []string
}

func newVariables(names ...string) *variables {
	v := &variables{names: map[string]bool{}}
	v.add("", names...)
	return v
}

func (v *variables) add(prefix string, names ...string) {
	for _, name := range names {
		name = prefix + name
		v.names[name] = true
		v.addGroupsOf(name)
	}
}

// allow admits every name that has one of the prefixes.
func (v *variables) allow(prefixes ...string) *variables {
	for _, prefix := range prefixes {
		if !slices.Contains(v.open, prefix) {
			v.open = append(v.open, prefix)
			v.addGroupsOf(prefix)
		}
	}
	return v
}

func (v *variables) addGroupsOf(name string) {
	const deepest = 8 // past our own groups, dots are just part of a user's name
	for i, depth := 0, 0; i < len(name) && depth < deepest; i++ {
		if name[i] == '.' {
			if _, known := v.names[name[:i]]; !known {
				v.names[name[:i]] = false
			}
			depth++
		}
	}
}

func (v *variables) resolve(ref reference) (found bool, why string) {
	if isValue, ok := v.names[ref.name]; ok && (isValue || ref.inExpression) {
		return true, ""
	}
	return slices.ContainsFunc(v.open, func(prefix string) bool { return strings.HasPrefix(ref.name, prefix) }), ""
}

func (v *variables) near(reference) iter.Seq[string] { return v.values("") }

func (v *variables) values(prefix string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for name, isValue := range v.names {
			if isValue && !yield(prefix+name) {
				return
			}
		}
	}
}

// callSet is the steps, or the tasks, of one template.
type callSet struct {
	// root is "steps" or "tasks".
	root  string
	calls map[string]*call
	// uncertain is set when tags decide a call's name or what it depends on.
	uncertain bool
	// sees says why one call cannot see another's results. It gives "" if it can, or if it reports that itself.
	sees func(from, to *call, ref reference) string
}

func (s *callSet) add(name string, c *call) *call {
	s.uncertain = s.uncertain || expression.HasTags(name)
	if s.calls[name] == nil {
		s.calls[name] = c
	}
	return c
}

// siblings is the layer of a callSet's results, as one member sees them.
type siblings struct {
	*callSet

	// self is nil for the template's outputs, which see all.
	self   *call
	inHook bool
}

func (s siblings) seenBy(self *call) siblings { return siblings{callSet: s.callSet, self: self} }

// split takes "steps.a.outputs.result" apart into "a" and "outputs.result".
func (s siblings) split(ref reference) (name, result string, ours bool) {
	root, rest, _ := strings.Cut(ref.name, ".")
	name, result, _ = strings.Cut(rest, ".")
	return name, result, root == s.root
}

func (s siblings) resolve(ref reference) (found bool, why string) {
	name, result, ours := s.split(ref)
	other := s.calls[name]
	switch {
	case !ours:
		return false, ""
	case name == "":
		return ref.inExpression, ""
	case other == nil:
		return s.uncertain, "no " + strings.TrimSuffix(s.root, "s") + " is named " + quoted(name)
	case !other.gives(result, ref.inExpression):
		return false, quoted(name) + " does not give that"
	case s.self == nil, s.self == other && s.inHook:
		return true, ""
	}
	why = s.sees(s.self, other, ref)
	return why == "", why
}

func (s siblings) near(ref reference) iter.Seq[string] {
	name, result, ours := s.split(ref)
	other := s.calls[name]
	if ours && other != nil && other.target != nil {
		return other.target.results.values(s.root + "." + name + ".")
	}
	var names []string
	if ours && other == nil {
		for name := range maps.Keys(s.calls) {
			names = append(names, strings.TrimSuffix(s.root+"."+name+"."+result, "."))
		}
	}
	return slices.Values(names)
}

func (c *call) gives(result string, inExpression bool) bool {
	if c.target == nil || result == "" && inExpression || result == "outputs.parameters" && c.loops {
		return true
	}
	found, _ := c.target.results.resolve(reference{name: result, inExpression: inExpression})
	return found
}
