package dag

import (
	"slices"

	"github.com/landfall-workflows/landfall/pkg/language/expression"
)

// maxCombinations bounds the time that Chances takes. Past it, anything counts as possible.
const maxCombinations = 1024

// Chances is Met for a plan, where each dependency may have any of several results. It reports whether some
// of those let the task run, and whether some do not.
func (t *Task) Chances(possible func(task string) []Result) (met, unmet bool) {
	if t.Depends != "" {
		rule, _ := expression.ParseDepends(t.Depends) // New has checked it
		return ruleChances(rule, possible)
	}
	met = true
	for _, need := range t.Needs {
		some := false
		for _, result := range possible(need.Name) {
			satisfied := need.satisfies(func(string) Result { return result })
			some, unmet = some || satisfied, unmet || !satisfied
		}
		met = met && some
	}
	return met, unmet
}

// ruleChances tries each combination of the results that the rule can tell apart.
func ruleChances(rule *expression.Depends, possible func(task string) []Result) (met, unmet bool) {
	asked := map[string][]expression.Outcome{}
	for _, term := range rule.Terms {
		asked[term.Task] = append(asked[term.Task], term.Outcome)
	}
	distinct, stride, combinations := map[string][]Result{}, map[string]int{}, 1
	for _, task := range rule.Tasks {
		for _, result := range possible(task) {
			alike := func(other Result) bool {
				return !slices.ContainsFunc(asked[task], func(outcome expression.Outcome) bool { return other.is(outcome) != result.is(outcome) })
			}
			if !slices.ContainsFunc(distinct[task], alike) {
				distinct[task] = append(distinct[task], result)
			}
		}
		if stride[task], combinations = combinations, combinations*len(distinct[task]); combinations > maxCombinations {
			return true, true
		}
	}
	for i := 0; i < combinations && (!met || !unmet); i++ {
		holds := rule.Holds(func(term expression.Term) bool {
			results := distinct[term.Task]
			return results[i/stride[term.Task]%len(results)].is(term.Outcome)
		})
		met, unmet = met || holds, unmet || !holds
	}
	return met, unmet
}
