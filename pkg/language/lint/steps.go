package lint

import "github.com/landfall-workflows/landfall/pkg/spec"

// steps checks a steps template's body, and gives what its outputs may see.
func (l *linter) steps(field string, groups [][]spec.Step, outer scope) siblings {
	all := siblings{callSet: &callSet{root: "steps", calls: map[string]*call{}}}
	all.sees = func(from, to *call, ref reference) string {
		const why = "a step sees only the steps of earlier groups"
		switch {
		case to.position < from.position:
			return ""
		case to.position == from.position && ref.mayBeSkipped:
			ref.optional = true
			l.unresolved(ref, why, "move the step to a later group")
			return ""
		}
		return why
	}
	names := uniqueNames{}
	calls := make([][]*call, len(groups))
	for g, group := range groups {
		for i := range group {
			at := index(index(field, g), i)
			l.callName(at, group[i].Name, names)
			calls[g] = append(calls[g], all.add(group[i].Name, l.newCall(at, &group[i], g)))
		}
	}
	for g, group := range groups {
		for i := range group {
			l.step(index(index(field, g), i), &group[i], outer, all.seenBy(calls[g][i]))
		}
	}
	return all
}
