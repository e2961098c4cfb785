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
	// accidents go on after the storm, until the very end.
	accidents = string(fault.AmbiguousCommit + "=0.02," + fault.LostReply + "=0.02," + fault.RepeatedCall + "=0.05," + fault.EagerSweep + "=1")
	// atOnce is how many workflows are open at a time.
	atOnce = 30
	// maxPlans bounds the calm run. Workflows beyond it repeat a plan.
	maxPlans = 50
)

// options describe one run of the suite.
type options struct {
	seed             uint64
	postgres         bool
	workflows, kills int
	// injuries are dealt out in turn, to one workflow in every injureEvery.
	injuries    []*injury
	injureEvery int
	// reuse has about half the workflows reuse their pods.
	reuse bool
	// without is a defence to switch off.
	without fault.Point
	// patience is how long the run may go with no workflow ending, and how long clean-up may take.
	patience time.Duration
}

// suite is one run. Its findings are the test's to judge, since a control expects some.
type suite struct {
	options
	*installation
	report

	random   *rand.Rand
	subjects []*subject
	// calm holds the outcome of each plan on a server that nothing disturbed.
	calm map[*plan]*client.Run
}

func run(t *testing.T, o options) *report {
	s := &suite{options: o, random: rand.New(rand.NewPCG(o.seed, 0)), calm: map[*plan]*client.Run{}}
	plans := make([]*plan, min(o.workflows, maxPlans))
	for i := range plans {
		plans[i] = generate(s.random, i)
	}
	s.runCalmly(t, plans)

	faults := accidents
	if o.without != "" {
		faults += "," + string(o.without) + "=1"
	}
	s.installation = install(t, o.postgres, faults, o.seed)
	defer s.saveLogs(t)
	s.cast(t, plans)
	if s.endure(t) {
		s.awaitServers(t)
		s.judge(t)
	}
	checkLogs(s)
	return &s.report
}

func (s *suite) runCalmly(t *testing.T, plans []*plan) {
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
			t.Fatalf("even in calm, %s is not %v (error: %v):\n%s\n%s", w, w.plan.phase, followErr, describe(run), w.manifest(in))
		}
		s.calm[w.plan] = run
	}
}

func (s *suite) cast(t *testing.T, plans []*plan) {
	for i := range s.workflows {
		w := &subject{number: i, plan: plans[s.random.IntN(len(plans))], shown: client.Nodes{}}
		w.reusesPods = s.reuse && s.random.IntN(2) == 0
		if i%s.injureEvery == 0 {
			w.victim = newVictim(t, s.path(fmt.Sprint("gate-", i)), s.injuries[i/s.injureEvery%len(s.injuries)])
		}
		s.subjects = append(s.subjects, w)
	}
}

// endure deals the blows evenly among the submissions, and reports whether every workflow ended.
func (s *suite) endure(t *testing.T) bool {
	ctx, giveUp := context.WithCancel(t.Context())
	defer giveUp()
	stalled := time.AfterFunc(s.patience, giveUp)
	defer stalled.Stop()
	slots := make(chan struct{}, atOnce)
	var open sync.WaitGroup
	for i, w := range s.subjects {
		slots <- struct{}{}
		if ctx.Err() != nil {
			break
		}
		open.Go(func() {
			defer func() { <-slots }()
			if err := w.live(ctx, s.installation); err != nil {
				s.noteStuck(t, w, err)
			}
			stalled.Reset(s.patience)
		})
		for blow := i * s.kills / s.workflows; blow < (i+1)*s.kills/s.workflows; blow++ {
			s.strike(ctx, t, blow)
		}
	}
	open.Wait()
	if ctx.Err() != nil && len(s.findings) == 0 {
		s.find(mustEnd, nil, "the run stood still for %v", s.patience)
	}
	return len(s.findings) == 0
}

func (s *suite) noteStuck(t *testing.T, w *subject, err error) {
	ctx, cancel := context.WithTimeout(t.Context(), s.patience)
	defer cancel()
	w.run, _ = s.get(ctx, w.name) // Without it the finding says less.
	s.find(mustEnd, w, "%v\n%s", err, describe(w.run))
}
