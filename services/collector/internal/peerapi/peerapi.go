// Package peerapi serves CollectorService, by which the other services open, observe and cancel
// attempts, and read their logs.
package peerapi

import (
	"context"
	"crypto/hmac"
	"crypto/rand"
	"errors"
	"time"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/types/known/durationpb"

	"github.com/landfall-workflows/landfall/pkg/platform/trust"
	collectorv1 "github.com/landfall-workflows/landfall/proto/landfall/collector/v1"
	executorv1 "github.com/landfall-workflows/landfall/proto/landfall/executor/v1"
	"github.com/landfall-workflows/landfall/services/collector/internal/attempt"
	"github.com/landfall-workflows/landfall/services/collector/internal/lifecycle"
	"github.com/landfall-workflows/landfall/services/collector/internal/logs"
	"github.com/landfall-workflows/landfall/services/collector/internal/podreuse"
	"github.com/landfall-workflows/landfall/services/collector/internal/rpcerror"
	"github.com/landfall-workflows/landfall/services/collector/internal/store"
)

// maxLogWait also bounds the delay that a lost notification can cause.
const maxLogWait = 30 * time.Second

// Server implements [collectorv1.CollectorServiceServer].
type Server struct {
	collectorv1.UnimplementedCollectorServiceServer

	Store  *store.Store
	Writer *lifecycle.Writer
	Pods   *podreuse.Pods
	// Address, Replica and Identity tell executors how to reach the collector. Identity is nil without TLS.
	Address, Replica string
	Identity         *trust.Identity
	// Stopped ends the calls that wait for logs.
	Stopped <-chan struct{}
}

func (s *Server) OpenAttempt(ctx context.Context, req *collectorv1.OpenAttemptRequest) (*collectorv1.OpenAttemptResponse, error) {
	if err := validateOpen(req); err != nil {
		return nil, err
	}
	lifecycle.TraceTasks(req)
	response := &collectorv1.OpenAttemptResponse{CollectorAddress: s.Address, CollectorReplica: s.Replica}
	if s.Identity != nil {
		response.CollectorCa = s.Identity.Authorities()
	}
	return response, rpcerror.From(s.Writer.Write(ctx, func(tx lifecycle.Tx) error { return s.open(tx, req, response) }))
}

// open also tells the pod-manager whether the attempt needs a pod of its own, and when.
func (s *Server) open(tx lifecycle.Tx, req *collectorv1.OpenAttemptRequest, response *collectorv1.OpenAttemptResponse) error {
	if _, err := s.Store.LockRun(tx.Tx, req.GetRunUid(), tx.Now); err != nil {
		response.Ended = true
		return store.IgnoreUnknown(err)
	}
	state, err := s.Store.LockAttempt(tx.Tx, req.GetAttemptId())
	response.Ended, response.Claimed, response.CreateIn = state.Ended(), state.GetClaimedAt() != nil, nil
	switch {
	case errors.Is(err, store.ErrUnknown):
		state, err = s.openNew(tx, req)
	case err != nil || state.Ended():
		return err
	case !hmac.Equal(state.TokenHash, attempt.Hash([]byte(req.GetToken()))):
		return status.Errorf(codes.AlreadyExists, "attempt %s is open with another token", state.Id)
	case state.ClaimedAt == nil && state.SharedPodId == "":
		state, err = s.reopen(tx, state, req)
	}
	if response.InOtherPod = state.InOtherPod(); err != nil || state.SharedPodId != state.Id {
		return err
	}
	pod, err := s.Store.Pod(tx.Reader, state.Id)
	if left := pod.CreateIn(tx.Now); left > 0 {
		response.CreateIn = durationpb.New(left)
	}
	return err
}

func (s *Server) openNew(tx lifecycle.Tx, req *collectorv1.OpenAttemptRequest) (attempt.State, error) {
	state := attempt.Open(req, s.Store.Limits, tx.Now)
	state.SealKey = []byte(rand.Text())
	state, err := s.Pods.Assign(tx, state, req)
	if err != nil {
		return state, err
	}
	return state, tx.Insert(state, req)
}

// reopen stores the commands that were unknown, and with them the pool.
func (s *Server) reopen(tx lifecycle.Tx, before attempt.State, req *collectorv1.OpenAttemptRequest) (attempt.State, error) {
	if err := s.Store.CompleteTasks(tx.Tx, before.Id, req.GetTasks()); err != nil || req.GetPool() == "" {
		return before, err
	}
	after, err := s.Pods.Assign(tx, before, req)
	if err != nil {
		return before, err
	}
	return after, tx.Update(before, after)
}

func validateOpen(req *collectorv1.OpenAttemptRequest) error {
	if req.GetAttemptId() == "" || req.GetRunUid() == "" || req.GetToken() == "" {
		return rpcerror.Invalid("attempt_id, run_uid and token are required")
	}
	seen, hasMain := map[string]bool{}, false
	for _, task := range req.GetTasks() {
		if task.GetContainer() == "" || seen[task.GetContainer()] {
			return rpcerror.Invalid("each task needs a container of its own, and %q is not one", task.GetContainer())
		}
		seen[task.GetContainer()] = true
		hasMain = hasMain || task.GetRole() != executorv1.Role_ROLE_SIDECAR
	}
	if req.GetPool() != "" && len(seen) > 1 {
		return rpcerror.Invalid("attempt %s has several containers, and so cannot share a pod", req.GetAttemptId())
	}
	if !hasMain {
		return rpcerror.Invalid("attempt %s has no main container", req.GetAttemptId())
	}
	return nil
}

