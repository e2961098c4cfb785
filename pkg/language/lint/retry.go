package lint

import (
	"slices"

	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/landfall-workflows/landfall/pkg/language/expression"
	"github.com/landfall-workflows/landfall/pkg/spec"
)

var retryPolicies = []string{
	string(spec.RetryAlways), string(spec.RetryOnFailure), string(spec.RetryOnError), string(spec.RetryOnTransientError),
}

func (l *linter) retryStrategy(field string, retry *spec.RetryStrategy, s scope) {
	if retry == nil {
		return
	}
	if policy := string(retry.RetryPolicy); policy != "" && !slices.Contains(retryPolicies, policy) && !expression.HasTags(policy) {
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
	defer l.narrow(maybe)()
	l.bareExpression(field, source, s)
}

// A retryStrategy's numbers are read only once a try has failed. Until then the workflow runs, as in Argo.
const failsAtRetry = "the step ends in Error if it ever needs a retry"

func (l *linter) retryCount(field string, value *intstr.IntOrString) {
	if value == nil || expression.HasTags(value.StrVal) {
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
