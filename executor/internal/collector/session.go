package collector

import (
	"context"
	"time"

	executorv1 "github.com/landfall-workflows/landfall/proto/landfall/executor/v1"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
)

const (
	claimTimeout = 20 * time.Second
	// awaitTimeout is well above the time for which the collector holds a call.
	awaitTimeout = time.Minute
	// uploadTimeout is for calls that may carry many megabytes.
	uploadTimeout = 2 * time.Minute
	minLease      = time.Second
)

// Session is a claimed task.
type Session struct {
	Task *executorv1.Task
	// SealKey decrypts the secrets in the pod's tools directory.
	SealKey []byte
	// SharesOutputs says that outputs are to be read only after AwaitOthers.
	SharesOutputs bool
	// HasDebugger says that a failure is to be offered to Debug.
	HasDebugger bool

	client      *Client
	credentials *executorv1.Session
	lease       time.Duration
}

// Claim returns once the task is this process's to run.
func (c *Client) Claim(ctx context.Context, request *executorv1.ClaimRequest) (*Session, error) {
	reply, err := call(ctx, c, policy{"claim", claimTimeout, maxPause}, service.Claim, request)
	if err != nil {
		return nil, err
	}
	return c.session(reply), nil
}

// ClaimNext is Claim for a shared pod. It returns no session if the pod gets no further attempt.
func (c *Client) ClaimNext(ctx context.Context, pod *executorv1.ClaimRequest) (*Session, error) {
	for {
		reply, err := call(ctx, c, policy{"claim", claimTimeout, maxPause}, service.ClaimNext, &executorv1.ClaimNextRequest{Pod: pod})
		switch {
		case err != nil || reply.GetLeave():
			return nil, err
		case reply.GetClaim() != nil:
			return c.session(reply.GetClaim()), nil
		}
	}
}

func (c *Client) session(reply *executorv1.ClaimResponse) *Session {
	return &Session{
		Task: reply.GetTask(), SealKey: reply.GetSealKey(), SharesOutputs: reply.GetSharesOutputs(), HasDebugger: reply.GetHasDebugger(),
		client: c, credentials: reply.GetSession(), lease: max(reply.GetLease().AsDuration(), minLease),
	}
}

// KeepAlive renews the lease until ctx ends or the attempt is lost, and returns which.
// It calls stop, once, if the collector asks for that.
func (s *Session) KeepAlive(ctx context.Context, stop func()) error {
	// Both durations leave time for a retry within the lease.
	heartbeat := policy{"heartbeat", s.lease / 2, min(s.lease/4, maxPause)}
	for stopping := false; ; {
		reply, err := call(ctx, s.client, heartbeat, service.Heartbeat, &executorv1.HeartbeatRequest{Session: s.credentials, Stopping: stopping})
		if err != nil {
			return err
		}
		if reply.GetStop() && !stopping {
			stopping = true
			stop()
		}
	}
}

// AwaitDependencies returns once the command may start, or else with the dependency that has failed.
func (s *Session) AwaitDependencies(ctx context.Context) (*executorv1.FailedDependency, error) {
	request := &executorv1.AwaitTurnRequest{Session: s.credentials}
	for {
		reply, err := call(ctx, s.client, policy{"wait for dependencies", awaitTimeout, maxPause}, service.AwaitTurn, request)
		if err != nil || reply.GetStart() || reply.GetFailed() != nil {
			return reply.GetFailed(), err
		}
	}
}

// AwaitOthers says how the command ended, and returns once those of the other main containers have too.
func (s *Session) AwaitOthers(ctx context.Context, report *executorv1.Report) error {
	request := &executorv1.AwaitOthersRequest{Session: s.credentials, Report: report}
	for {
		reply, err := call(ctx, s.client, policy{"wait for the other containers", awaitTimeout, maxPause}, service.AwaitOthers, request)
		if err != nil || reply.GetEnded() {
			return err
		}
	}
}

// SetProgress returns once the progress is stored.
func (s *Session) SetProgress(ctx context.Context, progress *landfallv1.Progress) error {
	request := &executorv1.SetProgressRequest{Session: s.credentials, Progress: progress}
	_, err := call(ctx, s.client, policy{"progress", awaitTimeout, maxPause}, service.SetProgress, request)
	return err
}

// SendPauses passes on each change in order, until ctx ends. Nil is the end of a pause.
func (s *Session) SendPauses(ctx context.Context, changes <-chan *executorv1.Pause) {
	for {
		select {
		case pause := <-changes:
			// If the attempt is lost, KeepAlive says so.
			_, _ = call(ctx, s.client, policy{"pause", awaitTimeout, maxPause}, service.SetPause, &executorv1.SetPauseRequest{Session: s.credentials, Pause: pause})
		case <-ctx.Done():
			return
		}
	}
}

// Debug makes an offer to the debugger. Unlike the other calls it is not retried, since a debugger never comes back.
func (s *Session) Debug(ctx context.Context, report *executorv1.Report, surroundings *executorv1.Surroundings) (executorv1.ExecutorService_DebugClient, error) {
	stream, err := executorv1.NewExecutorServiceClient(s.client.conn.Load()).Debug(ctx)
	if err != nil {
		return nil, err
	}
	offer := &executorv1.Offer{Session: s.credentials, Report: report, Surroundings: surroundings}
	return stream, stream.Send(&executorv1.DebugRequest{Kind: &executorv1.DebugRequest_Offer{Offer: offer}})
}

// AppendLogs returns once the chunks are stored.
func (s *Session) AppendLogs(ctx context.Context, chunks []*executorv1.LogChunk) error {
	request := &executorv1.AppendLogsRequest{Session: s.credentials, Chunks: chunks}
	_, err := call(ctx, s.client, policy{"logs", uploadTimeout, maxPause}, service.AppendLogs, request)
	return err
}

// Complete returns once the report is durable. reusable offers a shared pod for another attempt.
func (s *Session) Complete(ctx context.Context, report *executorv1.Report, chunks []*executorv1.LogChunk, reusable bool) error {
	request := &executorv1.CompleteRequest{Session: s.credentials, Report: report, Chunks: chunks, Stays: reusable}
	_, err := call(ctx, s.client, policy{"report", uploadTimeout, maxPause}, service.Complete, request)
	return err
}
