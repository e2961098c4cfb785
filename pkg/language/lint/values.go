package lint

import (
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/landfall-workflows/landfall/pkg/language/expression"
	"github.com/landfall-workflows/landfall/pkg/spec"
)

func (l *linter) parallelism(field string, limit *int64) {
	if limit != nil && *limit < 1 {
		l.warn(field, "sets no limit", "give 1 or more, or remove it")
	}
}

func (l *linter) duration(field, text string) {
	defer l.atRunTime()()
	l.failIf(field, checkDuration(text))
}

func checkDuration(text string) error {
	if text == "" || expression.HasTags(text) {
		return nil
	}
	_, err := spec.ParseDuration(text)
	return err
}

func (l *linter) reusePods(field string, annotations map[string]string) {
	if text := annotations[spec.AnnotationReusePods]; !expression.HasTags(text) {
		_, err := spec.ParseReusePods(text)
		l.failIf(field+"."+spec.AnnotationReusePods, err)
	}
}

// integer checks a whole number, and gives it if it is known before the run.
func (l *linter) integer(field string, value *intstr.IntOrString) (number int, known bool) {
	if value == nil || expression.HasTags(value.StrVal) {
		return 0, false
	}
	number, err := spec.ParseCount(value)
	l.failIf(field, err)
	return number, err == nil
}

// count is integer for a number that cannot be negative. It gives 0 for one that is not known.
func (l *linter) count(field string, value *intstr.IntOrString) int {
	number, _ := l.integer(field, value)
	if number < 0 {
		l.fail(field, "is negative", "give 0 or more")
	}
	return max(number, 0)
}
