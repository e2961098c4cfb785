package launches_test

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"testing"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/types/known/durationpb"

	"github.com/landfall-workflows/landfall/pkg/platform/database/databasetest"
	"github.com/landfall-workflows/landfall/pkg/platform/rpc"
	collectorv1 "github.com/landfall-workflows/landfall/proto/landfall/collector/v1"
	executorv1 "github.com/landfall-workflows/landfall/proto/landfall/executor/v1"
	podmanagerv1 "github.com/landfall-workflows/landfall/proto/landfall/podmanager/v1"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
	"github.com/landfall-workflows/landfall/services/podmanager/internal/launches"
	"github.com/landfall-workflows/landfall/services/podmanager/internal/provision"
	"github.com/landfall-workflows/landfall/services/podmanager/internal/store"
)

const (
	soon  = 5 * time.Millisecond
	never = time.Hour
)

// world is a database, a runtime and a collector, which outlive the replicas that use them.
type world struct {
	launches.Options
	t         *testing.T
	pods      *memoryRuntime
	objects   *memoryProvisioner
	collector *recordingCollector
}

// newWorld retries quickly. Its other timers never fire, so a test shows which one it needs.
func newWorld(t *testing.T) *world {
	t.Helper()
	tables, err := store.Open(t.Context(), databasetest.New(t))
	if err != nil {
		t.Fatal(err)
	}
	w := &world{t: t, pods: newMemoryRuntime(), objects: newMemoryProvisioner(), collector: &recordingCollector{}}
	pipe, server := rpc.NewPipe(), grpc.NewServer()
	collectorv1.RegisterCollectorServiceServer(server, w.collector)
	go func() { _ = server.Serve(pipe) }()
	t.Cleanup(server.Stop)
	conn, err := pipe.Dial()
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = conn.Close() })
	w.Options = launches.Options{
		Store: tables, Runtime: w.pods, Collector: collectorv1.NewCollectorServiceClient(conn),
		Provisions: provision.Service{Store: tables, Provisioner: w.objects, Timeout: never},
		Timing: launches.Timing{
			Takeover: never, Sweep: never, Compare: never, CheckShared: never, Linger: never,
			FirstRetry: soon, LastRetry: soon, LastCleanUpRetry: soon,
		},
	}
	return w
}

type replica struct {
	*launches.Manager
	t    *testing.T
	stop func()
}

// idle returns a replica that stores orders and does no more, like one that is killed just then.
func (w *world) idle() replica { return replica{Manager: launches.New(w.Options), t: w.t} }

func (w *world) start() replica {
	r := w.idle()
	ctx, cancel := context.WithCancel(w.t.Context())
	var running sync.WaitGroup
	watchers := w.pods.watcherCount()
	running.Go(func() {
		if err := r.Run(ctx); err != nil {
			w.t.Error(err)
		}
	})
	r.stop = func() {
		cancel()
		running.Wait()
	}
	w.t.Cleanup(r.stop)
	w.await("the watch", func() bool { return w.pods.watcherCount() > watchers })
	return r
}

func (r replica) accept(orders ...*podmanagerv1.Order) {
	r.t.Helper()
	if err := r.Accept(r.t.Context(), orders); err != nil {
		r.t.Fatal(err)
	}
}

func (w *world) await(what string, condition func() bool) {
	w.t.Helper()
	for deadline := time.Now().Add(30 * time.Second); !condition(); time.Sleep(time.Millisecond) {
		if time.Now().After(deadline) {
			w.t.Fatalf("gave up waiting for %s; the collector heard %q", what, w.collector.heard())
		}
	}
}

func (w *world) awaitCall(call string) {
	w.t.Helper()
	w.await(call, func() bool { return slices.Contains(w.collector.heard(), call) })
}

// awaitDone waits until the attempt has no work left.
func (w *world) awaitDone(attemptID string) store.Launch {
	w.t.Helper()
	var launch store.Launch
	w.await("the work of "+attemptID, func() bool {
		var err error
		launch, err = w.Store.Launch(w.t.Context(), attemptID)
		return err == nil && !launch.Pending
	})
	return launch
}

func (w *world) awaitPods(names ...string) {
	w.t.Helper()
	w.await(fmt.Sprint("pods ", names), func() bool { return slices.Equal(w.pods.names(), names) })
}

// awaitComparisons returns once a comparison has both begun and ended.
func (w *world) awaitComparisons() {
	w.t.Helper()
	before := w.pods.count("list")
	w.await("comparisons", func() bool { return w.pods.count("list") > before+2 })
}

func launch(attemptID string, patches ...string) *podmanagerv1.Order {
	return launchNamed(attemptID, attemptID, patches...)
}

