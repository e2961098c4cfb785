package collector

import (
	"time"

	collectorv1 "github.com/landfall-workflows/landfall/proto/landfall/collector/v1"
	executorv1 "github.com/landfall-workflows/landfall/proto/landfall/executor/v1"
	orchestratorv1 "github.com/landfall-workflows/landfall/proto/landfall/orchestrator/v1"
	podmanagerv1 "github.com/landfall-workflows/landfall/proto/landfall/podmanager/v1"
	"github.com/landfall-workflows/landfall/services/collector/internal/attempt"
)

// SimulatedAttempt is one attempt under the collector's rules, in memory and on the caller's clock. An event that
// those rules refuse, such as a report after the ending, changes nothing.
type SimulatedAttempt struct {
	state attempt.State
	now   func() time.Time
}

// SimulateAttempt opens the attempt of a launch, with a task for each of its containers.
func SimulateAttempt(launch *podmanagerv1.Launch, tasks []*executorv1.Task, config Config, now func() time.Time) *SimulatedAttempt {
	request := &collectorv1.OpenAttemptRequest{AttemptId: launch.GetAttemptId(), Tasks: tasks, Lease: launch.GetLease(), HasPendingTimeout: launch.GetHasPendingTimeout()}
	return &SimulatedAttempt{attempt.Open(request, config.limits(), now()), now}
}

func (a *SimulatedAttempt) apply(event attempt.Event) { a.state, _ = a.state.Apply(event, a.now()) }

func claimOf(container string) attempt.Claim {
	return attempt.Claim{ClaimRequest: &executorv1.ClaimRequest{Container: container}}
}

// Observe says what the pod-manager sees of the pod.
func (a *SimulatedAttempt) Observe(pod *collectorv1.PodState) { a.apply(attempt.Observation{Pod: pod}) }

// Claim is the first call of a container's executor.
func (a *SimulatedAttempt) Claim(container string) { a.apply(claimOf(container)) }

// Turn says whether a claimed container's command may start, or never will for a dependency's failure, or must stop.
func (a *SimulatedAttempt) Turn(container string) (_ *executorv1.AwaitTurnResponse, stop bool) {
	session := claimOf(container).Session()
	turn, _ := a.state.MayStart(session) // It gives no turn to a container that it refuses.
	stop, _ = a.state.ShouldStop(session)
	return turn, stop
}

// Report is the last call of a container's executor.
func (a *SimulatedAttempt) Report(container string, report *executorv1.Report) {
	a.apply(attempt.Report{Session: claimOf(container).Session(), Report: report})
}

// Cancel carries out the orchestrator's order to stop.
func (a *SimulatedAttempt) Cancel(stop *podmanagerv1.Stop) {
	a.apply(attempt.Cancel{Cause: stop.GetCause(), Message: stop.GetMessage(), IfUnclaimed: stop.GetIfUnclaimed()})
}

// Lease is how long an executor may be silent.
func (a *SimulatedAttempt) Lease() time.Duration { return a.state.Lease.AsDuration() }

// Due is when the attempt needs a Tick. It is zero for never.
func (a *SimulatedAttempt) Due() time.Time { return a.state.Due() }

// Tick says that time has passed, in which the leases of some containers have run out.
func (a *SimulatedAttempt) Tick(silent ...string) { a.apply(attempt.Tick{Silent: silent}) }

// Snapshot is what the orchestrator would be told.
func (a *SimulatedAttempt) Snapshot() *orchestratorv1.AttemptSnapshot { return a.state.Snapshot() }
