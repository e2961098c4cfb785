package executorapi

import (
	"context"

	executorv1 "github.com/landfall-workflows/landfall/proto/landfall/executor/v1"
	"github.com/landfall-workflows/landfall/services/collector/internal/attempt"
	"github.com/landfall-workflows/landfall/services/collector/internal/rpcerror"
)

// Debugger takes a container's offer of a shell, and holds the container until it returns.
type Debugger func(runUID string, offer *executorv1.Offer, stream executorv1.ExecutorService_DebugServer)

func (s *Server) announceDebugger(claim *executorv1.ClaimResponse) {
	if claim != nil {
		claim.HasDebugger = s.Debugger != nil
	}
}

func (s *Server) SetPause(ctx context.Context, req *executorv1.SetPauseRequest) (*executorv1.SetPauseResponse, error) {
	err := s.Writer.Apply(ctx, req.GetSession().GetAttemptId(), attempt.Pause{SetPauseRequest: req})
	return &executorv1.SetPauseResponse{}, rpcerror.From(err)
}

// Debug checks who offers, since that process will get what the user types.
func (s *Server) Debug(stream executorv1.ExecutorService_DebugServer) error {
	first, err := stream.Recv()
	if err != nil || s.Debugger == nil {
		return err
	}
	session := first.GetOffer().GetSession()
	state, err := s.Store.Attempt(s.Store.Read(stream.Context()), session.GetAttemptId())
	if err != nil {
		return rpcerror.From(err)
	}
	stopping, err := state.ShouldStop(session)
	if err == nil && !stopping {
		s.Debugger(state.RunUid, first.GetOffer(), stream)
	}
	return rpcerror.From(err)
}
