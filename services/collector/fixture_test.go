package collector

import (
	"context"
	"net"
	"sync"
	"testing"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/types/known/durationpb"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/landfall-workflows/landfall/pkg/platform/database"
	"github.com/landfall-workflows/landfall/pkg/platform/database/databasetest"
	collectorv1 "github.com/landfall-workflows/landfall/proto/landfall/collector/v1"
	executorv1 "github.com/landfall-workflows/landfall/proto/landfall/executor/v1"
	orchestratorv1 "github.com/landfall-workflows/landfall/proto/landfall/orchestrator/v1"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
)

// testTimeout only turns a hang into a failure.
const testTimeout = 30 * time.Second

// orchestrator keeps the newest snapshot of each attempt.
type orchestrator struct {
	orchestratorv1.UnimplementedOrchestratorServiceServer

	mu     sync.Mutex
	down   bool
	newest map[string]*orchestratorv1.AttemptSnapshot
}

func (o *orchestrator) UpdateAttempts(_ context.Context, req *orchestratorv1.UpdateAttemptsRequest) (*orchestratorv1.UpdateAttemptsResponse, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.down {
		return nil, status.Error(codes.Unavailable, "down")
	}
	for _, snapshot := range req.Snapshots {
		if snapshot.Version > o.newest[snapshot.AttemptId].GetVersion() {
			o.newest[snapshot.AttemptId] = snapshot
		}
	}
	return &orchestratorv1.UpdateAttemptsResponse{}, nil
}

func (o *orchestrator) setDown(down bool) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.down = down
}

// fixture is a collector with its clients. On PostgreSQL the two clients reach different replicas.
type fixture struct {
	t            testing.TB
	url          string
	config       Config
	db           *database.DB
	orchestrator *orchestrator
	retention    *fakeRetention
	service      *Service
	peers        collectorv1.CollectorServiceClient
	executors    executorv1.ExecutorServiceClient
	transfers    executorv1.TransferServiceClient
	downloads    landfallv1.ArtifactServiceClient
	dataDir      string
	stops        []func()
}

func newFixture(t testing.TB, config Config) *fixture {
	t.Helper()
	f := &fixture{t: t, url: databasetest.URL(t), config: config, dataDir: t.TempDir(), retention: &fakeRetention{}}
	f.orchestrator = &orchestrator{newest: map[string]*orchestratorv1.AttemptSnapshot{}}
	f.start()
	return f
}

func (f *fixture) start() {
	conn := f.startReplica()
	f.peers = collectorv1.NewCollectorServiceClient(conn)
	f.downloads = landfallv1.NewArtifactServiceClient(conn)
	if f.db.Shared() {
		conn = f.startReplica()
	}
	f.executors = executorv1.NewExecutorServiceClient(conn)
	f.transfers = executorv1.NewTransferServiceClient(conn)
}

func (f *fixture) stop() {
	for _, stop := range f.stops {
		stop()
	}
}

func (f *fixture) startReplica() *grpc.ClientConn {
	f.db = databasetest.Open(f.t, f.url)
	upstream := f.serve(func(s *grpc.Server) {
		orchestratorv1.RegisterOrchestratorServiceServer(s, f.orchestrator)
		orchestratorv1.RegisterRetentionServiceServer(s, f.retention)
	})
	service, err := New(f.t.Context(), Options{
		DB: f.db, Orchestrator: orchestratorv1.NewOrchestratorServiceClient(upstream), Address: "collector:1", Config: f.config,
		DataDir: f.dataDir, Retention: orchestratorv1.NewRetentionServiceClient(upstream),
	})
	f.check(err)
	f.service = service
	ctx, cancel := context.WithCancel(f.t.Context())
	var running sync.WaitGroup
	running.Go(func() { _ = service.Run(ctx) })
	stop := func() { cancel(); running.Wait() }
	f.stops = append(f.stops, stop)
	f.t.Cleanup(stop)
	return f.serve(func(s *grpc.Server) { service.Register(s); service.RegisterForExecutors(s) })
}

func (f *fixture) serve(register func(*grpc.Server)) *grpc.ClientConn {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	f.check(err)
	server := grpc.NewServer(grpc.WaitForHandlers(true))
	register(server)
	go func() { _ = server.Serve(listener) }()
	conn, err := grpc.NewClient(listener.Addr().String(), grpc.WithTransportCredentials(insecure.NewCredentials()))
	f.check(err)
	f.t.Cleanup(func() { _ = conn.Close(); server.Stop() })
	return conn
}

