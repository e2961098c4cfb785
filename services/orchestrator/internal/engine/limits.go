package engine

import (
	"fmt"
	"time"

	"github.com/landfall-workflows/landfall/pkg/api/largevalue"
	"github.com/landfall-workflows/landfall/pkg/language/expression"
	"github.com/landfall-workflows/landfall/pkg/spec"
)

// A turn creates no more nodes once it has reached one of these. They bound the size of a
// transaction and the wait of other runs, and let a huge loop be stopped halfway.
const (
	turnNodes = 1000
	turnBytes = 8 << 20
	turnTime  = 25 * time.Millisecond // in its Evaluator
)

const (
	// A launch is copied from service to service until it is claimed, so a run has only
	// maxUnclaimedBytes of large ones under way.
	largeLaunch       = 32 << 10
	maxUnclaimedBytes = 8 << 20
)

// What exit handlers may add to a run that has reached a limit.
const (
	handlerNodes = 1000
	handlerBytes = 32 << 20
)

// Evaluator carries out the costly expressions of one turn.
type Evaluator interface {
	expression.Evaluator
	// Took is how long they have taken so far.
	Took() time.Duration
}

// spent reports whether the turn has done its share. Each may create one node, so that the run goes on.
func (r *Run) spent() bool {
	return r.created > 0 && (r.created >= turnNodes || r.addedBytes >= turnBytes || (r.Evaluator != nil && r.Evaluator.Took() >= turnTime))
}

// enforceSize halts a run that has grown too large. Exit handlers go on for a little longer.
func (r *Run) enforceSize(inHandler bool) {
	if nodes := len(r.nodes); nodes > spec.MaxNodes {
		r.haltRunaway(fmt.Errorf("the workflow has more than %d nodes", spec.MaxNodes), inHandler && nodes > spec.MaxNodes+handlerNodes)
	}
	if bytes := r.ownBytes + r.largeValues.Size(); bytes > spec.MaxRunValues {
		r.haltRunaway(fmt.Errorf("the workflow's parameters, results and loop items take more than %d MiB: pass large data as artifacts", spec.MaxRunValues>>20),
			inHandler && bytes > spec.MaxRunValues+handlerBytes)
	}
}

// valueBytes is the size of a node's values and loop items: of those that are its own, and of the
// large values, which it shares with every node that has the same.
func (n *node) valueBytes() (own, large int) {
	for field := range largevalue.Of(n.Node) {
		if field.Large() {
			large += len(*field.Text)
		} else {
			own += len(*field.Text)
		}
	}
	for _, step := range n.record.Steps {
		for _, item := range step.Items {
			own += len(item)
		}
	}
	return own, large
}

// unclaimedBytes is the size of a node's launch, while that is a large one that no executor has claimed.
func (n *node) unclaimedBytes() int64 {
	if attempt := n.openAttempt(); attempt == nil || attempt.ClaimedAt != nil {
		return 0
	}
	return n.record.Pod.GetLaunchBytes()
}

// tally adds up the values of one node as they are worked out, so that it is refused before they fill the memory.
type tally int

func (t *tally) add(value string) error {
	if *t += tally(len(value)); *t > expression.MaxTexts {
		return fmt.Errorf("the values take more than %d MiB together", expression.MaxTexts>>20)
	}
	return nil
}
