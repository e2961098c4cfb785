package collector

import (
	"bytes"
	"context"
	"slices"
	"strconv"
	"sync"
	"testing"
	"time"

	"google.golang.org/grpc/codes"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/durationpb"

	collectorv1 "github.com/landfall-workflows/landfall/proto/landfall/collector/v1"
	executorv1 "github.com/landfall-workflows/landfall/proto/landfall/executor/v1"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
	"github.com/landfall-workflows/landfall/services/collector/internal/pool"
)

const (
	starting = collectorv1.PodStage_POD_STAGE_STARTING
	dead     = collectorv1.PodStage_POD_STAGE_DEAD
	none     = landfallv1.Cause_CAUSE_UNSPECIFIED
)

// longIdleTime keeps vacant pods for longer than any test runs.
var longIdleTime = Config{PodIdleTime: duration(time.Hour)}

func pooled(id string) *collectorv1.OpenAttemptRequest {
	req := openRequest(id)
	req.Pool, req.Tasks = "pool", req.Tasks[:1]
	return req
}

// join opens an attempt, and requires that it does or does not need a pod of its own.
func (f *fixture) join(req *collectorv1.OpenAttemptRequest, ownPod bool) {
	f.t.Helper()
	for range 2 {
		response, err := f.peers.OpenAttempt(f.ctx(), req)
		f.check(err)
		if response.InOtherPod == ownPod {
			f.t.Fatalf("%s is in another pod: %t", req.AttemptId, response.InOtherPod)
		}
	}
}

func (f *fixture) see(pod string, state *collectorv1.PodState) {
	f.t.Helper()
	state.Name = "pod-" + pod
	_, err := f.peers.ObservePod(f.ctx(), &collectorv1.ObservePodRequest{AttemptId: pod, Pod: state, Shared: true})
	f.check(err)
}

func executorOf(pod string) *executorv1.ClaimRequest {
	return &executorv1.ClaimRequest{AttemptId: pod, Container: "main", Token: "token-" + pod, Nonce: []byte("nonce")}
}

// next returns nil once the pod is told to leave.
func (f *fixture) next(pod string) *executorv1.ClaimResponse {
	f.t.Helper()
	for ctx := f.ctx(); ; {
		response, err := f.executors.ClaimNext(ctx, &executorv1.ClaimNextRequest{Pod: executorOf(pod)})
		f.check(err)
		if response.Leave || response.Claim != nil {
			return response.Claim
		}
	}
}

func (f *fixture) wantNext(pod, attempt string) *executorv1.Session {
	f.t.Helper()
	session := f.next(pod).GetSession()
	if session.GetAttemptId() != attempt {
		f.t.Fatalf("pod %s got the attempt %q, want %q", pod, session.GetAttemptId(), attempt)
	}
	return session
}

func (f *fixture) stay(session *executorv1.Session, cause landfallv1.Cause) {
	f.t.Helper()
	_, err := f.executors.Complete(f.ctx(), &executorv1.CompleteRequest{Session: session, Report: &executorv1.Report{Cause: cause}, Stays: true})
	f.check(err)
}

// idlePod runs an attempt in a pod of its own, which then waits.
func (f *fixture) idlePod(id string) *executorv1.Session {
	f.t.Helper()
	f.join(pooled(id), true)
	f.see(id, &collectorv1.PodState{Stage: starting})
	session := f.wantNext(id, id)
	f.stay(session, none)
	return session
}

func (f *fixture) wantPod(pod string, want *collectorv1.CheckPodResponse) {
	f.t.Helper()
	got, err := f.peers.CheckPod(f.ctx(), &collectorv1.CheckPodRequest{AttemptId: pod})
	f.check(err)
	if !proto.Equal(got, want) {
		f.t.Fatalf("pod %s: got {%v}, want {%v}", pod, got, want)
	}
}

func TestIdlePodTakesTheNextAttemptOfItsPoolAndNoOther(t *testing.T) {
	f := newFixture(t, longIdleTime)
	first := f.idlePod("a")
	otherPool, otherRun := pooled("other-pool"), pooled("other-run")
	otherPool.Pool, otherRun.RunUid = "other", "other"
	f.join(otherPool, true)
	f.join(otherRun, true)
	f.join(pooled("b"), false)
	f.join(pooled("c"), true) // It does not wait for b.

	f.stop()
	f.start()
	second := f.wantNext("a", "b")
	f.stay(first, none) // A late repeat does not free the pod again.
	if again := f.wantNext("a", "b"); !bytes.Equal(again.Key, second.Key) {
		t.Error("a repeated claim got another key")
	}
	f.check(f.complete(second, "done"))
	if f.wantEnding("b", none); f.snapshot("b").SharedPodName != "pod-a" || f.snapshot("b").PodName != "" {
		t.Errorf("the snapshot is %v", f.snapshot("b"))
	}
	f.wantPod("a", &collectorv1.CheckPodResponse{Started: true, LastAttemptId: "b"})
}

