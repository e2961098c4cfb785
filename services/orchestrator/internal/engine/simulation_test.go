package engine_test

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	gocmp "github.com/google/go-cmp/cmp"

	"github.com/landfall-workflows/landfall/pkg/spec"
	orchestratorv1 "github.com/landfall-workflows/landfall/proto/landfall/orchestrator/v1"
	podmanagerv1 "github.com/landfall-workflows/landfall/proto/landfall/podmanager/v1"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/engine"
)

var (
	simulationRuns = flag.Int("simulation.runs", 1000, "how many runs with faults to simulate")
	simulationSeed = flag.Uint64("simulation.seed", 1, "the seed of the first workflow")
)

// TestSimulation runs random workflows on three replicas that crash, over a network that delays,
// repeats and drops messages, while pods are lost and users stop and retry things.
func TestSimulation(t *testing.T) {
	workflows, compared, retried := 0, 0, 0
	for runs := 0; runs < *simulationRuns; workflows++ {
		seed := *simulationSeed + uint64(workflows)
		manifest := generate(rand.New(rand.NewPCG(seed, 0)))
		faultFree := simulate(t, manifest, seed, faults{})
		faulty := simulate(t, manifest, seed, faults{unreliable: true, losses: seed%3 == 1, shutdownAt: -1})
		if !faulty.disturbed {
			compared++
			if diff := gocmp.Diff(faultFree.results(), faulty.results()); diff != "" {
				t.Fatalf("seed %d: the results differ from a fault-free run's:\n%s", seed, diff)
			}
		}
		// Most workflows are shut down at one random state, and some at every state.
		states := []int{1 + int(seed)%faultFree.reconciliations}
		for state := 1; seed%20 == 0 && state <= min(faultFree.reconciliations, 60); state++ {
			states = append(states, state)
		}
		for _, state := range states {
			stopped := simulate(t, manifest, seed+uint64(state), faults{unreliable: true, losses: seed%2 == 0, shutdownAt: state})
			if stopped.retry() && !stopped.losses {
				retried++
				if diff := gocmp.Diff(faultFree.results(), stopped.results()); diff != "" {
					t.Fatalf("seed %d, shut down at %d: the results after a retry differ from a fault-free run's:\n%s", seed, state, diff)
				}
			}
		}
		runs += 1 + len(states)
	}
	if compared < workflows/2 || retried < workflows/4 {
		t.Errorf("of %d workflows, only %d could be compared with a fault-free run, and %d after a retry", workflows, compared, retried)
	}
}

// faults are what may go wrong in a simulation.
type faults struct {
	unreliable bool // messages are reordered, repeated and dropped, and replicas crash
	losses     bool // pods are lost, also after their claim
	shutdownAt int  // the reconciliation after which a user stops or terminates the workflow
}

type simulation struct {
	*world
	*rand.Rand
	faults

	seed            uint64
	replicas        [3]*engine.Run
	orders          []*podmanagerv1.Order
	updates         []attemptUpdate
	reconciliations int
	// disturbed is set once something has happened that may change the results.
	disturbed   bool
	interrupted bool
	launched    map[string]bool
}

const maxSimulationSteps = 200_000

func simulate(t *testing.T, manifest *spec.Workflow, seed uint64, conditions faults) *simulation {
	t.Helper()
	s := &simulation{world: newWorld(t, manifest), Rand: rand.New(rand.NewPCG(seed, 1)), faults: conditions, seed: seed, launched: map[string]bool{}}
	s.configMaps["cm/two"] = "2"
	s.reconcile()
	s.runToEnd()
	return s
}

// retry runs a workflow that did not succeed again, and reports whether it was one.
func (s *simulation) retry() bool {
	changes, err := s.catchUp(nil).Retry(s.now, nil)
	if err != nil {
		return false
	}
	s.checkRemoved(changes)
	s.commit(changes)
	s.orders, s.shutdownAt, s.interrupted = append(s.orders, changes.Orders...), -1, false
	s.runToEnd()
	return true
}

func (s *simulation) runToEnd() {
	for step := 0; !engine.Ended(s.record.Workflow.Phase) || len(s.orders) > 0; step++ {
		s.require(step < maxSimulationSteps, "the workflow does not end")
		if s.reconciliations == s.shutdownAt {
			s.shutDown()
		} else {
			s.step()
		}
	}
	s.checkEnd()
}

