package expression

import (
	"fmt"
	"maps"
	"strings"
	"time"

	"github.com/expr-lang/expr/vm"
)

// memoryBudget is how many bytes and list items one evaluation may make. expr's default would not
// let toJSON or toBase64 take a step's largest output.
const memoryBudget = 8 << 20

// Eval evaluates an expression in this process, with no limit on its time, so it is for a step's own
// pod. A result of nil is an error that wraps ErrNoValue.
func Eval(source string, scope Scope) (any, error) {
	job, err := newJob(source, scope)
	if err != nil {
		return nil, err
	}
	value, err := job.value()
	if value == nil && err == nil {
		return nil, noValue(source)
	}
	return value, err
}

// EvalText evaluates an expression, and prints a result that is not a string as JSON. A result of
// nil is an error that wraps ErrNoValue.
func EvalText(source string, scope Scope) (string, error) {
	result, err := evaluate(source, scope)
	return result.Text, err
}

// EvalBool evaluates an expression that must give true or false. In a plan, one that is not known yet holds.
func EvalBool(source string, scope Scope) (bool, error) {
	result, err := evaluate(source, scope)
	if Undecided(result.Text, scope) {
		return true, nil
	}
	if err == nil && !result.IsBool {
		return false, fmt.Errorf("%#q gives %.40q, which is neither true nor false", source, result.Text)
	}
	return result.Text == "true", err
}

func evaluate(source string, scope Scope) (Result, error) {
	if Undecided(source, scope) { // A tag in it may give anything, even operators.
		return Result{Text: Unknown(source)}, nil
	}
	job, err := newJob(source, scope)
	if err != nil {
		return Result{}, err
	}
	return job.runIn(scope)
}

func newJob(source string, scope Scope) (Job, error) {
	parsed, err := parse(source)
	if err != nil {
		return Job{}, err
	}
	variables := map[string]any{}
	for _, path := range parsed.references {
		if len(path) > 0 {
			copyPath(variables, scope, path)
		} else {
			maps.Copy(variables, copyScope(scope))
		}
	}
	quick := parsed.quick && len(parsed.references)*sizeInMemory(variables) <= maxQuickVariables // Each reference may be to the largest variable.
	return Job{Source: source, Variables: variables, Quick: quick}, failureAmong(variables)
}

// failureAmong returns the error of a variable that could not be worked out, if there is one.
func failureAmong(variables map[string]any) error {
	for _, value := range variables {
		err, _ := value.(error)
		if group, ok := value.(map[string]any); ok {
			err = failureAmong(group)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func execute(source string, variables map[string]any, now time.Time) (any, error) {
	parsed, err := parse(source)
	if err != nil {
		return nil, err
	}
	program, err := parsed.program()
	if err != nil {
		return nil, err
	}
	env := maps.Clone(functions())
	if !now.IsZero() && strings.Contains(source, "now") {
		stopClock(env, now)
	}
	maps.Copy(env, variables)
	machine := vm.VM{MemoryBudget: memoryBudget}
	value, err := machine.Run(program, env)
	if err != nil {
		return nil, fmt.Errorf("cannot evaluate %#q: %s", source, oneLine(err))
	}
	return value, nil
}

// copyPath copies into env just the part of scope that a path leads to, so that an expression costs
// what it reads rather than what the workflow holds.
func copyPath(env map[string]any, scope Scope, path []string) {
	name := path[0]
	value, found := scope.Lookup(name)
	inner, isGroup := value.(Scope)
	switch {
	case !found:
	case !isGroup:
		env[name] = value
	case len(path) == 1:
		env[name] = copyScope(inner)
	default:
		group, ok := env[name].(map[string]any)
		if !ok {
			group = map[string]any{}
			env[name] = group
		}
		copyPath(group, inner, path[1:])
	}
}

func copyScope(scope Scope) map[string]any {
	all := map[string]any{}
	for _, name := range scope.Names() {
		copyPath(all, scope, []string{name})
	}
	return all
}