func TestIdlePodTakesOverFromOneThatIsStillStarting(t *testing.T) {
	f := newFixture(t, longIdleTime)
	for _, id := range []string{"a", "cancelled", "b", "never-created"} {
		f.join(pooled(id), true)
	}
	f.cancel("cancelled")
	f.see("b", &collectorv1.PodState{Stage: starting})
	f.stay(f.wantNext("a", "a"), none)
	f.stay(f.wantNext("a", "b"), none)
	running := f.wantNext("a", "never-created")

	f.join(pooled("c"), false) // It takes b's pod.
	f.join(pooled("d"), true)  // Nothing may wait for a pod that was never seen.
	staged, err := f.transfers.Stage(f.ctx(), &executorv1.StageRequest{Pass: &executorv1.Pass{Session: &executorv1.Session{AttemptId: "b"}, Token: "token-b"}})
	f.check(err)
	if claim := f.next("b"); claim.Session.AttemptId != "c" || len(claim.SealKey) == 0 || !bytes.Equal(claim.SealKey, staged.SealKey) {
		t.Errorf("b's pod was staged with %v, and claims %v", staged, claim)
	}

	// The pod that an attempt has left no longer decides how it ends.
	f.see("never-created", &collectorv1.PodState{Stage: dead})
	f.observe("never-created", dead, none)
	f.check(f.complete(running, "done"))
	f.wantEnding("never-created", none)
	f.wantPod("never-created", &collectorv1.CheckPodResponse{})
}

func TestPodWhoseStepDidNotSucceedIsNotReused(t *testing.T) {
	f := newFixture(t, longIdleTime)
	f.join(pooled("failed"), true)
	f.stay(f.wantNext("failed", "failed"), landfallv1.Cause_CAUSE_EXIT_CODE)
	f.join(pooled("cancelled"), true)
	session := f.wantNext("cancelled", "cancelled")
	f.cancel("cancelled")
	f.stay(session, none)
	f.join(pooled("next"), true)
	f.wantNext("failed", "")
	f.wantNext("cancelled", "")
}

func TestDeathOfASharedPodEndsTheAttemptThatItHas(t *testing.T) {
	f := newFixture(t, longIdleTime)
	killed := &collectorv1.PodState{Stage: dead, Cause: landfallv1.Cause_CAUSE_OOM_KILLED}
	f.idlePod("a")
	f.join(pooled("claimed"), false)
	f.wantNext("a", "claimed")
	f.see("a", killed)
	f.wantEnding("claimed", landfallv1.Cause_CAUSE_OOM_KILLED)

	f.idlePod("b")
	f.join(pooled("waiting"), false)
	f.see("b", killed)
	if f.wantEnding("waiting", landfallv1.Cause_CAUSE_EXECUTOR_LOST); f.snapshot("waiting").ClaimedAt != nil {
		t.Error("an attempt that never started cannot be replaced")
	}

	f.idlePod("c")
	f.see("c", killed)
	f.join(pooled("later"), true)
}

func TestAttemptOfASilentIdlePodEndsUnclaimed(t *testing.T) {
	t.Parallel()
	f := newFixture(t, Config{PodIdleTime: duration(time.Hour), Lease: duration(2 * time.Second)})
	first := pooled("a")
	first.Lease = durationpb.New(time.Hour)
	f.join(first, true)
	f.stay(f.wantNext("a", "a"), none)
	f.join(pooled("b"), false)
	if f.wantEnding("b", landfallv1.Cause_CAUSE_NODE_LOST); f.snapshot("b").ClaimedAt != nil {
		t.Error("it was claimed")
	}
	f.wantNext("a", "")
}

func TestCredentialsOfASharedPodWorkForTheirOwnAttemptAlone(t *testing.T) {
	f := newFixture(t, longIdleTime)
	first := f.idlePod("a")
	f.join(pooled("b"), false)
	for _, token := range []string{"token-a", "token-b"} {
		_, err := f.executors.Claim(f.ctx(), &executorv1.ClaimRequest{AttemptId: "b", Container: "main", Token: token, Nonce: []byte("other")})
		f.wantCode(err, codes.PermissionDenied)
		for _, id := range []string{"a", "b"} {
			pass := &executorv1.Pass{Session: &executorv1.Session{AttemptId: id, Container: "main"}, Token: token}
			f.wantCode(second(f.transfers.Stage(f.ctx(), &executorv1.StageRequest{Pass: pass})), codes.PermissionDenied)
		}
	}
	claimNext := func(ctx context.Context, token, nonce string) error {
		return second(f.executors.ClaimNext(ctx, &executorv1.ClaimNextRequest{
			Pod: &executorv1.ClaimRequest{AttemptId: "a", Container: "main", Token: token, Nonce: []byte(nonce)},
		}))
	}
	f.wantCode(claimNext(f.ctx(), "token-a", "other"), codes.FailedPrecondition)
	f.wantCode(claimNext(f.ctx(), "token-b", "nonce"), codes.PermissionDenied)
	f.wantNext("a", "b")
	first.AttemptId = "b"
	f.wantCode(f.complete(first, "forged"), codes.PermissionDenied)
}

