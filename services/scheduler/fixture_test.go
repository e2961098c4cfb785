package scheduler_test

import (
	"context"
	"fmt"
	"log/slog"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"golang.org/x/sync/errgroup"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/landfall-workflows/landfall/pkg/platform/database"
	"github.com/landfall-workflows/landfall/pkg/platform/database/databasetest"
	"github.com/landfall-workflows/landfall/pkg/platform/rpc"
	orchestratorv1 "github.com/landfall-workflows/landfall/proto/landfall/orchestrator/v1"
	podmanagerv1 "github.com/landfall-workflows/landfall/proto/landfall/podmanager/v1"
	schedulerv1 "github.com/landfall-workflows/landfall/proto/landfall/scheduler/v1"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
	"github.com/landfall-workflows/landfall/services/orchestrator"
	"github.com/landfall-workflows/landfall/services/scheduler"
)

const (
	namespace = "team"
	name      = "job"
)

// fixture is two schedulers and the real orchestrator. Only the pods are made up.
type fixture struct {
	landfallv1.CronServiceClient
	landfallv1.WorkflowServiceClient

	t        testing.TB
	db       *database.DB
	config   scheduler.Config
	replicas int
	conn     *grpc.ClientConn
	stop     func()

	orchestratorConfig orchestrator.Config

	// stepTime is how long a step takes, and stepsFail how it ends.
	stepTime  atomic.Int64
	stepsFail atomic.Bool
	// intercept, if set, stands between the schedulers and StartSlot.
	intercept atomic.Pointer[func(request *orchestratorv1.StartSlotRequest, call func() error) error]
}

func newFixture(t testing.TB, db *database.DB) *fixture {
	f := &fixture{t: t, db: db, replicas: 2}
	f.stepsTake(time.Second)
	return f
}

// onFakeClock runs a test from midnight UTC on 1 January 2000. Such a clock would wait for ever
// for a connection to PostgreSQL.
func onFakeClock(t *testing.T, test func(f *fixture)) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		f := newFixture(t, databasetest.Open(t, filepath.Join(t.TempDir(), "landfall.db")))
		f.start()
		test(f)
	})
}

func (f *fixture) start() {
	server, pipe := rpc.NewServer(slog.Default()), rpc.NewPipe()
	conn, err := pipe.Dial()
	f.check(err)
	f.conn, f.CronServiceClient, f.WorkflowServiceClient = conn, landfallv1.NewCronServiceClient(conn), landfallv1.NewWorkflowServiceClient(conn)
	ctx, cancel := context.WithCancel(f.t.Context())
	var running errgroup.Group
	pods := &pods{fixture: f, orchestrator: orchestratorv1.NewOrchestratorServiceClient(conn), ended: ctx.Done()}
	runs, err := orchestrator.New(ctx, orchestrator.Options{DB: f.db, PodManager: pods, Scheduler: schedulerv1.NewSchedulerServiceClient(conn), Config: f.orchestratorConfig})
	f.check(err)
	runs.Register(server)
	running.Go(func() error { return runs.Run(ctx) })
	for replica := range f.replicas {
		service, err := scheduler.New(ctx, scheduler.Options{DB: f.db, Orchestrator: wire{conn, f}, Config: f.config})
		f.check(err)
		if replica == 0 {
			service.Register(server)
		}
		running.Go(func() error { return service.Run(ctx) })
	}
	running.Go(func() error { return server.Run(ctx, pipe) })
	f.stop = sync.OnceFunc(func() {
		cancel()
		f.check(conn.Close())
		f.check(running.Wait())
	})
	f.t.Cleanup(f.stop)
}

type wire struct {
	*grpc.ClientConn

	fixture *fixture
}

func (w wire) Invoke(ctx context.Context, method string, request, response any, options ...grpc.CallOption) error {
	call := func() error { return w.ClientConn.Invoke(ctx, method, request, response, options...) }
	slot, isSlot := request.(*orchestratorv1.StartSlotRequest)
	if intercept := w.fixture.intercept.Load(); intercept != nil && isSlot {
		return (*intercept)(slot, call)
	}
	return call()
}

var errLost = status.Error(codes.Unavailable, "it was lost")

func (f *fixture) loseReplies() {
	f.intercept.Store(new(func(_ *orchestratorv1.StartSlotRequest, call func() error) error {
		_ = call() // The caller must not learn how it went.
		return errLost
	}))
}

type pods struct {
	podmanagerv1.PodManagerServiceClient

	fixture      *fixture
	orchestrator orchestratorv1.OrchestratorServiceClient
	ended        <-chan struct{}
}

func (*pods) ListNamespaceLimits(context.Context, *podmanagerv1.ListNamespaceLimitsRequest, ...grpc.CallOption) (*podmanagerv1.ListNamespaceLimitsResponse, error) {
	return &podmanagerv1.ListNamespaceLimitsResponse{Unreadable: true}, nil
}

func (p *pods) Accept(_ context.Context, request *podmanagerv1.AcceptRequest, _ ...grpc.CallOption) (*podmanagerv1.AcceptResponse, error) {
	for _, order := range request.Orders {
		cause, takes := landfallv1.Cause_CAUSE_UNSPECIFIED, time.Duration(p.fixture.stepTime.Load())
		if p.fixture.stepsFail.Load() {
			cause = landfallv1.Cause_CAUSE_EXIT_CODE
		}
		if launch := order.GetLaunch(); launch != nil {
			go p.end(order.RunUid, launch.AttemptId, cause, takes)
		} else if stop := order.GetStop(); stop != nil {
			go p.end(order.RunUid, stop.AttemptId, landfallv1.Cause_CAUSE_CANCELLED, 0)
		}
	}
	return &podmanagerv1.AcceptResponse{}, nil
}

