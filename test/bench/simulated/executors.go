package simulated

import (
	"context"
	"crypto/rand"
	"encoding/base64"
	"net"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials"
	corev1 "k8s.io/api/core/v1"

	"github.com/landfall-workflows/landfall/executor/startup"
	"github.com/landfall-workflows/landfall/pkg/platform/trust"
	executorv1 "github.com/landfall-workflows/landfall/proto/landfall/executor/v1"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
)

// Behavior is what every executor does once it has claimed its attempt.
type Behavior int

const (
	// Succeed reports a success at once. These executors share a connection to each collector.
	Succeed Behavior = iota
	// Linger sends heartbeats, on a connection of its own, until the test ends.
	Linger
)

type executors struct {
	t        testing.TB
	behavior Behavior
	running  sync.WaitGroup
	claims   atomic.Int64

	mu         sync.Mutex
	shared     map[string]*grpc.ClientConn
	reportedAt time.Time
	handOvers  []time.Duration
}

func newExecutors(t testing.TB, behavior Behavior) *executors {
	e := &executors{t: t, behavior: behavior, shared: map[string]*grpc.ClientConn{}}
	t.Cleanup(func() {
		e.running.Wait()
		for _, conn := range e.shared {
			_ = conn.Close()
		}
	})
	return e
}

// Claims counts the attempts that have been claimed.
func (c *Cluster) Claims() int { return int(c.executors.claims.Load()) }

// HandOvers are the times from the sending of a report to the arrival of the next request for a pod.
// They mean something only if steps ran one at a time.
func (c *Cluster) HandOvers() []time.Duration {
	c.executors.mu.Lock()
	defer c.executors.mu.Unlock()
	return c.executors.handOvers
}

func (e *executors) noteCreation() {
	e.mu.Lock()
	defer e.mu.Unlock()
	if !e.reportedAt.IsZero() {
		e.handOvers, e.reportedAt = append(e.handOvers, time.Since(e.reportedAt)), time.Time{}
	}
}

func (e *executors) noteReport() {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.reportedAt = time.Now()
}

func (e *executors) start(pod *corev1.Pod, exited func()) {
	env := map[string]string{}
	for _, variable := range pod.Spec.Containers[0].Env {
		env[variable.Name] = variable.Value
	}
	e.running.Go(func() {
		if err := e.run(e.t.Context(), env); err == nil {
			exited()
		} else if e.t.Context().Err() == nil {
			e.t.Errorf("the executor of %s: %v", pod.Name, err)
		}
	})
}

func (e *executors) run(ctx context.Context, env map[string]string) error {
	connect := e.share
	if e.behavior == Linger {
		connect = dial
	}
	conn, err := connect(env)
	if err != nil {
		return err
	}
	collector := executorv1.NewExecutorServiceClient(conn)
	claim, err := collector.Claim(ctx, &executorv1.ClaimRequest{
		AttemptId: env[startup.EnvAttempt], Container: env[startup.EnvContainer], Token: env[startup.EnvToken], Nonce: []byte(rand.Text()),
	})
	if err != nil {
		return err
	}
	e.claims.Add(1)
	if e.behavior == Linger {
		defer conn.Close()
		for err == nil {
			_, err = collector.Heartbeat(ctx, &executorv1.HeartbeatRequest{Session: claim.GetSession()})
		}
		return err
	}
	e.noteReport()
	report := &executorv1.Report{Outputs: &landfallv1.Values{ExitCode: new(int64(0))}}
	_, err = collector.Complete(ctx, &executorv1.CompleteRequest{Session: claim.GetSession(), Report: report})
	return err
}

func (e *executors) share(env map[string]string) (conn *grpc.ClientConn, err error) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if conn = e.shared[env[startup.EnvCollector]]; conn != nil {
		return conn, nil
	}
	if conn, err = dial(env); err == nil {
		e.shared[env[startup.EnvCollector]] = conn
	}
	return conn, err
}

// dial takes only the port from the collector's address, since it is on this machine.
func dial(env map[string]string) (*grpc.ClientConn, error) {
	_, port, err := net.SplitHostPort(env[startup.EnvCollector])
	if err != nil {
		return nil, err
	}
	ca, err := base64.StdEncoding.DecodeString(env[startup.EnvCollectorCA])
	if err != nil {
		return nil, err
	}
	config, err := trust.Client(ca)
	if err != nil {
		return nil, err
	}
	return grpc.NewClient("passthrough:///127.0.0.1:"+port, grpc.WithNoProxy(),
		grpc.WithTransportCredentials(credentials.NewTLS(config)), grpc.WithDefaultCallOptions(grpc.WaitForReady(true)))
}
