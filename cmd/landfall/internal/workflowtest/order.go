package workflowtest

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"strings"

	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
	"github.com/landfall-workflows/landfall/services/orchestrator/simulation"
)

// checkOrder expects all the steps of one selector to have ended before any of another began.
func (s subject) checkOrder(ctx context.Context, field string, first, second selector) {
	if !s.names(first) || !s.names(second) {
		return
	}
	expected := fmt.Sprintf("%s to end before %s begins", first, second)
	earlier, later := onlyRan(s.pick(first, nil)), onlyRan(s.pick(second, nil))
	if len(earlier) == 0 || len(later) == 0 {
		s.expect(len(earlier) > 0, field, expected, first.String()+" did not run")
		s.expect(len(later) > 0 || len(earlier) == 0, field, expected, second.String()+" did not run")
		return
	}
	last, next, holds := s.compareOrder(earlier, later)
	s.expect(holds, field, expected, fmt.Sprintf("%s began before %s had ended", s.steps.title(next), s.steps.title(last)))
	if !holds || last.FinishedAt.AsTime().Before(next.StartedAt.AsTime()) {
		return
	}
	// Both happened at one instant, so the order may be no more than that in which the test serves its mocks.
	again, err := s.replay(ctx, earlier)
	if err != nil {
		s.expect(false, field, expected, err)
		return
	}
	if earlier, later = onlyRan(again.pick(first, nil)), onlyRan(again.pick(second, nil)); len(earlier) > 0 && len(later) > 0 {
		last, next, holds = again.compareOrder(earlier, later)
		s.expect(holds, field, expected, fmt.Sprintf("%s does not wait for %s", s.steps.title(next), s.steps.title(last)))
	}
}

// compareOrder returns the last of some steps to end and the first of others to begin, and whether they did so in that order.
func (t *trial) compareOrder(earlier, later []picked) (_, _ *landfallv1.Node, holds bool) {
	began := func(p picked) int { return t.run.Span(slices.Concat(p.tries, []*landfallv1.Node{p.Node})[0].Id).Began }
	ended := func(p picked) int { return cmp.Or(t.run.Span(p.Id).Ended, math.MaxInt) }
	last := slices.MaxFunc(earlier, func(a, b picked) int { return cmp.Compare(ended(a), ended(b)) })
	next := slices.MinFunc(later, func(a, b picked) int { return cmp.Compare(began(a), began(b)) })
	// In one reconciliation, what was created first came first.
	order := cmp.Compare(ended(last), began(next))
	return last.Node, next.Node, order < 0 || order == 0 && (began(last) < began(next) || last.Sequence < next.Sequence)
}

// replay plays the test again with some steps a moment slower than all others. Nothing really runs in it, and its
// own failures do not count: it may take a course that the test has no mocks for.
func (t *trial) replay(ctx context.Context, slow []picked) (*trial, error) {
	again := t.newTrial(t.file, t.test)
	again.outline, again.realEndings, again.slow = t.outline, t.realEndings, map[string]bool{}
	for _, step := range slow {
		again.slow[step.Name] = true
	}
	again.run, _ = simulation.New(ctx, t.options) // It has been admitted before.
	again.rules, again.steps = again.newRules(), NewSteps(t.run.Workflow().GetName())
	ctx, cancel := context.WithTimeout(ctx, t.Timeout)
	defer cancel()
	return again, again.play(ctx)
}

// isSlow reports whether a node's name is that of a slow step, or of something inside one.
func (t *trial) isSlow(name string) bool {
	for len(t.slow) > 0 && name != "" {
		if t.slow[name] {
			return true
		}
		name = name[:max(strings.LastIndexAny(name, ".(["), 0)]
	}
	return false
}
