// Package retry holds the rules for running a step again by itself: whether and when a retryStrategy
// allows another try, and when an attempt that the cluster lost is replaced without using one up.
package retry

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/landfall-workflows/landfall/pkg/language/expression"
	"github.com/landfall-workflows/landfall/pkg/spec"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/engine/library"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/engine/status"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/engine/tree"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/engine/values"
)

const (
	// longestPause keeps a backoff that grows without a cap from overflowing.
	longestPause = 100 * 365 * 24 * time.Hour
	// firstIdlePause doubles up to longestIdlePause.
	firstIdlePause   = time.Second
	longestIdlePause = time.Minute
)

// Decision is what follows a try that ended badly.
type Decision struct {
	// Refusal says why no try follows. If it is empty, the next one starts At.
	Refusal string
	At      time.Time
	// Window is how long after the first try's start the later ones must have ended; 0 for no limit.
	Window time.Duration
}

// Decide applies a strategy to the tries so far, the last of which has ended badly.
func Decide(declared *spec.RetryStrategy, tries []*tree.Node, now time.Time, scope expression.Scope) (d Decision, _ error) {
	strategy, err := expression.SubstituteAll(declared, "retryStrategy", scope)
	if err != nil {
		return d, err
	}
	last := tries[len(tries)-1]
	if d.Refusal, err = refusal(strategy, last.Node, len(tries), scope); err != nil {
		return d, fmt.Errorf("retryStrategy.%w", err)
	}
	pause, window, err := backoff(strategy.Backoff, len(tries))
	if err != nil {
		return d, fmt.Errorf("retryStrategy.backoff.%w", err)
	}
	d.At, d.Window = last.FinishedAt.AsTime().Add(max(pause, idlePause(tries))), window
	switch closes := tries[0].StartedAt.AsTime().Add(window); {
	case d.Refusal != "" || window <= 0:
	case now.After(closes):
		d.Refusal = "Max duration limit exceeded"
	case d.At.After(closes):
		d.Refusal = "Backoff would exceed max duration limit"
	}
	return d, nil
}

// refusal says why no try follows the last one, or "" if one may. Errors start with the field's name.
func refusal(strategy *spec.RetryStrategy, last *landfallv1.Node, tries int, scope expression.Scope) (string, error) {
	policy := strategy.RetryPolicy
	if policy == "" && strategy.Expression != "" {
		policy = spec.RetryAlways
	}
	policy = cmp.Or(policy, spec.RetryOnFailure)
	switch covered, err := covers(policy, last); {
	case err != nil:
		return "", err
	case !covered && last.Phase == status.Errored:
		return fmt.Sprintf("retryPolicy %s does not cover this Error", policy), nil
	case !covered:
		return fmt.Sprintf("retryPolicy %s does not cover this failure", policy), nil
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

func covers(policy spec.RetryPolicy, last *landfallv1.Node) (bool, error) {
	switch policy {
	case spec.RetryAlways:
		return true, nil
	case spec.RetryOnFailure:
		return last.Phase == status.Failed, nil
	case spec.RetryOnError:
		return last.Phase == status.Errored, nil
	case spec.RetryOnTransientError:
		return transient(last.Cause), nil
	}
	return false, fmt.Errorf("retryPolicy: %q is none of Always, OnFailure, OnError and OnTransientError", policy)
}

// transient reports whether a cause lies with the cluster, so that the same work may well succeed.
func transient(cause landfallv1.Cause) bool {
	switch cause {
	case landfallv1.Cause_CAUSE_EVICTED, landfallv1.Cause_CAUSE_POD_DELETED,
		landfallv1.Cause_CAUSE_NODE_LOST, landfallv1.Cause_CAUSE_COLLECTOR_UNREACHABLE,
		landfallv1.Cause_CAUSE_INTERRUPTED, landfallv1.Cause_CAUSE_EXECUTOR_LOST:
		return true
	default:
		return false
	}
}

// backoff gives the pause after so many tries, and the time that all tries may take (0 for any).
// Errors start with the field's name.
func backoff(declared *spec.Backoff, tries int) (pause, window time.Duration, err error) {
	if declared == nil {
		return 0, 0, nil
	}
	pause, pauseErr := values.Duration("duration", declared.Duration)
	limit, limitErr := values.Duration("cap", declared.Cap)
	window, windowErr := values.Duration("maxDuration", declared.MaxDuration)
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
func idlePause(tries []*tree.Node) (pause time.Duration) {
	for _, try := range slices.Backward(tries) {
		if pause == longestIdlePause || startedCommand(try) {
			break
		}
		pause = min(max(2*pause, firstIdlePause), longestIdlePause)
	}
	return pause
}

func startedCommand(n *tree.Node) bool {
	return (n.RunsPod() && n.Ran()) || slices.ContainsFunc(n.Members, startedCommand)
}

// HostsToAvoid returns, in order, the hosts where earlier tries around a node failed, if their retryStrategy asks.
func HostsToAvoid(n *tree.Node, templates *library.Library) (hosts []string) {
	for try := n; try != nil; try = try.Parent {
		if !try.IsTry() {
			continue
		}
		if affinity := templates.RetryStrategy(try.Template()).Affinity; affinity != nil && affinity.NodeAntiAffinity != nil {
			hosts = appendFailedHosts(hosts, try.Parent)
		}
	}
	slices.Sort(hosts)
	return slices.Compact(hosts)
}

func appendFailedHosts(hosts []string, n *tree.Node) []string {
	if host := n.LastAttempt().GetHostNodeName(); host != "" && n.EndedBadly() {
		hosts = append(hosts, host)
	}
	for _, member := range n.Members {
		hosts = appendFailedHosts(hosts, member)
	}
	return hosts
}

const (
	// maxAttempts bounds the free replacement of pods whose command never started.
	maxAttempts = 5
	// firstReplacementPause doubles each time, so that the replacements span more than a minute.
	firstReplacementPause = 10 * time.Second
)

// Replaceable reports whether the last of a node's attempts was lost to the cluster before its command
// started, so that another can take its place without using up a retry.
func Replaceable(attempts []*landfallv1.Attempt) bool {
	last, limit := attempts[len(attempts)-1], maxAttempts
	if last.Cause == landfallv1.Cause_CAUSE_COLLECTOR_UNREACHABLE {
		limit = 2 // one bad host is worth a second pod; a network policy would only stop them all
	}
	return last.ClaimedAt == nil && transient(last.Cause) && len(attempts) < limit
}

// ReplaceAt is the earliest time for a node's next attempt; zero for at once. It spaces out the replacements
// of pods that a kubelet rejects, after the first. The scheduler picks that node again until it hears of
// the trouble, so all would otherwise be used up in a second.
func ReplaceAt(attempts []*landfallv1.Attempt) time.Time {
	last := len(attempts) - 1
	if last < 1 || attempts[last].Cause != landfallv1.Cause_CAUSE_EVICTED || !Replaceable(attempts) {
		return time.Time{}
	}
	return attempts[last].FinishedAt.AsTime().Add(firstReplacementPause << (last - 1))
}