func (s *Server) ObservePod(ctx context.Context, req *collectorv1.ObservePodRequest) (*collectorv1.ObservePodResponse, error) {
	err := s.Writer.Write(ctx, func(tx lifecycle.Tx) error {
		if err := tx.AppendUnsentLogs(req); err != nil {
			return err
		}
		if req.GetShared() {
			if err := s.Pods.Observe(tx, req.GetAttemptId(), req.GetPod()); !errors.Is(err, store.ErrUnknown) {
				return err
			}
		}
		_, err := tx.Apply(req.GetAttemptId(), attempt.Observation{Pod: req.GetPod()})
		return err
	})
	return &collectorv1.ObservePodResponse{}, rpcerror.From(store.IgnoreUnknown(err))
}

func (s *Server) CheckPod(ctx context.Context, req *collectorv1.CheckPodRequest) (*collectorv1.CheckPodResponse, error) {
	pod, needed, err := s.Pods.Check(ctx, req.GetAttemptId())
	if errors.Is(err, store.ErrUnknown) {
		return &collectorv1.CheckPodResponse{LastAttemptId: req.GetAttemptId()}, nil
	}
	return &collectorv1.CheckPodResponse{Needed: needed, Started: pod.Connected(), LastAttemptId: pod.LastAttempt()}, rpcerror.From(err)
}

func (s *Server) CancelAttempt(ctx context.Context, req *collectorv1.CancelAttemptRequest) (*collectorv1.CancelAttemptResponse, error) {
	if req.GetAttemptId() == "" || req.GetRunUid() == "" {
		return nil, rpcerror.Invalid("attempt_id and run_uid are required")
	}
	cancel := attempt.Cancel{Cause: req.GetCause(), Message: req.GetMessage(), IfUnclaimed: req.GetIfUnclaimed(), HoldsLock: req.GetHoldsLock()}
	response := &collectorv1.CancelAttemptResponse{}
	return response, rpcerror.From(s.Writer.Write(ctx, func(tx lifecycle.Tx) error {
		if _, err := s.Store.LockRun(tx.Tx, req.GetRunUid(), tx.Now); err != nil {
			return store.IgnoreUnknown(err)
		}
		if state, err := tx.Apply(req.GetAttemptId(), cancel); !errors.Is(err, store.ErrUnknown) {
			response.DeletePod = err == nil && state.AwaitsInit()
			return err
		}
		return tx.Insert(attempt.CancelledBeforeOpen(req.GetAttemptId(), req.GetRunUid(), cancel, tx.Now), nil)
	}))
}

func (s *Server) ForgetRun(ctx context.Context, req *collectorv1.ForgetRunRequest) (*collectorv1.ForgetRunResponse, error) {
	if req.GetRunUid() == "" {
		return nil, rpcerror.Invalid("run_uid is required")
	}
	// An executor whose attempt is forgotten kills its command. Each attempt's own deadline bounds this wait.
	stopping, err := s.Store.IsStopping(s.Store.Read(ctx), req.GetRunUid())
	if err != nil {
		return nil, rpcerror.From(err)
	}
	if stopping {
		return nil, status.Error(codes.FailedPrecondition, "a command of the run is still stopping")
	}
	return &collectorv1.ForgetRunResponse{}, rpcerror.From(s.Store.ForgetRun(ctx, req.GetRunUid()))
}

func (s *Server) ReadLogs(ctx context.Context, req *collectorv1.ReadLogsRequest) (*collectorv1.ReadLogsResponse, error) {
	filter, err := logs.ParseFilter(req.GetFilter())
	if err != nil {
		return nil, rpcerror.Invalid("%v", err)
	}
	cursor, err := logs.ParseCursor(req.GetCursor())
	if err != nil {
		return nil, rpcerror.Invalid("%v", err)
	}
	grown, unsubscribe := s.Store.Subscribe(store.LogTopic(req.GetRunUid()))
	defer unsubscribe()
	last, err := s.Store.LastLogSequence(s.Store.Read(ctx), req.GetRunUid())
	if req.GetCursor() == "" && filter.Tail >= 0 {
		cursor.TailAt = last
	}
	if wait := min(req.GetWait().AsDuration(), maxLogWait); err == nil && last <= cursor.After && wait > 0 {
		select {
		case <-grown:
		case <-time.After(wait):
		case <-s.Stopped:
		case <-ctx.Done():
		}
		last, err = s.Store.LastLogSequence(s.Store.Read(ctx), req.GetRunUid())
	}
	if err != nil {
		return nil, rpcerror.From(err)
	}
	last = max(last, cursor.After)
	listed, err := s.Store.ListLogs(s.Store.Read(ctx), req.GetRunUid(), filter, cursor, last)
	if err != nil {
		return nil, rpcerror.From(err)
	}
	page, response := logs.Plan(listed, filter, last), &collectorv1.ReadLogsResponse{}
	data, err := s.Store.LogData(s.Store.Read(ctx), req.GetRunUid(), page.Entries)
	response.Lines, cursor.After = page.Lines(data)
	response.Cursor, response.More = cursor.String(), cursor.After < last
	return response, rpcerror.From(err)
}
