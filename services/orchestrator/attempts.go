package orchestrator

import (
	"context"
	"errors"

	"golang.org/x/sync/errgroup"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	orchestratorv1 "github.com/landfall-workflows/landfall/proto/landfall/orchestrator/v1"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/engine"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/store"
)

// maxConcurrentRuns is how many runs of one batch advance at once, and so may share a commit.
const maxConcurrentRuns = 64

// UpdateAttempts gives each run one turn, with all of its snapshots.
func (s *peerServer) UpdateAttempts(ctx context.Context, request *orchestratorv1.UpdateAttemptsRequest) (*orchestratorv1.UpdateAttemptsResponse, error) {
	events, ended := map[string][]engine.Event{}, map[string][]string{}
	for _, snapshot := range request.Snapshots {
		events[snapshot.RunUid] = append(events[snapshot.RunUid], engine.AttemptUpdate{AttemptSnapshot: snapshot})
		if snapshot.GetEnding() != nil {
			ended[snapshot.RunUid] = append(ended[snapshot.RunUid], snapshot.AttemptId)
		}
	}
	var turns errgroup.Group
	turns.SetLimit(maxConcurrentRuns)
	for uid, updates := range events {
		turns.Go(func() error {
			if _, err := s.runner.Apply(ctx, uid, updates...); err != nil && !errors.Is(err, store.ErrNotFound) {
				return err
			}
			return s.runner.EndHolds(ctx, uid, ended[uid])
		})
	}
	if err := turns.Wait(); err != nil {
		// Not Unavailable: the fault may be one run's, and the sender then splits the batch.
		return nil, status.Errorf(codes.Aborted, "update attempts: %v", err)
	}
	return &orchestratorv1.UpdateAttemptsResponse{}, nil
}
