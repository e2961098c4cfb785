// Package executorapi serves ExecutorService: the claims, heartbeats, logs and reports of executors,
// which prove themselves by tokens and session keys.
package executorapi

import (
	"cmp"
	"context"
	"errors"
	"time"

	executorv1 "github.com/landfall-workflows/landfall/proto/landfall/executor/v1"
	"github.com/landfall-workflows/landfall/services/collector/internal/attempt"
	"github.com/landfall-workflows/landfall/services/collector/internal/leases"
	"github.com/landfall-workflows/landfall/services/collector/internal/lifecycle"
	"github.com/landfall-workflows/landfall/services/collector/internal/podreuse"
	"github.com/landfall-workflows/landfall/services/collector/internal/rpcerror"
	"github.com/landfall-workflows/landfall/services/collector/internal/store"
)

// maxHold is how long a call that waits for a change is held, and so what a lost notification costs.
const maxHold = 10 * time.Second

var errNoNonce = rpcerror.Invalid("a claim needs a nonce")

// Server implements [executorv1.ExecutorServiceServer].
type Server struct {
	executorv1.UnimplementedExecutorServiceServer

	Store  *store.Store
	Writer *lifecycle.Writer
	Pods   *podreuse.Pods
	Leases *leases.Renewer
	// Debugger is nil in a server.
	Debugger Debugger
	// Stopped ends the calls that are held.
	Stopped <-chan struct{}
}

func (s *Server) Claim(ctx context.Context, req *executorv1.ClaimRequest) (response *executorv1.ClaimResponse, err error) {
	if len(req.GetNonce()) == 0 {
		return nil, errNoNonce
	}
	err = s.Writer.Write(ctx, func(tx lifecycle.Tx) (err error) {
		response, err = tx.Claim(attempt.Claim{ClaimRequest: req})
		return err
	})
	s.announceDebugger(response)
	return response, rpcerror.From(err)
}

// ClaimNext never claims after it has waited. Its caller may have died meanwhile, and only an
// attempt that is unclaimed can go to another pod.
func (s *Server) ClaimNext(ctx context.Context, req *executorv1.ClaimNextRequest) (*executorv1.ClaimNextResponse, error) {
	caller, response := req.GetPod(), &executorv1.ClaimNextResponse{}
	if len(caller.GetNonce()) == 0 {
		return nil, errNoNonce
	}
	changed, unsubscribe := s.Store.Subscribe(store.PodTopic(caller.GetAttemptId()))
	defer unsubscribe()
	roomNeeded, unsubscribeRoom := s.Store.Subscribe(store.NoRoomTopic)
	defer unsubscribeRoom()
	idleFor, err := s.Pods.IdleFor(ctx, caller)
	if err != nil {
		return nil, rpcerror.From(err)
	}
	if idleFor <= 0 {
		err = s.Writer.Write(ctx, func(tx lifecycle.Tx) (err error) {
			response, err = s.Pods.ClaimNext(tx, caller)
			return err
		})
		s.announceDebugger(response.GetClaim())
		return response, rpcerror.From(err)
	}
	select {
	case <-changed:
	case <-roomNeeded:
	case <-time.After(min(idleFor, maxHold)):
	case <-s.Stopped:
		err = rpcerror.ErrStopped
	case <-ctx.Done():
		err = ctx.Err()
	}
	return response, rpcerror.From(err)
}

func (s *Server) Heartbeat(ctx context.Context, req *executorv1.HeartbeatRequest) (*executorv1.HeartbeatResponse, error) {
	stop, err := s.Leases.Heartbeat(ctx, req)
	return &executorv1.HeartbeatResponse{Stop: stop}, rpcerror.From(err)
}

func (s *Server) SetProgress(ctx context.Context, req *executorv1.SetProgressRequest) (*executorv1.SetProgressResponse, error) {
	err := s.Writer.Apply(ctx, req.GetSession().GetAttemptId(), attempt.Progress{SetProgressRequest: req})
	return &executorv1.SetProgressResponse{}, rpcerror.From(err)
}

// AppendLogs takes lines even after the attempt has ended: they may be what explains the ending.
func (s *Server) AppendLogs(ctx context.Context, req *executorv1.AppendLogsRequest) (*executorv1.AppendLogsResponse, error) {
	err := s.Writer.Write(ctx, func(tx lifecycle.Tx) error { return tx.AppendLogs(req.GetSession(), req.GetChunks()) })
	return &executorv1.AppendLogsResponse{}, rpcerror.From(err)
}

func (s *Server) Complete(ctx context.Context, req *executorv1.CompleteRequest) (*executorv1.CompleteResponse, error) {
	if req.GetReport() == nil {
		return nil, rpcerror.Invalid("a report is required")
	}
	var reportErr error
	err := s.Writer.Write(ctx, func(tx lifecycle.Tx) error {
		if len(req.GetChunks()) > 0 {
			if err := tx.AppendLogs(req.GetSession(), req.GetChunks()); err != nil {
				return err
			}
		}
		if report := (attempt.Report{Session: req.GetSession(), Report: req.GetReport()}); req.GetStays() {
			reportErr = s.Pods.ReportAndStay(tx, report)
		} else {
			_, reportErr = tx.Apply(req.GetSession().GetAttemptId(), report)
		}
		if errors.Is(reportErr, attempt.ErrEnded) {
			return nil // The logs of a late report are kept all the same.
		}
		return reportErr
	})
	return &executorv1.CompleteResponse{}, rpcerror.From(cmp.Or(err, reportErr))
}

// AwaitTurn holds a container of a container set until its dependencies have succeeded, or one has failed.
func (s *Server) AwaitTurn(ctx context.Context, req *executorv1.AwaitTurnRequest) (response *executorv1.AwaitTurnResponse, err error) {
	err = s.await(ctx, req.GetSession().GetAttemptId(), func(state attempt.State) (done bool, err error) {
		response, err = state.MayStart(req.GetSession())
		return response.GetStart() || response.GetFailed() != nil, err
	})
	return response, rpcerror.From(err)
}

func (s *Server) AwaitOthers(ctx context.Context, req *executorv1.AwaitOthersRequest) (*executorv1.AwaitOthersResponse, error) {
	id, response := req.GetSession().GetAttemptId(), &executorv1.AwaitOthersResponse{}
	err := s.Writer.Apply(ctx, id, attempt.CommandEnded{AwaitOthersRequest: req})
	if err == nil {
		err = s.await(ctx, id, func(state attempt.State) (bool, error) {
			response.Ended = state.CommandsEnded()
			return response.Ended, nil
		})
	}
	return response, rpcerror.From(err)
}

// await calls check with each new state of an attempt, until that is done or maxHold has passed.
func (s *Server) await(ctx context.Context, id string, check func(attempt.State) (done bool, err error)) error {
	changed, unsubscribe := s.Store.Subscribe(store.ContainersTopic(id))
	defer unsubscribe()
	for timeout := time.After(maxHold); ; {
		state, err := s.Store.Attempt(s.Store.Read(ctx), id)
		if err != nil {
			return err
		}
		if done, err := check(state); done || err != nil {
			return err
		}
		select {
		case <-changed:
		case <-timeout:
			return nil
		case <-s.Stopped:
			return rpcerror.ErrStopped
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}