func (f *fixture) ctx() context.Context {
	ctx, cancel := context.WithTimeout(f.t.Context(), testTimeout)
	f.t.Cleanup(cancel)
	return ctx
}

func (f *fixture) check(err error) {
	f.t.Helper()
	f.wantCode(err, codes.OK)
}

func (f *fixture) wantCode(err error, want codes.Code) {
	f.t.Helper()
	if status.Code(err) != want {
		f.t.Fatalf("error = %v, want %v", err, want)
	}
}

func (f *fixture) eventually(what string, holds func() bool) {
	f.t.Helper()
	for deadline := time.Now().Add(testTimeout); !holds(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			f.t.Fatalf("never happened: %s", what)
		}
	}
}

func openRequest(id string) *collectorv1.OpenAttemptRequest {
	return &collectorv1.OpenAttemptRequest{
		AttemptId: id, RunUid: "run", Token: "token-" + id, PodName: "pod-" + id, PodLabels: map[string]string{"step": id},
		Tasks: []*executorv1.Task{
			{Container: "main", Role: executorv1.Role_ROLE_MAIN, Command: []string{"work"}, GracePeriod: durationpb.New(0)},
			{Container: "side", Role: executorv1.Role_ROLE_SIDECAR, GracePeriod: durationpb.New(0)},
		},
	}
}

func (f *fixture) open(id string) *collectorv1.OpenAttemptResponse {
	f.t.Helper()
	response, err := f.peers.OpenAttempt(f.ctx(), openRequest(id))
	f.check(err)
	return response
}

func (f *fixture) tryClaim(id, container, nonce string) (*executorv1.ClaimResponse, error) {
	return f.executors.Claim(f.ctx(), &executorv1.ClaimRequest{AttemptId: id, Container: container, Token: "token-" + id, Nonce: []byte(nonce)})
}

// claim opens the attempt too, if it is new.
func (f *fixture) claim(id, container string) *executorv1.Session {
	f.t.Helper()
	f.open(id)
	response, err := f.tryClaim(id, container, "nonce")
	f.check(err)
	return response.Session
}

func (f *fixture) complete(session *executorv1.Session, result string, chunks ...*executorv1.LogChunk) error {
	_, err := f.executors.Complete(f.ctx(), &executorv1.CompleteRequest{
		Session: session, Chunks: chunks, Report: &executorv1.Report{Outputs: &landfallv1.Values{Result: &result}},
	})
	return err
}

func (f *fixture) cancel(id string) {
	f.t.Helper()
	_, err := f.peers.CancelAttempt(f.ctx(), &collectorv1.CancelAttemptRequest{
		AttemptId: id, RunUid: "run", Cause: landfallv1.Cause_CAUSE_DEADLINE, Message: "too slow",
	})
	f.check(err)
}

func (f *fixture) observe(id string, stage collectorv1.PodStage, cause landfallv1.Cause) {
	f.t.Helper()
	_, err := f.peers.ObservePod(f.ctx(), &collectorv1.ObservePodRequest{AttemptId: id, Pod: &collectorv1.PodState{Stage: stage, Cause: cause}})
	f.check(err)
}

func (f *fixture) snapshot(id string) *orchestratorv1.AttemptSnapshot {
	f.orchestrator.mu.Lock()
	defer f.orchestrator.mu.Unlock()
	return f.orchestrator.newest[id]
}

func (f *fixture) wantEnding(id string, cause landfallv1.Cause) *orchestratorv1.Ending {
	f.t.Helper()
	f.eventually("the ending of "+id, func() bool { return f.snapshot(id).GetEnding() != nil })
	ending := f.snapshot(id).GetEnding()
	if ending.Cause != cause {
		f.t.Fatalf("ending = %v, want %v", ending, cause)
	}
	return ending
}

func (f *fixture) number(query string) (n int64) {
	f.t.Helper()
	f.check(f.db.Read(f.t.Context()).Get(query).Scan(&n))
	return n
}

func (f *fixture) rows(table string) int64 {
	return f.number(`SELECT COUNT(*) FROM collector_` + table)
}

func duration(d time.Duration) metav1.Duration { return metav1.Duration{Duration: d} }
