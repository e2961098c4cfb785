package orchestrator_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"sync"
	"sync/atomic"
	"testing"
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
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
	"github.com/landfall-workflows/landfall/services/orchestrator"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/inbox"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/lockmanager"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/runner"
)

const namespace = "team"

// podManager accepts orders, and hands each launch to the test once.
type podManager struct {
	podmanagerv1.PodManagerServiceClient

	launches chan *podmanagerv1.Order
	deleted  chan string
	stopped  chan string
	seen     sync.Map
	// awaited holds, by UID, the attempts whose endings a deleted run waits for.
	awaited sync.Map
	// configMaps holds values by "NAME/KEY".
	configMaps sync.Map
	// limits are the namespaces' labels. A nil map stands for an outage.
	limits atomic.Pointer[map[string]int32]
	// forbidden says that the API server refuses to show those.
	forbidden atomic.Bool
}

func (p *podManager) Ask(_ context.Context, request *podmanagerv1.AskRequest, _ ...grpc.CallOption) (*podmanagerv1.AskResponse, error) {
	answer := &podmanagerv1.Answer{Kind: &podmanagerv1.Answer_Value{}}
	if key := request.Question.GetConfigMapKey(); key != nil {
		answer.Kind = &podmanagerv1.Answer_Absent{Absent: "there is no ConfigMap " + key.Name}
		if value, found := p.configMaps.Load(key.Name + "/" + key.Key); found {
			answer.Kind = &podmanagerv1.Answer_Value{Value: fmt.Sprint(value)}
		}
	}
	return &podmanagerv1.AskResponse{Answer: answer}, nil
}

func (p *podManager) Accept(_ context.Context, request *podmanagerv1.AcceptRequest, _ ...grpc.CallOption) (*podmanagerv1.AcceptResponse, error) {
	for _, order := range request.Orders {
		if launch := order.GetLaunch(); launch != nil {
			if _, repeat := p.seen.LoadOrStore(launch.AttemptId, true); !repeat {
				p.launches <- order
			}
		} else if stop := order.GetStop(); stop != nil {
			p.stopped <- stop.AttemptId
		} else if order.GetDeleteRun() != nil {
			p.awaited.Store(order.RunUid, order.GetDeleteRun().AwaitedAttemptIds)
			p.deleted <- order.RunUid
		}
	}
	return &podmanagerv1.AcceptResponse{}, nil
}

// replica is one orchestrator, reached over gRPC.
type replica struct {
	landfallv1.WorkflowServiceClient
	orchestratorv1.OrchestratorServiceClient

	conn *grpc.ClientConn
	db   *database.DB
	stop func()
}

type fixture struct {
	*replica

	t         testing.TB
	url       string
	config    orchestrator.Config
	pods      *podManager
	scheduler scheduler
}

func newFixture(t testing.TB) *fixture {
	t.Helper()
	f := &fixture{
		t: t, url: databasetest.URL(t), scheduler: scheduler{make(chan *orchestratorv1.RunEnding, 100)},
		pods: &podManager{launches: make(chan *podmanagerv1.Order, 10_000), deleted: make(chan string, 100), stopped: make(chan string, 100)},
	}
	f.replica = f.start()
	return f
}

func (f *fixture) start() *replica {
	db := databasetest.Open(f.t, f.url)
	service, err := orchestrator.New(f.t.Context(), orchestrator.Options{DB: db, PodManager: f.pods, Scheduler: f.scheduler, Config: f.config})
	f.check(err)
	server, pipe := rpc.NewServer(slog.Default()), rpc.NewPipe()
	service.Register(server)
	ctx, cancel := context.WithCancel(f.t.Context())
	var running errgroup.Group
	running.Go(func() error { return service.Run(ctx) })
	running.Go(func() error { return server.Run(ctx, pipe) })
	conn, err := pipe.Dial()
	f.check(err)
	stop := sync.OnceFunc(func() {
		f.check(conn.Close())
		cancel()
		f.check(running.Wait())
	})
	f.t.Cleanup(stop)
	return &replica{landfallv1.NewWorkflowServiceClient(conn), orchestratorv1.NewOrchestratorServiceClient(conn), conn, db, stop}
}

