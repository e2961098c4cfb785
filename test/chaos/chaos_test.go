package chaos

import (
	"flag"
	"testing"
	"time"

	"github.com/landfall-workflows/landfall/pkg/platform/fault"
	"github.com/landfall-workflows/landfall/test/harness"
)

var (
	seed      = flag.Uint64("chaos.seed", 1, "selects the workflows and the faults")
	workflows = flag.Int("chaos.workflows", 21, "how many workflows to run on each database")
	kills     = flag.Int("chaos.kills", 12, "how many servers to kill on each database")
	controls  = flag.Bool("chaos.controls", false, "also run the slow tests that switch a safeguard off")
)

func TestMain(m *testing.M) { harness.Main(m) }

func TestPromisesHoldUnderChaos(t *testing.T) {
	for name, postgres := range map[string]bool{"PostgreSQL": true, "SQLite": false} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			report := run(t, options{
				seed: *seed, postgres: postgres, workflows: *workflows, kills: *kills, reuse: true, timeout: 2 * time.Minute,
				// One workflow in seven, or more if that is what it takes to apply each disruption.
				disruptions: disruptions, disruptEvery: min(max(*workflows/len(disruptions), 1), 7),
			})
			t.Logf("seed %d:%s", *seed, report.summary())
			for _, finding := range report.findings {
				t.Error(finding)
			}
			for _, point := range []fault.Point{fault.AmbiguousCommit, fault.LostReply, fault.RepeatedCall} {
				if report.counts["faults: "+string(point)] == 0 {
					t.Errorf("there was no %s to survive", point)
				}
			}
			if !t.Failed() && report.counts[reusedSteps] == 0 {
				t.Error("no step ran in another's pod")
			}
			if !t.Failed() && report.counts["acknowledged reports checked"] == 0 {
				t.Error("no executor's exit was found")
			}
		})
	}
}