func launchNamed(attemptID, name string, patches ...string) *podmanagerv1.Order {
	return &podmanagerv1.Order{RunUid: "run", Namespace: "ns", Kind: &podmanagerv1.Order_Launch{Launch: &podmanagerv1.Launch{
		AttemptId:      attemptID,
		Pod:            fmt.Appendf(nil, `{"metadata": {"name": %q}, "spec": {"containers": [{"name": "main", "command": ["true"]}]}}`, name),
		PodSpecPatches: patches,
		Tasks:          []*executorv1.Task{{Container: "main", Role: executorv1.Role_ROLE_MAIN}},
	}}}
}

func stop(attemptID string) *podmanagerv1.Order {
	return &podmanagerv1.Order{RunUid: "run", Namespace: "ns", Kind: &podmanagerv1.Order_Stop{
		Stop: &podmanagerv1.Stop{AttemptId: attemptID, Cause: landfallv1.Cause_CAUSE_DEADLINE},
	}}
}

func release(attemptID string, abandoned bool) *podmanagerv1.Order {
	return &podmanagerv1.Order{RunUid: "run", Namespace: "ns", Kind: &podmanagerv1.Order_Release{
		Release: &podmanagerv1.Release{AttemptId: attemptID, Abandoned: abandoned},
	}}
}

func deleteRun() *podmanagerv1.Order {
	return &podmanagerv1.Order{RunUid: "run", Namespace: "ns", Kind: &podmanagerv1.Order_DeleteRun{DeleteRun: &podmanagerv1.DeleteRun{}}}
}

// recordingCollector notes each call that it acknowledges as a line of text.
type recordingCollector struct {
	collectorv1.UnimplementedCollectorServiceServer

	mu      sync.Mutex
	calls   []string
	down    bool
	refused int
	ended   bool
	claimed bool
	// initializing has an attempt that holds a lock wait for its pod to go.
	initializing bool
	// elsewhere sends attempts to another pod.
	elsewhere bool
	// postponed is how many times an attempt is told to come again.
	postponed int
	check     *collectorv1.CheckPodResponse
	checks    int
}

func (c *recordingCollector) with(change func()) {
	c.mu.Lock()
	defer c.mu.Unlock()
	change()
}

func (c *recordingCollector) heard() (calls []string) {
	c.with(func() { calls = slices.Clone(c.calls) })
	return calls
}

func (c *recordingCollector) hasRefused() (refused bool) {
	c.with(func() { refused = c.refused > 0 })
	return refused
}

func (c *recordingCollector) note(format string, args ...any) (err error) {
	c.with(func() {
		if c.down {
			c.refused++
			err = status.Error(codes.Unavailable, "down")
		} else {
			c.calls = append(c.calls, fmt.Sprintf(format, args...))
		}
	})
	return err
}

func (c *recordingCollector) OpenAttempt(_ context.Context, r *collectorv1.OpenAttemptRequest) (*collectorv1.OpenAttemptResponse, error) {
	response := &collectorv1.OpenAttemptResponse{CollectorAddress: "collector:1", CollectorReplica: "192.0.2.1:1"}
	c.with(func() { response.Ended, response.Claimed, response.InOtherPod = c.ended, c.claimed, c.elsewhere })
	c.with(func() {
		if c.postponed > 0 {
			c.postponed, response.CreateIn = c.postponed-1, durationpb.New(soon)
		}
	})
	return response, c.note("open %s %s", r.GetAttemptId(), r.GetTasks()[0].GetCommand())
}

func (c *recordingCollector) ObservePod(_ context.Context, r *collectorv1.ObservePodRequest) (*collectorv1.ObservePodResponse, error) {
	if r.GetPod().GetCause() == landfallv1.Cause_CAUSE_UNSPECIFIED {
		return &collectorv1.ObservePodResponse{}, c.note("%s %s", r.GetAttemptId(), r.GetPod().GetStage())
	}
	return &collectorv1.ObservePodResponse{}, c.note("%s %s %s", r.GetAttemptId(), r.GetPod().GetStage(), r.GetPod().GetCause())
}

func (c *recordingCollector) CancelAttempt(_ context.Context, r *collectorv1.CancelAttemptRequest) (*collectorv1.CancelAttemptResponse, error) {
	if r.GetIfUnclaimed() {
		return &collectorv1.CancelAttemptResponse{}, c.note("cancel %s if unclaimed", r.GetAttemptId())
	}
	response := &collectorv1.CancelAttemptResponse{}
	c.with(func() { response.DeletePod = c.initializing && r.GetHoldsLock() })
	return response, c.note("cancel %s %s", r.GetAttemptId(), r.GetCause())
}

func (c *recordingCollector) ForgetRun(_ context.Context, r *collectorv1.ForgetRunRequest) (*collectorv1.ForgetRunResponse, error) {
	return &collectorv1.ForgetRunResponse{}, c.note("forget %s", r.GetRunUid())
}
