package expression

import (
	"fmt"
	"strings"

	"github.com/casbin/govaluate"
)

// maxCheckedCondition is the longest condition that is parsed outside an Evaluator.
const maxCheckedCondition = 4 << 10

// CheckWhen reports whether a `when` condition that has no tags can be decided, as far as that is
// quick to tell.
func CheckWhen(condition string) (err error) {
	switch {
	case isQuickCondition(condition):
		_, err = When(condition, nil)
	case len(condition) <= maxCheckedCondition:
		defer recoverCondition(condition, &err)
		if _, err = govaluate.NewEvaluableExpression(condition); err != nil {
			err = whenError(condition, err)
		}
	}
	return err
}

// When decides a `when` condition whose tags have been substituted in a scope. An empty one holds.
func When(condition string, scope Scope) (bool, error) {
	if strings.TrimSpace(condition) == "" {
		return true, nil
	}
	result, err := Job{Source: condition, IsCondition: true, Quick: isQuickCondition(condition)}.runIn(scope)
	return result.Text == "true", err
}

func decide(condition string) (holds bool, err error) {
	defer recoverCondition(condition, &err)
	parsed, err := govaluate.NewEvaluableExpression(condition)
	if err != nil {
		return false, whenError(condition, err)
	}
	value, err := parsed.Eval(bareWords{})
	if err != nil {
		return false, whenError(condition, err)
	}
	holds, ok := value.(bool)
	if !ok {
		return false, fmt.Errorf("the condition %.200q is neither true nor false", condition)
	}
	return holds, nil
}

// recoverCondition is deferred: govaluate panics on some malformed input, and conditions hold what steps printed.
func recoverCondition(condition string, err *error) {
	if cause := recover(); cause != nil {
		*err = whenError(condition, fmt.Errorf("%v", cause))
	}
}

func whenError(condition string, err error) error {
	return fmt.Errorf("cannot decide the condition %.200q: %.200s; put quotes around values that hold spaces or punctuation",
		condition, strings.TrimSpace(err.Error()))
}

// bareWords makes each word stand for itself, so that `heads == heads` holds.
type bareWords struct{}

func (bareWords) Get(word string) (any, error) { return word, nil }