func TestVacantPodsLeaveAfterTheirIdleTime(t *testing.T) {
	f := newFixture(t, Config{PodIdleTime: duration(20 * time.Millisecond)})
	f.join(pooled("a"), true)
	f.join(pooled("spare"), true)
	f.see("spare", &collectorv1.PodState{Stage: starting})
	f.stay(f.wantNext("a", "a"), none)
	session := f.wantNext("a", "spare")
	f.wantPod("a", &collectorv1.CheckPodResponse{Needed: true, Started: true, LastAttemptId: "spare"})
	f.stay(session, none)
	f.wantNext("a", "")
	f.wantPod("a", &collectorv1.CheckPodResponse{Started: true, LastAttemptId: "spare"})
	f.wantPod("spare", &collectorv1.CheckPodResponse{})
	f.wantNext("spare", "")
	f.join(pooled("later"), true)
}

func TestIdlePodLeavesOnceAnotherStepHasNoRoom(t *testing.T) {
	f := newFixture(t, longIdleTime)
	f.idlePod("a")
	f.open("other")
	_, err := f.peers.ObservePod(f.ctx(), &collectorv1.ObservePodRequest{
		AttemptId: "other", Pod: &collectorv1.PodState{Stage: collectorv1.PodStage_POD_STAGE_QUEUED, NoRoom: true},
	})
	f.check(err)
	f.wantNext("a", "")

	f.observe("other", starting, none)
	if lacking := f.number(`SELECT COUNT(*) FROM collector_attempts WHERE lacks_room`); lacking != 0 {
		t.Errorf("%d attempts still lack room", lacking)
	}
}

func TestForgottenRunLeavesNoSharedPod(t *testing.T) {
	f := newFixture(t, longIdleTime)
	f.idlePod("a")
	f.check(second(f.peers.ForgetRun(f.ctx(), &collectorv1.ForgetRunRequest{RunUid: "run"})))
	f.wantCode(second(f.executors.ClaimNext(f.ctx(), &executorv1.ClaimNextRequest{Pod: executorOf("a")})), codes.NotFound)
	f.wantPod("a", &collectorv1.CheckPodResponse{LastAttemptId: "a"})
}

func TestAttemptJoinsAPoolOnceItsCommandIsKnownAndNeverLeavesIt(t *testing.T) {
	f := newFixture(t, longIdleTime)
	f.idlePod("a")
	alone, shared := pooled("b"), pooled("b")
	alone.Pool, alone.Tasks[0].Command = "", []string{"alone"}
	shared.Tasks[0].Command = []string{"shared"}
	f.join(alone, true)
	f.join(shared, false)
	f.join(alone, false)
	if command := f.next("a").GetTask().GetCommand(); !slices.Equal(command, []string{"shared"}) {
		t.Errorf("the command is %q", command)
	}
}

func TestPodsBeyondTheFirstFewAreDelayedForAFixedTime(t *testing.T) {
	f := newFixture(t, longIdleTime)
	isDelayed := func(id string, stagger time.Duration) bool {
		req := pooled(id)
		req.Stagger = durationpb.New(stagger)
		response, err := f.peers.OpenAttempt(f.ctx(), req)
		f.check(err)
		return response.CreateIn != nil
	}
	ids := []string{"a", "b", "c", "d", "late"}
	for i, id := range ids {
		if got := isDelayed(id, time.Hour); got != (i >= pool.MaxStarting) {
			t.Errorf("%s is delayed: %t", id, got)
		}
	}
	for isDelayed("impatient", 20*time.Millisecond) { // Each repeat must not delay it again.
	}
	for _, id := range ids {
		f.stay(f.wantNext("a", id), none)
	}
	f.wantPod("late", &collectorv1.CheckPodResponse{})
}

func TestPodsThatRaceForAttemptsClaimEachOnce(t *testing.T) {
	const pods, attempts = 4, 40
	f := newFixture(t, longIdleTime)
	ctx, cancel := context.WithCancel(f.ctx())
	var running sync.WaitGroup
	defer running.Wait()
	defer cancel()
	claimed := make(chan string, pods*attempts)
	serve := func(pod string) {
		for ctx.Err() == nil {
			next, err := f.executors.ClaimNext(ctx, &executorv1.ClaimNextRequest{Pod: executorOf(pod)})
			if session := next.GetClaim().GetSession(); session != nil {
				claimed <- session.GetAttemptId()
				_, err = f.executors.Complete(ctx, &executorv1.CompleteRequest{Session: session, Report: &executorv1.Report{}, Stays: true})
			}
			if ctx.Err() == nil && (err != nil || next.GetLeave()) {
				t.Errorf("pod %s got %v, %v", pod, next, err)
				cancel()
			}
		}
	}
	for i := range pods {
		f.join(pooled(strconv.Itoa(i)), true)
	}
	for i := range pods {
		running.Go(func() { serve(strconv.Itoa(i)) })
	}
	for i := pods; i < attempts; i++ {
		f.check(second(f.peers.OpenAttempt(ctx, pooled(strconv.Itoa(i)))))
	}
	for i := range attempts {
		f.wantEnding(strconv.Itoa(i), none)
	}
	if len(claimed) != attempts {
		t.Errorf("%d attempts were claimed %d times", attempts, len(claimed))
	}
}