func (p *pods) end(run, attempt string, cause landfallv1.Cause, after time.Duration) {
	select {
	case <-p.ended:
	case <-time.After(after):
		// It fails only when the services stop.
		_, _ = p.orchestrator.UpdateAttempts(context.Background(), &orchestratorv1.UpdateAttemptsRequest{Snapshots: []*orchestratorv1.AttemptSnapshot{{
			AttemptId: attempt, RunUid: run, Version: 1, ClaimedAt: timestamppb.Now(),
			State: &orchestratorv1.AttemptSnapshot_Ending{Ending: &orchestratorv1.Ending{Cause: cause, Message: cause.String()}},
		}}})
	}
}

func (f *fixture) stepsTake(d time.Duration) { f.stepTime.Store(int64(d)) }

func (f *fixture) check(err error) {
	f.t.Helper()
	if err != nil {
		f.t.Fatal(err)
	}
}

func (f *fixture) wantError(err error, code codes.Code, text string) {
	f.t.Helper()
	if status.Code(err) != code || !strings.Contains(err.Error(), text) {
		f.t.Fatalf("got %v, want %v with %q", err, code, text)
	}
}

// manifest takes fields of the metadata and of the spec, in YAML's flow style.
func manifest(metadata, fields string) string {
	return fmt.Sprintf(`{apiVersion: argoproj.io/v1alpha1, kind: CronWorkflow, metadata: {%s}, spec: {%s,
  workflowSpec: {entrypoint: main, templates: [{name: main, container: {image: sh, command: [sh, "{{workflow.scheduledTime}}"]}}]}}}`, metadata, fields)
}

const everyMinute = `schedules: ["* * * * *"], timezone: UTC`

func (f *fixture) create(fields string) { f.createWith("name: "+name, fields) }

func (f *fixture) createWith(metadata, fields string) {
	f.t.Helper()
	_, err := f.CreateCron(f.t.Context(), &landfallv1.CreateCronRequest{Namespace: namespace, Manifest: manifest(metadata, fields)})
	f.check(err)
}

func (f *fixture) update(fields string) {
	f.t.Helper()
	_, err := f.UpdateCron(f.t.Context(), &landfallv1.UpdateCronRequest{Namespace: namespace, Name: name, Manifest: manifest("name: "+name, fields)})
	f.check(err)
}

func (f *fixture) cron() *landfallv1.Cron {
	f.t.Helper()
	response, err := f.GetCron(f.t.Context(), &landfallv1.GetCronRequest{Namespace: namespace, Name: name})
	f.check(err)
	return response.Cron
}

// at is a time on the fake clock.
func at(sinceStart string) time.Time {
	d, err := time.ParseDuration(sinceStart)
	if err != nil {
		panic(err)
	}
	return time.Date(2000, 1, 1, 0, 0, 0, 0, time.UTC).Add(d)
}

// until moves the fake clock, and lets the services come to rest.
func until(sinceStart string) {
	time.Sleep(time.Until(at(sinceStart)))
	synctest.Wait()
}

func (f *fixture) downUntil(sinceStart string) {
	f.stop()
	until(sinceStart)
	f.start()
	synctest.Wait()
}

// slots gives the ledger, oldest first.
func (f *fixture) slots() []*landfallv1.Slot {
	f.t.Helper()
	response, err := f.ListSlots(f.t.Context(), &landfallv1.ListSlotsRequest{Namespace: namespace, Name: name, PageSize: 1000})
	f.check(err)
	slices.Reverse(response.Slots)
	return response.Slots
}

// wantLedger compares the start of a line for each slot, such as "1m0s started Succeeded".
func (f *fixture) wantLedger(want ...string) {
	f.t.Helper()
	var got []string
	for _, slot := range f.slots() {
		line := fmt.Sprint(slot.Instant.AsTime().Sub(at("0s")), " ", strings.ToLower(strings.TrimPrefix(slot.Fate.String(), "FATE_")), " ", slot.Reason)
		if slot.Fate == landfallv1.Fate_FATE_STARTED {
			line += strings.NewReplacer("PHASE_UNSPECIFIED", "-", "PHASE_", "").Replace(slot.RunPhase.String()) + " " + slot.ReplacedBy
		}
		got = append(got, line)
	}
	if !slices.EqualFunc(got, want, strings.HasPrefix) {
		f.t.Fatalf("at %v the ledger is\n%s\nwant\n%s", time.Since(at("0s")), strings.Join(got, "\n"), strings.Join(want, "\n"))
	}
}

// runs gives the workflows, oldest first.
func (f *fixture) runs() []*landfallv1.Workflow {
	f.t.Helper()
	response, err := f.ListWorkflows(f.t.Context(), &landfallv1.ListWorkflowsRequest{Namespace: namespace, PageSize: 1000})
	f.check(err)
	slices.Reverse(response.Workflows)
	return response.Workflows
}

func runOf(slot string) string { return fmt.Sprint(name, "-", at(slot).Unix()) }

func (f *fixture) wantRuns(slots ...string) {
	f.t.Helper()
	var got, want []string
	for _, run := range f.runs() {
		got = append(got, run.Name)
	}
	for _, slot := range slots {
		want = append(want, runOf(slot))
	}
	if !slices.Equal(got, want) {
		f.t.Fatalf("the runs are %v, want %v", got, want)
	}
}

func (f *fixture) backfill(start, end string, parallel bool) (*landfallv1.BackfillCronResponse, error) {
	return f.BackfillCron(f.t.Context(), &landfallv1.BackfillCronRequest{
		Namespace: namespace, Name: name, Start: timestamppb.New(at(start)), End: timestamppb.New(at(end)), Parallel: parallel, Parameter: "day",
	})
}
