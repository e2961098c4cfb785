package retention

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"
	"google.golang.org/protobuf/types/known/durationpb"

	orchestratorv1 "github.com/landfall-workflows/landfall/proto/landfall/orchestrator/v1"
	"github.com/landfall-workflows/landfall/services/collector/internal/artifacts"
	"github.com/landfall-workflows/landfall/services/collector/internal/store"
)

const (
	// cleanInterval is how often the orchestrator is asked what may go.
	cleanInterval = 2 * time.Second
	// retryInterval is the pause after a failure.
	retryInterval = 15 * time.Second
	// answerAge is how long the orchestrator's answer that an artifact is unused may be acted on.
	answerAge         = 30 * time.Second
	parallelDeletions = 8
)

// ArtifactCleaner deletes the artifacts that nothing refers to any more, and abandoned partial files.
type ArtifactCleaner struct {
	Store        *store.Store
	Artifacts    *artifacts.Store
	Orchestrator orchestratorv1.RetentionServiceClient
	// Age is the config's artifactAge.
	Age time.Duration
	// InstallationAddress and PrivateStore tell whether another installation may be using the same files.
	InstallationAddress string
	PrivateStore        bool

	// mu allows one Clean at a time.
	mu sync.Mutex
}

// Run cleans until ctx ends. Its first pause lets the orchestrator start.
func (c *ArtifactCleaner) Run(ctx context.Context) {
	for pause := cleanInterval; ; {
		select {
		case <-ctx.Done():
			return
		case <-time.After(pause):
		}
		pause = cleanInterval
		if err := errors.Join(c.Artifacts.RemovePartials(ctx), c.Clean(ctx)); err != nil && ctx.Err() == nil {
			slog.WarnContext(ctx, "unused artifacts stay for now", "error", err)
			pause = retryInterval
		}
	}
}

// Clean deletes all artifacts that are unused now.
func (c *ArtifactCleaner) Clean(ctx context.Context) (failure error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	installation, err := c.Store.InstallationAt(ctx, c.InstallationAddress)
	if err != nil {
		return err
	}
	request := &orchestratorv1.TakeUnusedArtifactsRequest{
		ArtifactAge: durationpb.New(c.Age), Installation: installation, PrivateStore: c.PrivateStore,
	}
	for more := true; more && failure == nil; {
		asked := time.Now()
		response, err := c.Orchestrator.TakeUnusedArtifacts(ctx, request)
		if err != nil {
			return err
		}
		var deleted []*orchestratorv1.UnusedArtifact
		if deleted, failure = c.deleteAll(ctx, response.Artifacts, asked); len(deleted) > 0 {
			if _, err := c.Orchestrator.ForgetArtifacts(ctx, &orchestratorv1.ForgetArtifactsRequest{Artifacts: deleted}); err != nil {
				return err
			}
		}
		more = response.More
	}
	return failure
}

func (c *ArtifactCleaner) deleteAll(ctx context.Context, unused []*orchestratorv1.UnusedArtifact, asked time.Time) (deleted []*orchestratorv1.UnusedArtifact, err error) {
	ctx, cancel := context.WithDeadline(ctx, asked.Add(answerAge))
	defer cancel()
	gone := make([]bool, len(unused))
	var deletions errgroup.Group
	deletions.SetLimit(parallelDeletions)
	for i, artifact := range unused {
		deletions.Go(func() (err error) {
			if gone[i], err = c.delete(ctx, artifact, asked); err != nil {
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

// delete leaves for a later round what is still being stored, or was stored after the orchestrator was asked.
func (c *ArtifactCleaner) delete(ctx context.Context, artifact *orchestratorv1.UnusedArtifact, asked time.Time) (gone bool, err error) {
	switch state, err := c.Store.Attempt(c.Store.Read(ctx), artifact.AttemptId); {
	case errors.Is(err, store.ErrUnknown):
	case err != nil || !state.Ended():
		return false, err
	}
	key, err := artifacts.ParseKey(artifact.Namespace, artifact.Key)
	if err == nil {
		gone, err = c.Artifacts.Remove(ctx, key, asked)
	}
	if errors.Is(err, fs.ErrInvalid) {
		return true, nil // Nothing can have been stored there.
	}
	return gone, err
}
