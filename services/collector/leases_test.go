package collector

import (
	"fmt"
	"sync"
	"testing"
	"time"

	"google.golang.org/grpc/codes"
	"google.golang.org/protobuf/types/known/durationpb"

	collectorv1 "github.com/landfall-workflows/landfall/proto/landfall/collector/v1"
	executorv1 "github.com/landfall-workflows/landfall/proto/landfall/executor/v1"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
)

type beat struct {
	stop bool
	err  error
}

// holdHeartbeat returns once the heartbeat has renewed its lease and is waiting.
func (f *fixture) holdHeartbeat(session *executorv1.Session) <-chan beat {
	const latest = `SELECT MAX(expires_at) FROM collector_leases`
	before, result, ctx := f.number(latest), make(chan beat, 1), f.ctx()
	go func() {
		response, err := f.executors.Heartbeat(ctx, &executorv1.HeartbeatRequest{Session: session})
		result <- beat{response.GetStop(), err}
	}()
	f.eventually("a renewal", func() bool { return f.number(latest) > before })
	return result
}

// endless lets nothing run out.
var endless = Config{Lease: duration(time.Hour), StopSlack: duration(time.Hour)}

func TestACancelWakesTheHeartbeat(t *testing.T) {
	f := newFixture(t, endless)
	session := f.claim("a", "main")
	held := f.holdHeartbeat(session)
	f.cancel("a")
	if got := <-held; !got.stop {
		t.Fatalf("the waiting heartbeat got %+v", got)
	}
	if response, err := f.executors.Heartbeat(f.ctx(), &executorv1.HeartbeatRequest{Session: session}); !response.GetStop() {
		t.Fatalf("the next heartbeat got %v, %v", response, err)
	}
	f.check(f.complete(session, ""))
	f.wantEnding("a", landfallv1.Cause_CAUSE_DEADLINE)
}

// The next heartbeat is all that makes up for a lost notification.
func TestALongLeaseDoesNotSpaceOutHeartbeats(t *testing.T) {
	t.Parallel()
	f := newFixture(t, endless)
	f.open("a")
	claim, err := f.tryClaim("a", "main", "nonce")
	if f.check(err); claim.Lease.AsDuration() != 45*time.Second {
		t.Errorf("the executor is to go by a lease of %v", claim.Lease.AsDuration())
	}
	_, err = f.executors.Heartbeat(f.ctx(), &executorv1.HeartbeatRequest{Session: claim.Session})
	f.check(err)
}

func TestACancelForTheUnclaimedSparesAClaimedAttempt(t *testing.T) {
	f := newFixture(t, endless)
	session := f.claim("claimed", "main")
	f.open("unclaimed")
	for _, id := range []string{"claimed", "unclaimed"} {
		_, err := f.peers.CancelAttempt(f.ctx(), &collectorv1.CancelAttemptRequest{AttemptId: id, RunUid: "run", IfUnclaimed: true})
		f.check(err)
	}
	f.wantEnding("unclaimed", landfallv1.Cause_CAUSE_CANCELLED)
	f.check(f.complete(session, ""))
	f.wantEnding("claimed", success)
}

func TestSidecarsAreStoppedWhenTheMainEnds(t *testing.T) {
	f := newFixture(t, endless)
	main, side := f.claim("a", "main"), f.claim("a", "side")
	held := f.holdHeartbeat(side)
	f.check(f.complete(main, "main's"))
	if got := <-held; !got.stop {
		t.Fatalf("the sidecar's heartbeat got %+v", got)
	}
	f.check(f.complete(side, "sidecar's"))
	if ending := f.wantEnding("a", success); ending.Outputs.GetResult() != "main's" {
		t.Errorf("ending = %v", ending)
	}
}

func TestAnEndingOrAShutdownWakesTheHeartbeat(t *testing.T) {
	f := newFixture(t, endless)
	held := f.holdHeartbeat(f.claim("a", "main"))
	f.observe("a", collectorv1.PodStage_POD_STAGE_DEAD, landfallv1.Cause_CAUSE_EVICTED)
	f.wantCode((<-held).err, codes.FailedPrecondition)

	held = f.holdHeartbeat(f.claim("b", "main"))
	f.stop()
	f.wantCode((<-held).err, codes.Unavailable)
}

