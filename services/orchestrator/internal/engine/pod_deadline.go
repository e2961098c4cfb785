package engine

import (
	"cmp"
	"fmt"
	"time"

	"google.golang.org/protobuf/types/known/durationpb"
	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/landfall-workflows/landfall/pkg/language/expression"
	orchestratorv1 "github.com/landfall-workflows/landfall/proto/landfall/orchestrator/v1"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
)

// requestSlack lets the toolbox, which keeps an HTTP template's timeout itself, be the one to report it.
const requestSlack = 10 * time.Second

const pendingTimeout = "pendingTimeout"

// podDeadline is a time at which a Pod node is stopped.
type podDeadline struct {
	at          time.Time
	field       string
	ifUnclaimed bool
}

func (d podDeadline) halt() *orchestratorv1.Halt {
	return &orchestratorv1.Halt{
		Cause: landfallv1.Cause_CAUSE_DEADLINE, Message: "Step exceeded its deadline: " + d.field + " has run out", IfUnclaimed: d.ifUnclaimed,
	}
}

// podLimits reads the template's time limits, once.
func (r *Run) podLimits(n *node) (*orchestratorv1.PodRecord, error) {
	template, limits := r.template(n), &orchestratorv1.PodRecord{}
	var failure error
	read := func(field, text string) *durationpb.Duration {
		if text == "" {
			return nil
		}
		text, err := expression.SubstituteAll(text, field, r.templateScope(n))
		var limit time.Duration
		if err == nil {
			limit, err = optionalDuration(field, text)
		}
		if failure = cmp.Or(failure, err); limit == 0 {
			return nil
		}
		return durationpb.New(limit)
	}
	limits.Timeout = read("timeout", template.Timeout)
	limits.PendingTimeout = read(pendingTimeout, template.PendingTimeout)
	if template.ActiveDeadlineSeconds != nil {
		limits.ActiveDeadline = read("activeDeadlineSeconds", template.ActiveDeadlineSeconds.String())
	}
	if template.HTTP != nil && template.HTTP.Timeout() > 0 {
		limits.RequestTimeout = durationpb.New(template.HTTP.Timeout())
	}
	return limits, failure
}

// nextDeadline returns the first of the node's deadlines that still applies. Its time is zero for none.
func (n *node) nextDeadline() podDeadline {
	var next podDeadline
	consider := func(field string, from *timestamppb.Timestamp, limit *durationpb.Duration) {
		if from == nil || limit == nil {
			return
		}
		if at := from.AsTime().Add(limit.AsDuration()); next.at.IsZero() || at.Before(next.at) {
			next = podDeadline{at, fmt.Sprintf("%s (%s)", field, limit.AsDuration()), field == pendingTimeout}
		}
	}
	pod := n.record.Pod
	consider("timeout", n.StartedAt, pod.Timeout)
	if n.openAttempt() != nil {
		consider("activeDeadlineSeconds", pod.PlacedAt, pod.ActiveDeadline)
	}
	if claimed := n.openAttempt().GetClaimedAt(); claimed != nil {
		consider("http.timeoutSeconds", timestamppb.New(claimed.AsTime().Add(requestSlack)), pod.RequestTimeout)
	}
	if n.Phase == pending {
		consider(pendingTimeout, n.StartedAt, pod.PendingTimeout)
	}
	if n.isTry() {
		consider("retryStrategy.backoff.maxDuration", n.parent.members[0].StartedAt, n.parent.record.RetryWindow)
	}
	return next
}
