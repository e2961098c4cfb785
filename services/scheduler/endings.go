package scheduler

import (
	"context"
	"errors"

	"golang.org/x/sync/errgroup"

	"github.com/landfall-workflows/landfall/pkg/api/apierror"
	orchestratorv1 "github.com/landfall-workflows/landfall/proto/landfall/orchestrator/v1"
	schedulerv1 "github.com/landfall-workflows/landfall/proto/landfall/scheduler/v1"
	"github.com/landfall-workflows/landfall/services/scheduler/internal/store"
)

// NoteEndings implements SchedulerService.
func (s *peerServer) NoteEndings(ctx context.Context, request *schedulerv1.NoteEndingsRequest) (*schedulerv1.NoteEndingsResponse, error) {
	byCron := map[string][]*orchestratorv1.RunEnding{}
	for _, ending := range request.Endings {
		uid := ending.GetSlot().GetCronUid()
		byCron[uid] = append(byCron[uid], ending)
	}
	var group errgroup.Group
	group.SetLimit(workers)
	for uid, endings := range byCron {
		group.Go(func() error {
			if err := s.noteEndings(ctx, uid, endings); !errors.Is(err, store.ErrNotFound) {
				return err
			}
			return nil
		})
	}
	return &schedulerv1.NoteEndingsResponse{}, apierror.StoreFailure(group.Wait())
}

func (s *Service) noteEndings(ctx context.Context, uid string, endings []*orchestratorv1.RunEnding) error {
	cron, err := store.ByUID(s.db.Read(ctx), uid)
	if err != nil {
		return err
	}
	return s.change(ctx, cron, func(t *turn) error {
		for _, ending := range endings {
			if err := t.fetch(ending.Slot.Instant.AsTime()); err != nil {
				return err
			}
			t.NoteEnding(ending)
		}
		return nil
	})
}
