package lint

import (
	"slices"

	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/landfall-workflows/landfall/pkg/spec"
)

var retryPolicies = []string{
	string(spec.RetryAlways), string(spec.RetryOnFailure), string(spec.RetryOnError), string(spec.RetryOnTransientError),
}

func (l *linter) retryStrategy(field string, retry *spec.RetryStrategy, s scope) {
	if retry == nil {
		return
	}
	if policy := string(retry.RetryPolicy); policy != "" && !slices.Contains(retryPolicies, policy) && !hasTags(policy) {
		l.fail(field+".retryPolicy", "unknown policy "+quoted(policy),
			l.suggest(policy, slices.Values(retryPolicies), "use Always, OnFailure, OnError or OnTransientError"))
	}
	l.retryCount(field+".limit", retry.Limit)
	l.retryExpression(field+".expression", retry.Expression, s)
	if backoff := retry.Backoff; backoff != nil {
		l.retryDuration(field+".backoff.duration", backoff.Duration)
		l.retryDuration(field+".backoff.cap", backoff.Cap)
		l.retryDuration(field+".backoff.maxDuration", backoff.MaxDuration)
		l.retryCount(field+".backoff.factor", backoff.Factor)
	}
}

func (l *linter) retryExpression(field, source string, s scope) {
	defer l.narrow(perhaps)()
	l.bareExpression(field, source, s)
}

// A retryStrategy's numbers are read only once a try has failed. Until then the workflow runs, as in Argo.
const failsAtRetry = "the step ends in Error if it ever needs a retry"

func (l *linter) retryCount(field string, value *intstr.IntOrString) {
	if value == nil || hasTags(value.StrVal) {
		return
	}
	if number, err := spec.ParseCount(value); err != nil {
		l.warn(field, err.Error(), failsAtRetry)
	} else if number < 0 {
		l.warn(field, "is negative, and counts as 0", "give 0 or more")
	}
}

func (l *linter) retryDuration(field, text string) {
	if err := checkDuration(text); err != nil {
		l.warn(field, err.Error(), failsAtRetry)
	}
}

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
	if text == "" || hasTags(text) {
		return nil
	}
	_, err := spec.ParseDuration(text)
	return err
}

func (l *linter) reusePods(field string, annotations map[string]string) {
	if text := annotations[spec.AnnotationReusePods]; !hasTags(text) {
		_, err := spec.ParseReusePods(text)
		l.failIf(field+"."+spec.AnnotationReusePods, err)
	}
}

// integer checks a whole number, and gives it if it is known before the run.
func (l *linter) integer(field string, value *intstr.IntOrString) (number int, known bool) {
	if value == nil || hasTags(value.StrVal) {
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
