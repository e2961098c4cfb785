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
func CheckWhen(condition string) error {
	if isQuickCondition(condition) {
		_, err := When(condition, nil)
		return err
	}
	if len(condition) > maxCheckedCondition {
		return nil
	}
	return whenError(condition, parseWhen(condition))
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
	defer func() {
		if cause := recover(); cause != nil { // govaluate panics on some malformed input, and conditions hold what steps printed.
			err = whenError(condition, fmt.Errorf("%v", cause))
		}
	}()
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

func whenError(condition string, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("cannot decide the condition %.200q: %.200s; put quotes around values that hold spaces or punctuation",
		condition, strings.TrimSpace(err.Error()))
}

// bareWords makes each word stand for itself, so that `heads == heads` holds.
type bareWords struct{}

func (bareWords) Get(word string) (any, error) { return word, nil }