func (s *simulation) require(holds bool, format string, args ...any) {
	if !holds {
		s.t.Fatalf("seed %d, %+v, reconciliation %d: %s", s.seed, s.faults, s.reconciliations, fmt.Sprintf(format, args...))
	}
}

func (s *simulation) sometimes(n int) bool { return s.unreliable && s.IntN(n) == 0 }

func (s *simulation) step() {
	live := slices.DeleteFunc(slices.Clone(s.attempts), func(a *attempt) bool { return a.ended || a.serving() })
	idle := len(s.orders)+len(s.updates)+len(s.Inbox)+len(live) == 0
	switch choice := s.IntN(4); {
	case idle || (!s.wakeAt.IsZero() && s.sometimes(50)):
		s.require(!s.wakeAt.IsZero(), "the workflow is open, but nothing will ever happen to it")
		if s.wakeAt.After(s.now) {
			s.now = s.wakeAt
		}
		s.reconcile()
	case choice == 0 && len(s.orders) > 0:
		// An outbox never drops a message; the engine copes with a lost launch all the same.
		if order := take(s, &s.orders); order.GetLaunch() == nil || !s.sometimes(20) {
			s.deliver(order)
		}
	case choice == 1 && len(s.updates) > 0:
		if update := take(s, &s.updates); update.GetEnding() != nil || update.Ready || !s.sometimes(4) {
			s.reconcile(update)
		}
	case choice == 3 && len(s.Inbox) > 0:
		s.reconcile(take(s, &s.Inbox))
	case choice == 2 && len(live) > 0:
		s.updates = append(s.updates, s.progress(live[s.IntN(len(live))]))
	}
}

// take picks any message that is under way, and sometimes leaves a repeat of it behind.
func take[M any](s *simulation, underWay *[]M) M {
	index := s.IntN(len(*underWay))
	message := (*underWay)[index]
	if !s.sometimes(5) {
		*underWay = slices.Delete(*underWay, index, index+1)
	}
	return message
}

func (s *simulation) progress(a *attempt) attemptUpdate {
	switch {
	case a.Pod != nil && s.losses && s.sometimes(8):
		s.disturbed = s.disturbed || a.claimed != nil || strings.HasSuffix(a.AttemptId, "-4")
		return s.end(a, &orchestratorv1.Ending{Cause: landfallv1.Cause_CAUSE_POD_DELETED, Message: "pod deleted"})
	case a.Pod == nil && a.stop == nil: // a repeated release of an attempt whose launch was dropped
		return s.end(a, &orchestratorv1.Ending{Cause: landfallv1.Cause_CAUSE_CANCELLED})
	case a.claimed == nil && a.stop == nil:
		update := s.claim(a)
		update.Ready = a.serving()
		return update
	}
	return s.finish(a)
}

// serving reports whether an attempt is a daemon that will run until it is stopped.
func (a *attempt) serving() bool { return a.claimed != nil && a.stop == nil && a.argv()[0] == "serve" }

func (s *simulation) shutDown() {
	s.disturbed, s.interrupted = true, !engine.Ended(s.nodes["wf"].GetNode().GetPhase())
	s.reconcile(engine.Shutdown{Strategy: landfallv1.Shutdown(1 + s.Int32N(2))})
}

func (s *simulation) reconcile(events ...engine.Event) {
	replica := &s.replicas[0]
	if s.unreliable {
		replica = &s.replicas[s.IntN(len(s.replicas))]
	}
	if s.sometimes(20) { // it crashes before its reconciliation commits, and the events come again
		s.catchUp(*replica).Apply(s.now, events...)
		*replica = nil
	}
	*replica = s.catchUp(*replica)
	changes := (*replica).Apply(s.now, events...)
	s.checkChanges(changes)
	s.commit(changes)
	s.orders = append(s.orders, changes.Orders...)
	s.reconciliations++
	s.checkState()
	if s.sometimes(10) {
		changes, repaired := (*replica).Audit(s.now)
		s.require(repaired == 0 && changes.Run == nil, "the audit repaired %d nodes, and changed %v", repaired, changes.Nodes)
	}
}

// results are what users see of a run, less the IDs and times.
func (s *simulation) results() map[string]string {
	results := map[string]string{"": word(s.record.Workflow.Phase)}
	for _, n := range s.sortedNodes() {
		results[n.Name] = word(n.Phase) + values(n.Inputs) + " ->" + values(n.Outputs)
	}
	return results
}
