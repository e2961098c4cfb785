package orchestrator

import (
	"context"

	"golang.org/x/sync/errgroup"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	orchestratorv1 "github.com/landfall-workflows/landfall/proto/landfall/orchestrator/v1"
)

// maxConcurrentRuns is how many runs of one batch advance at once, and so may share a commit.
const maxConcurrentRuns = 64

// UpdateAttempts gives each run one turn, with all of its snapshots.
func (s *peerServer) UpdateAttempts(ctx context.Context, request *orchestratorv1.UpdateAttemptsRequest) (*orchestratorv1.UpdateAttemptsResponse, error) {
	events := map[string][]*orchestratorv1.InboxEvent{}
	for _, snapshot := range request.Snapshots {
		events[snapshot.RunUid] = append(events[snapshot.RunUid], &orchestratorv1.InboxEvent{Kind: &orchestratorv1.InboxEvent_Snapshot{Snapshot: snapshot}})
	}
	var turns errgroup.Group
	turns.SetLimit(maxConcurrentRuns)
	for uid, updates := range events {
		turns.Go(func() error { return s.runner.Deliver(ctx, uid, updates...) })
	}
	if err := turns.Wait(); err != nil {
		// Not Unavailable: the fault may be one run's, and the sender then splits the batch.
		return nil, status.Errorf(codes.Aborted, "update attempts: %v", err)
	}
	return &orchestratorv1.UpdateAttemptsResponse{}, nil
}
