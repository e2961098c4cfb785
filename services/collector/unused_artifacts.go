package collector

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"time"

	"golang.org/x/sync/errgroup"
	"google.golang.org/protobuf/types/known/durationpb"

	orchestratorv1 "github.com/landfall-workflows/landfall/proto/landfall/orchestrator/v1"
	"github.com/landfall-workflows/landfall/services/collector/internal/artifacts"
	"github.com/landfall-workflows/landfall/services/collector/internal/store"
)

const (
	// freeInterval is how often the orchestrator is asked what may go.
	freeInterval = 2 * time.Second
	// freeRetry is the pause after a failure.
	freeRetry = 15 * time.Second
	// verdictAge is how long the orchestrator's word that an artifact is unused may be acted on.
	verdictAge        = 30 * time.Second
	parallelDeletions = 8
)

// freeArtifacts deletes unused artifacts and abandoned partial files, until ctx ends.
func (s *Service) freeArtifacts(ctx context.Context) {
	// The first pause lets the orchestrator start.
	for wait := freeInterval; ; {
		if pause(ctx, wait, nil); ctx.Err() != nil {
			return
		}
		wait = freeInterval
		if err := errors.Join(s.artifacts.RemovePartials(ctx), s.FreeArtifacts(ctx)); err != nil && ctx.Err() == nil {
			slog.WarnContext(ctx, "unused artifacts stay for now", "error", err)
			wait = freeRetry
		}
	}
}

// FreeArtifacts deletes the artifacts that nothing refers to any more. Run does so every few seconds.
func (s *Service) FreeArtifacts(ctx context.Context) (failure error) {
	s.freeing.Lock()
	defer s.freeing.Unlock()
	installation, err := s.db.InstallationAt(ctx, s.installationAddress)
	if err != nil {
		return err
	}
	request := &orchestratorv1.TakeUnusedArtifactsRequest{
		ArtifactAge: durationpb.New(s.config.ArtifactAge.Duration), Installation: installation, PrivateStore: s.config.ArtifactStore.inDataFolder(),
	}
	for more := true; more && failure == nil; {
		asked := time.Now()
		response, err := s.retention.TakeUnusedArtifacts(ctx, request)
		if err != nil {
			return err
		}
		var deleted []*orchestratorv1.UnusedArtifact
		if deleted, failure = s.deleteAll(ctx, response.Artifacts, asked); len(deleted) > 0 {
			if _, err := s.retention.ForgetArtifacts(ctx, &orchestratorv1.ForgetArtifactsRequest{Artifacts: deleted}); err != nil {
				return err
			}
		}
		more = response.More
	}
	return failure
}

func (s *Service) deleteAll(ctx context.Context, unused []*orchestratorv1.UnusedArtifact, asked time.Time) (deleted []*orchestratorv1.UnusedArtifact, err error) {
	ctx, cancel := context.WithDeadline(ctx, asked.Add(verdictAge))
	defer cancel()
	gone := make([]bool, len(unused))
	var deletions errgroup.Group
	deletions.SetLimit(parallelDeletions)
	for i, artifact := range unused {
		deletions.Go(func() (err error) {
			if gone[i], err = s.delete(ctx, artifact, asked); err != nil {
				return fmt.Errorf("delete %q in namespace %q: %w", artifact.Key, artifact.Namespace, err)
			}
			return nil
		})
	}
	err = deletions.Wait()
	for i, artifact := range unused {
		if gone[i] {
			deleted = append(deleted, artifact)
		}
	}
	return deleted, err
}

// delete leaves for a later verdict what is still being stored, or was stored since this one was asked for.
func (s *Service) delete(ctx context.Context, artifact *orchestratorv1.UnusedArtifact, asked time.Time) (gone bool, err error) {
	switch state, err := s.store.Attempt(s.db.Read(ctx), artifact.AttemptId); {
	case errors.Is(err, store.ErrUnknown):
	case err != nil || !state.Ended():
		return false, err
	}
	key, err := artifacts.ParseKey(artifact.Namespace, artifact.Key)
	if err == nil {
		gone, err = s.artifacts.RemoveBefore(ctx, key, asked)
	}
	if errors.Is(err, fs.ErrInvalid) {
		return true, nil // Nothing can have been stored there.
	}
	return gone, err
}
