package chaos

import (
	"strings"
	"testing"
	"time"

	"github.com/landfall-workflows/landfall/pkg/client"
	"github.com/landfall-workflows/landfall/pkg/platform/database"
	"github.com/landfall-workflows/landfall/pkg/platform/fault"
	orchestratorv1 "github.com/landfall-workflows/landfall/proto/landfall/orchestrator/v1"
	"github.com/landfall-workflows/landfall/test/harness"
)

// Each control applies every disruption, and only the one that needs the missing safeguard may do harm.
func TestTheSuiteFailsWithoutASafeguard(t *testing.T) {
	if !*controls {
		t.Skip("run `make chaos-controls`")
	}
	for without, want := range map[fault.Point]struct {
		broken rule
		by     *disruption
	}{
		fault.NoLease:      {mustEnd, frozen},
		fault.NoComparison: {mustEnd, vanished},
		fault.NoClaim:      {startsOnce, doubled},
	} {
		t.Run(string(without), func(t *testing.T) {
			t.Parallel()
			report := run(t, options{
				seed: *seed, workflows: len(disruptions), kills: 3, disruptions: disruptions, disruptEvery: 1, without: without, timeout: time.Minute,
			})
			detected := false
			for _, f := range report.findings {
				if f.subject == nil || f.subject.victim.disruption != want.by {
					t.Errorf("it failed for another reason: %s", f)
				} else if f.rule == want.broken && (f.rule != mustEnd || victimIsOpen(f.subject)) {
					detected = true
					t.Logf("it failed, as it should: %s", f)
				}
			}
			if !detected {
				t.Errorf("a %s step should have broken %q; the findings are %v", want.by.name, want.broken, report.findings)
			}
		})
	}
}

func victimIsOpen(s *subject) bool {
	return s.run != nil && s.victim.nodeID != "" && !client.Ended(s.run.Nodes[s.victim.nodeID].GetPhase())
}

func TestARepairIsSeenInTheMetricAndOutlivesItsProcess(t *testing.T) {
	t.Parallel()
	s := &suite{installation: install(t, false, string(fault.EagerSweep)+"=1", *seed)}
	idle := &generator{}
	idle.body = idle.pod("true", "")
	w := &subject{plan: &idle.plan, victim: newVictim(t, s.path("gate"), killed)}
	harness.Check(t, w.submit(harness.Context(t), s.installation))
	harness.Await(t, "the body to end and the victim to run", func() bool {
		run, err := s.get(t.Context(), w.name)
		harness.Check(t, err)
		return run.Workflow.GetProgress().GetDone() == 1 && strings.Contains(describe(run), "the command is running")
	})

	server := s.servers[0]
	release := server.keepDown()
	err := s.db.Write(t.Context(), eraseWait)
	release()
	harness.Check(t, err)
	s.awaitServers(t)
	harness.Await(t, "the metric to show a repair", func() bool {
		checkRepairMetric(t, s)
		return len(s.findings) > 0 && strings.Contains(s.findings[len(s.findings)-1].detail, "counts")
	})

	s.stop()
	s.findings = nil
	if checkLogs(s); len(s.findings) == 0 || s.findings[0].rule != needsNoRepair {
		t.Errorf("the killed process's repair was missed; the findings are %v", s.findings)
	}
}

// eraseWait leaves the root node open with no reason, as a bug in the engine might.
func eraseWait(tx *database.Tx) error {
	record := &orchestratorv1.NodeRecord{}
	if err := tx.Get(`SELECT record FROM orchestrator_nodes WHERE sequence = 1`).Scan(record); err != nil {
		return err
	}
	record.Node.Wait = nil
	if err := tx.Exec(`UPDATE orchestrator_nodes SET record = $1 WHERE sequence = 1`, record); err != nil {
		return err
	}
	return tx.Exec(`UPDATE orchestrator_runs SET audited_revision = 0`)
}