func TestOnlyTheSilentExecutorLosesItsAttempt(t *testing.T) {
	t.Parallel()
	f := newFixture(t, Config{Lease: duration(2 * time.Second)})
	alive, silent := f.claim("alive", "main"), f.claim("silent", "main")
	for ctx := f.ctx(); f.snapshot("silent").GetEnding() == nil; {
		_, err := f.executors.Heartbeat(ctx, &executorv1.HeartbeatRequest{Session: alive})
		f.check(err)
	}
	f.check(f.complete(alive, ""))
	f.wantEnding("alive", success)

	f.wantCode(f.complete(silent, "", chunk(0, "last words\n")), codes.FailedPrecondition)
	f.wantEnding("silent", landfallv1.Cause_CAUSE_NODE_LOST)
	f.wantLines(nil, "last words")
}

func TestAnOutageExpiresNothingForOneLease(t *testing.T) {
	t.Parallel()
	const lease = 2 * time.Second
	f := newFixture(t, Config{Lease: duration(lease), ClaimDeadline: duration(lease), StopSlack: duration(lease)})
	f.stop() // calls are still served, but nothing is stamped
	f.claim("silent", "main")
	f.claim("stopping", "main")
	f.cancel("stopping")
	f.open("unclaimed")
	overdue := time.Now().Add(lease)
	f.eventually("every deadline", func() bool { return time.Now().After(overdue) })
	resumed := time.Now()
	f.start()
	for id, cause := range map[string]landfallv1.Cause{
		"silent": landfallv1.Cause_CAUSE_NODE_LOST, "unclaimed": landfallv1.Cause_CAUSE_NODE_LOST, "stopping": landfallv1.Cause_CAUSE_DEADLINE,
	} {
		if got := f.wantEnding(id, cause).FinishedAt.AsTime().Sub(resumed); got < lease {
			t.Errorf("%s ended %s after the outage", id, got)
		}
	}
}

func TestEvenAQuickRestartExpiresNothingForOneLease(t *testing.T) {
	t.Parallel()
	const lease = 3 * time.Second
	f := newFixture(t, Config{Lease: duration(lease)})
	began := time.Now()
	f.claim("silent", "main")
	f.eventually("a third of the lease", func() bool { return time.Since(began) > lease/3 })
	f.stop()
	restarted := time.Now()
	f.start()
	if got := f.wantEnding("silent", landfallv1.Cause_CAUSE_NODE_LOST).FinishedAt.AsTime().Sub(restarted); got < lease {
		t.Errorf("it ended %s after the restart", got)
	}
}

func TestAnInterruptedAttemptEndsWithNoObservationOfItsPod(t *testing.T) {
	t.Parallel()
	f := newFixture(t, endless)
	_, err := f.executors.Complete(f.ctx(), &executorv1.CompleteRequest{
		Session: f.claim("a", "main"), Report: &executorv1.Report{Cause: landfallv1.Cause_CAUSE_INTERRUPTED},
	})
	f.check(err)
	f.wantEnding("a", landfallv1.Cause_CAUSE_INTERRUPTED)
}

func TestAnAttemptMayAskForItsOwnLease(t *testing.T) {
	t.Parallel()
	f := newFixture(t, Config{Lease: duration(2 * time.Second)})
	req := openRequest("long")
	req.Lease = durationpb.New(time.Hour)
	_, err := f.peers.OpenAttempt(f.ctx(), req)
	f.check(err)
	long := f.claim("long", "main")
	f.claim("usual", "main")
	f.wantEnding("usual", landfallv1.Cause_CAUSE_NODE_LOST)
	f.check(f.complete(long, ""))
}

// BenchmarkTenThousandHeartbeats is one round of 10,000 live attempts, clients included. By
// default such a round comes every 15 s.
func BenchmarkTenThousandHeartbeats(b *testing.B) {
	f := newFixture(b, endless)
	sessions := make([]*executorv1.Session, 10_000)
	inParallel(len(sessions), 50, func(i int) {
		id := fmt.Sprint(i)
		sessions[i] = f.claim(id, "main")
		f.cancel(id) // so that heartbeats return as soon as they have renewed
	})
	f.eventually("every delivery", func() bool { return f.rows("outbox") == 0 })
	for b.Loop() {
		inParallel(len(sessions), 2000, func(i int) {
			if _, err := f.executors.Heartbeat(b.Context(), &executorv1.HeartbeatRequest{Session: sessions[i]}); err != nil {
				b.Error(err)
			}
		})
	}
}

func inParallel(n, workers int, do func(i int)) {
	var all sync.WaitGroup
	for worker := range workers {
		all.Go(func() {
			for i := worker; i < n; i += workers {
				do(i)
			}
		})
	}
	all.Wait()
}
