package launch

import (
	"cmp"
	"fmt"
	"time"

	"google.golang.org/protobuf/types/known/durationpb"
	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/landfall-workflows/landfall/pkg/language/expression"
	orchestratorv1 "github.com/landfall-workflows/landfall/proto/landfall/orchestrator/v1"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/engine/status"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/engine/tree"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/engine/values"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/engine/variables"
)

// requestSlack lets the toolbox, which keeps an HTTP template's timeout itself, be the one to report it.
const requestSlack = 10 * time.Second

const pendingTimeout = "pendingTimeout"

// Timeouts reads the time limits of a node's template into a new record.
func Timeouts(n *tree.Node, scopes *variables.Scopes) (*orchestratorv1.PodRecord, error) {
	template := n.Template()
	var failure error
	read := func(field, text string) *durationpb.Duration {
		if text == "" {
			return nil
		}
		text, err := expression.SubstituteAll(text, field, scopes.Template(n))
		var limit time.Duration
		if err == nil {
			limit, err = values.Duration(field, text)
		}
		if failure = cmp.Or(failure, err); limit == 0 {
			return nil
		}
		return durationpb.New(limit)
	}
	limits := &orchestratorv1.PodRecord{Timeout: read("timeout", template.Timeout), PendingTimeout: read(pendingTimeout, template.PendingTimeout)}
	if template.ActiveDeadlineSeconds != nil {
		limits.ActiveDeadline = read("activeDeadlineSeconds", template.ActiveDeadlineSeconds.String())
	}
	if template.HTTP != nil && template.HTTP.Timeout() > 0 {
		limits.RequestTimeout = durationpb.New(template.HTTP.Timeout())
	}
	return limits, failure
}

// Deadline is a time at which a Pod node is stopped.
type Deadline struct {
	// At is zero for none.
	At time.Time
	// Field names the limit, with its value.
	Field       string
	ifUnclaimed bool
}

// NextDeadline returns the first of a node's deadlines that still applies.
func NextDeadline(n *tree.Node) (next Deadline) {
	consider := func(field string, from *timestamppb.Timestamp, limit *durationpb.Duration) {
		if from == nil || limit == nil {
			return
		}
		if at := from.AsTime().Add(limit.AsDuration()); next.At.IsZero() || at.Before(next.At) {
			next = Deadline{at, fmt.Sprintf("%s (%s)", field, limit.AsDuration()), field == pendingTimeout}
		}
	}
	pod := n.Record.Pod
	consider("timeout", n.StartedAt, pod.Timeout)
	if n.OpenAttempt() != nil {
		consider("activeDeadlineSeconds", pod.PlacedAt, pod.ActiveDeadline)
	}
	if claimed := n.OpenAttempt().GetClaimedAt(); claimed != nil {
		consider("http.timeoutSeconds", timestamppb.New(claimed.AsTime().Add(requestSlack)), pod.RequestTimeout)
	}
	if n.Phase == status.Pending {
		consider(pendingTimeout, n.StartedAt, pod.PendingTimeout)
	}
	if n.IsTry() {
		consider("retryStrategy.backoff.maxDuration", n.Parent.Members[0].StartedAt, n.Parent.Record.RetryWindow)
	}
	return next
}

// Halt says why the node must stop, or is nil if the deadline has not come.
func (d Deadline) Halt(now time.Time) *orchestratorv1.Halt {
	if d.At.IsZero() || now.Before(d.At) {
		return nil
	}
	return &orchestratorv1.Halt{
		Cause: landfallv1.Cause_CAUSE_DEADLINE, Message: "Step exceeded its deadline: " + d.Field + " has run out", IfUnclaimed: d.ifUnclaimed,
	}
}
