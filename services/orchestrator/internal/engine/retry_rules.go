package engine

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/landfall-workflows/landfall/pkg/language/expression"
	"github.com/landfall-workflows/landfall/pkg/spec"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
)

const (
	// longestPause keeps a backoff that grows without a cap from overflowing.
	longestPause = 100 * 365 * 24 * time.Hour
	// firstIdlePause doubles up to longestIdlePause.
	firstIdlePause   = time.Second
	longestIdlePause = time.Minute
)

// refuseRetry says why no try follows the last one, or "" if one may. Errors start with the field's name.
func refuseRetry(strategy *spec.RetryStrategy, last *node, tries int, scope expression.Scope) (string, error) {
	policy := strategy.RetryPolicy
	if policy == "" && strategy.Expression != "" {
		policy = spec.RetryAlways
	}
	policy = cmp.Or(policy, spec.RetryOnFailure)
	if covered, err := covers(policy, last); err != nil {
		return "", err
	} else if !covered {
		return fmt.Sprintf("retryPolicy %s does not cover this %s", policy, endingNoun(last.Phase)), nil
	}
	if strategy.Limit != nil {
		if limit, err := spec.ParseCount(strategy.Limit); err != nil {
			return "", fmt.Errorf("limit: %w", err)
		} else if tries > limit {
			return "No more retries left", nil
		}
	}
	if strategy.Expression != "" {
		if holds, err := expression.EvalBool(strategy.Expression, scope); err != nil {
			return "", fmt.Errorf("expression: %w", err)
		} else if !holds {
			return "retryStrategy.expression evaluated to false", nil
		}
	}
	return "", nil
}

func endingNoun(phase landfallv1.Phase) string {
	if phase == errored {
		return "Error"
	}
	return "failure"
}

func covers(policy spec.RetryPolicy, last *node) (bool, error) {
	switch policy {
	case spec.RetryAlways:
		return true, nil
	case spec.RetryOnFailure:
		return last.Phase == failed, nil
	case spec.RetryOnError:
		return last.Phase == errored, nil
	case spec.RetryOnTransientError:
		return transient(last.Cause), nil
	}
	return false, fmt.Errorf("retryPolicy: %q is none of Always, OnFailure, OnError and OnTransientError", policy)
}

func refuseLateRetry(now, retryAt, windowCloses time.Time) string {
	switch {
	case now.After(windowCloses):
		return "Max duration limit exceeded"
	case retryAt.After(windowCloses):
		return "Backoff would exceed max duration limit"
	}
	return ""
}

// backoff gives the pause after so many tries, and the time that all tries may take (0 for any).
// Errors start with the field's name.
func backoff(declared *spec.Backoff, tries int) (pause, window time.Duration, err error) {
	if declared == nil {
		return 0, 0, nil
	}
	pause, pauseErr := optionalDuration("duration", declared.Duration)
	limit, limitErr := optionalDuration("cap", declared.Cap)
	window, windowErr := optionalDuration("maxDuration", declared.MaxDuration)
	if err := cmp.Or(pauseErr, limitErr, windowErr); err != nil {
		return 0, 0, err
	}
	factor := 1
	if declared.Factor != nil {
		if factor, err = spec.ParseCount(declared.Factor); err != nil {
			return 0, 0, fmt.Errorf("factor: %w", err)
		}
	}
	growth := min(math.Pow(float64(max(factor, 1)), float64(tries-1)), float64(longestPause))
	return time.Duration(min(float64(pause)*growth, float64(cmp.Or(limit, longestPause)))), window, nil
}

// idlePause is the least pause after some tries. It grows with each in a row in which no command
// started, since those fail at once and would otherwise be repeated without rest.
func idlePause(tries []*node) (pause time.Duration) {
	for _, try := range slices.Backward(tries) {
		if pause == longestIdlePause || try.startedCommand() {
			break
		}
		pause = min(max(2*pause, firstIdlePause), longestIdlePause)
	}
	return pause
}

func (n *node) startedCommand() bool {
	return (n.runsPod() && n.ran()) || slices.ContainsFunc(n.members, (*node).startedCommand)
}

func optionalDuration(field, text string) (time.Duration, error) {
	if text == "" {
		return 0, nil
	}
	duration, err := spec.ParseDuration(text)
	if err != nil {
		return 0, fmt.Errorf("%s: %w", field, err)
	}
	return duration, nil
}
