package engine

import (
	"cmp"
	"math"
	"time"

	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/landfall-workflows/landfall/pkg/language/expression"
	orchestratorv1 "github.com/landfall-workflows/landfall/proto/landfall/orchestrator/v1"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/engine/status"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/engine/tree"
)

// Step describes the pod of a node, or gives a Refusal that says why it has none. It returns nil for an unknown ID.
// Tags that read the clock get the time of the node's launch. The run is spoilt afterwards.
func (r *Run) Step(id string) (*landfallv1.Step, error) {
	n := r.tree.Node(id)
	if n == nil {
		return nil, nil
	}
	if n.Type == tree.Container {
		n = n.Parent
	}
	if n = n.LastTry(); n.Type == tree.Skipped && !n.Record.Inherited {
		return nil, refuse("%s never got its inputs: %s", n.DisplayName, n.Message)
	}
	if t := n.Template(); t == nil || t.Container == nil && t.Script == nil && t.ContainerSet == nil {
		return nil, refuse("%s runs no container or script of its own", n.DisplayName)
	}
	// now() gives the local time.
	launched := cmp.Or(n.LastAttempt().GetLaunchedAt(), n.StartedAt).AsTime().Local()
	r.Evaluator = stoppedClock{r.Evaluator, launched}
	r.reset(launched)
	step, err := r.pods.Step(n)
	if err != nil {
		return nil, refuse("%s cannot be resolved: %w", n.DisplayName, err)
	}
	return step, nil
}

type stoppedClock struct {
	Evaluator

	at time.Time
}

func (c stoppedClock) Evaluate(job expression.Job) (expression.Result, error) {
	job.Now = c.at
	return c.Evaluator.Evaluate(job)
}

// Absorbs applies an open attempt's ending, and reports whether another try follows or a continueOn covers it.
// What depends on steps that still run does not count. The run is spoilt afterwards.
func (r *Run) Absorbs(now time.Time, attemptID string, ending *orchestratorv1.Ending) bool {
	n := r.tree.WithAttempt(attemptID)
	if n == nil {
		return false
	}
	r.Apply(now, InboxEvent{&orchestratorv1.InboxEvent{Kind: &orchestratorv1.InboxEvent_Snapshot{Snapshot: &orchestratorv1.AttemptSnapshot{
		AttemptId: attemptID, Version: math.MaxInt64, ClaimedAt: timestamppb.New(now), State: &orchestratorv1.AttemptSnapshot_Ending{Ending: ending},
	}}}})
	for phase := n.Phase; n != nil && n.Hook == ""; n = n.Parent {
		retried := n.IsTry() && n.Ended() && !n.Parent.Ended()
		if retried || n.IsCall() && status.Tolerated(phase, n.Step().ContinueOn) {
			return true
		}
	}
	return false
}
