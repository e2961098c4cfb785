package scheduler

import (
	"context"
	"slices"

	"github.com/landfall-workflows/landfall/pkg/api/apierror"
	"github.com/landfall-workflows/landfall/pkg/artifact/storekey"
	schedulerv1 "github.com/landfall-workflows/landfall/proto/landfall/scheduler/v1"
	"github.com/landfall-workflows/landfall/services/scheduler/internal/store"
)

// ListArtifactKeys implements SchedulerService.
func (s *peerServer) ListArtifactKeys(ctx context.Context, _ *schedulerv1.ListArtifactKeysRequest) (*schedulerv1.ListArtifactKeysResponse, error) {
	var keys []string
	err := store.EachSourceOfRuns(s.db.Read(ctx), func(cronUID, text string) {
		// Its own UID looks like a run's.
		keys = append(keys, slices.DeleteFunc(storekey.Mentioned(text), func(key string) bool { return key == cronUID })...)
	})
	slices.Sort(keys)
	return &schedulerv1.ListArtifactKeysResponse{Keys: slices.Compact(keys)}, apierror.StoreFailure(err)
}
