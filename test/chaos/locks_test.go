package chaos

import (
	"fmt"
	"os"
	"testing"

	"github.com/landfall-workflows/landfall/pkg/client"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
	"github.com/landfall-workflows/landfall/test/harness"
)

const waitingStep = `apiVersion: argoproj.io/v1alpha1
kind: Workflow
metadata: {generateName: waiter-}
spec:
  entrypoint: main
  arguments: {parameters: [{name: dir, value: %q}]}
  templates:
  - {name: main, %s, %s}`

func TestTheNextWaiterGetsALockHoweverItsHolderEnds(t *testing.T) {
	t.Parallel()
	in := install(t, false, "", *seed)
	for i, disruption := range disruptions {
		t.Run(disruption.name, func(t *testing.T) {
			ctx, disruption := harness.Context(t), disruption
			if disruption == frozen { // On a busy machine, its usual lease could end before the waiter has come.
				disruption = new(*frozen)
				disruption.lease = "15s"
			}
			idle := &generator{}
			idle.body = idle.pod("true", "")
			holder := &subject{number: i, plan: &idle.plan, victim: newVictim(t, in.path(fmt.Sprint("gate-", i)), disruption), shown: client.Nodes{}}
			harness.Check(t, holder.submit(ctx, in))
			if !holder.victim.find(ctx) {
				t.Fatal("the holder never started")
			}
			waiter := in.submit(t, fmt.Sprintf(waitingStep, in.dir, disruption.lock(), container("true", "")))
			harness.Await(t, "the waiter to wait", func() bool {
				run, err := in.get(ctx, waiter)
				harness.Check(t, err)
				if client.Ended(run.Workflow.GetPhase()) {
					t.Fatalf("it did not wait:\n%s", describe(run))
				}
				return run.Nodes[waiter].GetWait().GetReason() == landfallv1.WaitReason_WAIT_REASON_LOCK
			})
			harness.Check(t, disruption.apply(ctx, in, holder))
			in.awaitServers(t)
			in.awaitSuccess(t, waiter)
		})
	}
}

func TestTheCheckOfLocksSeesOneHolderTooMany(t *testing.T) {
	const withinLimits = "begin w a red pool\nbegin w b pool\nend w a red pool\nbegin w c red pool\nend w b pool\nend w c red pool\n"
	for notes, want := range map[string]int{
		withinLimits: 0,
		"begin w d red\n" + withinLimits + "end w d red\n":   2,
		"begin w d pool\n" + withinLimits + "end w d pool\n": 2,
	} {
		s := &suite{installation: &installation{dir: t.TempDir()}, subjects: []*subject{{name: "w"}}}
		harness.Check(t, os.WriteFile(s.path(holdsFile), []byte(notes), 0o600))
		if checkHolders(t, s); len(s.findings) != want {
			t.Errorf("want %d findings in\n%sgot %v", want, notes, s.findings)
		}
	}
}