// otherRunner stands for another replica, whose background work the test calls for itself.
func (f *fixture) otherRunner() *runner.Runner {
	locks := &lockmanager.Manager{DB: f.db, PodManager: f.pods, Inbox: inbox.New()}
	return runner.New(runner.Options{DB: f.db, PodManager: f.pods, Inbox: locks.Inbox, Locks: locks})
}

func (f *fixture) restart() {
	f.stop()
	f.replica = f.start()
}

func (f *fixture) check(err error) {
	f.t.Helper()
	if err != nil {
		f.t.Fatal(err)
	}
}

func (f *fixture) wantCode(err error, want codes.Code) {
	f.t.Helper()
	if status.Code(err) != want {
		f.t.Fatalf("got %v, want the code %v", err, want)
	}
}

// manifest completes a workflow whose spec is given in YAML's flow style, and adds the template "pod".
func manifest(name, fields, templates string) string {
	return fmt.Sprintf(`{apiVersion: argoproj.io/v1alpha1, kind: Workflow, metadata: {%s}, spec: {entrypoint: main, %s
  templates: [%s, {name: pod, container: {image: sh, command: [sh]}}]}}`, name, fields, templates)
}

func loop(name string, width int) string {
	return manifest(name, "", fmt.Sprintf(`{name: main, steps: [[{name: each, template: pod, withSequence: {count: %d}}]]}`, width))
}

func (f *fixture) submit(document string) *landfallv1.Workflow {
	f.t.Helper()
	response, err := f.SubmitWorkflow(f.t.Context(), &landfallv1.SubmitWorkflowRequest{Namespace: namespace, Manifest: document})
	f.check(err)
	return response.Workflow
}

func receive[T any](t testing.TB, from <-chan T) T {
	t.Helper()
	select {
	case value := <-from:
		return value
	case <-time.After(time.Minute):
		t.Fatal("nothing came")
		panic("unreachable")
	}
}

func (f *fixture) launch() *podmanagerv1.Order {
	f.t.Helper()
	return receive(f.t, f.pods.launches)
}

func ending(order *podmanagerv1.Order, cause landfallv1.Cause) *orchestratorv1.AttemptSnapshot {
	return &orchestratorv1.AttemptSnapshot{
		AttemptId: order.GetLaunch().AttemptId, RunUid: order.RunUid, Version: 1, ClaimedAt: timestamppb.Now(),
		State: &orchestratorv1.AttemptSnapshot_Ending{Ending: &orchestratorv1.Ending{Cause: cause, Message: cause.String()}},
	}
}

func (f *fixture) report(snapshots ...*orchestratorv1.AttemptSnapshot) {
	f.t.Helper()
	_, err := f.UpdateAttempts(f.t.Context(), &orchestratorv1.UpdateAttemptsRequest{Snapshots: snapshots})
	f.check(err)
}

func (f *fixture) succeed(order *podmanagerv1.Order) {
	f.t.Helper()
	f.report(ending(order, landfallv1.Cause_CAUSE_UNSPECIFIED))
}

// await follows a workflow to its end.
func (f *fixture) await(name string) (workflow *landfallv1.Workflow, nodes map[string]*landfallv1.Node) {
	f.t.Helper()
	ctx, cancel := context.WithTimeout(f.t.Context(), time.Minute)
	defer cancel()
	stream, err := f.WatchWorkflow(ctx, &landfallv1.WatchWorkflowRequest{Namespace: namespace, Name: name})
	f.check(err)
	nodes = map[string]*landfallv1.Node{}
	for update, err := stream.Recv(); !errors.Is(err, io.EOF); update, err = stream.Recv() {
		f.check(err)
		workflow = update.Workflow
		for _, node := range update.Nodes {
			nodes[node.Name] = node
		}
	}
	return workflow, nodes
}

func (f *fixture) wantEnd(name string, want landfallv1.Phase) *landfallv1.Workflow {
	f.t.Helper()
	workflow, _ := f.await(name)
	if workflow.Phase != want {
		f.t.Fatalf("%s ended %v (%s), want %v", name, workflow.Phase, workflow.Message, want)
	}
	return workflow
}
