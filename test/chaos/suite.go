package chaos

import (
	"context"
	"fmt"
	"math/rand/v2"
	"sync"
	"testing"
	"time"

	"github.com/landfall-workflows/landfall/pkg/client"
	"github.com/landfall-workflows/landfall/pkg/platform/fault"
	"github.com/landfall-workflows/landfall/test/harness"
)

const (
	// backgroundFaults go on after the last kill, until the very end.
	backgroundFaults = string(fault.AmbiguousCommit + "=0.02," + fault.LostReply + "=0.02," + fault.RepeatedCall + "=0.05," + fault.EagerSweep + "=1")
	// atOnce is how many workflows are open at a time.
	atOnce = 30
	// maxPlans bounds the baseline. Workflows beyond it repeat a plan.
	maxPlans = 50
)

// options describe one run of the suite.
type options struct {
	seed             uint64
	postgres         bool
	workflows, kills int
	// disruptions are assigned round-robin, to one workflow in every disruptEvery.
	disruptions  []*disruption
	disruptEvery int
	// reuse has about half the workflows reuse their pods.
	reuse bool
	// without is a safeguard to switch off.
	without fault.Point
	// timeout is how long the run may go with no workflow ending, and how long clean-up may take.
	timeout time.Duration
}

// suite is one run. The test decides what its findings mean, since a control expects some.
type suite struct {
	options
	*installation
	report

	random   *rand.Rand
	subjects []*subject
	// baseline holds the outcome of each plan on a server that nothing disturbed.
	baseline map[*plan]*client.Run
}

func run(t *testing.T, o options) *report {
	s := &suite{options: o, random: rand.New(rand.NewPCG(o.seed, 0)), baseline: map[*plan]*client.Run{}}
	plans := make([]*plan, min(o.workflows, maxPlans))
	for i := range plans {
		plans[i] = generate(s.random, i)
	}
	s.runBaseline(t, plans)

	faults := backgroundFaults
	if o.without != "" {
		faults += "," + string(o.without) + "=1"
	}
	s.installation = install(t, o.postgres, faults, o.seed)
	defer s.saveLogs(t)
	s.addSubjects(t, plans)
	if s.runUnderFaults(t) {
		s.awaitServers(t)
		s.checkAll(t)
	}
	checkLogs(s)
	return &s.report
}

func (s *suite) runBaseline(t *testing.T, plans []*plan) {
	in := install(t, false, "", s.options.seed)
	defer in.stop()
	var subjects []*subject
	for i, p := range plans {
		subjects = append(subjects, &subject{number: i, plan: p, shown: client.Nodes{}})
		harness.Check(t, subjects[i].submit(harness.Context(t), in))
	}
	for _, w := range subjects {
		followErr := w.follow(harness.Context(t), in)
		run, err := in.get(harness.Context(t), w.name)
		harness.Check(t, err)
		if run.Workflow.GetPhase() != w.plan.phase {
			t.Fatalf("even without faults, %s is not %v (error: %v):\n%s\n%s", w, w.plan.phase, followErr, describe(run), w.manifest(in))
		}
		s.baseline[w.plan] = run
	}
}

func (s *suite) addSubjects(t *testing.T, plans []*plan) {
	for i := range s.workflows {
		w := &subject{number: i, plan: plans[s.random.IntN(len(plans))], shown: client.Nodes{}}
		w.reusesPods = s.reuse && s.random.IntN(2) == 0
		if i%s.disruptEvery == 0 {
			w.victim = newVictim(t, s.path(fmt.Sprint("gate-", i)), s.disruptions[i/s.disruptEvery%len(s.disruptions)])
		}
		s.subjects = append(s.subjects, w)
	}
}

// runUnderFaults spreads the kills evenly among the submissions, and reports whether every workflow ended.
func (s *suite) runUnderFaults(t *testing.T) bool {
	ctx, giveUp := context.WithCancel(t.Context())
	defer giveUp()
	stalled := time.AfterFunc(s.timeout, giveUp)
	defer stalled.Stop()
	room := make(chan struct{}, atOnce)
	var open sync.WaitGroup
	for i, w := range s.subjects {
		room <- struct{}{}
		if ctx.Err() != nil {
			break
		}
		open.Go(func() {
			defer func() { <-room }()
			if err := w.drive(ctx, s.installation); err != nil {
				s.noteStuck(t, w, err)
			}
			stalled.Reset(s.timeout)
		})
		for kill := i * s.kills / s.workflows; kill < (i+1)*s.kills/s.workflows; kill++ {
			s.cutAndKill(ctx, t, kill)
		}
	}
	open.Wait()
	if ctx.Err() != nil && len(s.findings) == 0 {
		s.find(mustEnd, nil, "the run stood still for %v", s.timeout)
	}
	return len(s.findings) == 0
}

func (s *suite) noteStuck(t *testing.T, w *subject, err error) {
	ctx, cancel := context.WithTimeout(t.Context(), s.timeout)
	defer cancel()
	w.run, _ = s.get(ctx, w.name) // Without it the finding says less.
	s.find(mustEnd, w, "%v\n%s", err, describe(w.run))
}
