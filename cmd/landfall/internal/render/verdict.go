package render

import (
	"time"

	"github.com/landfall-workflows/landfall/pkg/client"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
)

// Verdict gives the mark of a test that has passed or failed.
func (s Style) Verdict(passed bool) string {
	mark := icons[landfallv1.Phase_PHASE_FAILED]
	if passed {
		mark = icons[landfallv1.Phase_PHASE_SUCCEEDED]
	}
	return s.paint(mark.color, s.pick(mark.symbol, mark.ascii))
}

// TestedSteps gives the tree of a test's workflow, which has no pods to show.
func (s Style) TestedSteps(nodes client.Nodes, now time.Time) string {
	return Tree{Style: s, brief: true}.Nodes(nodes, now)
}
