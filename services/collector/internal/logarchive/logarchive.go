// Package logarchive stores a container's log as an artifact, for archiveLogs, when its executor
// died before it could do so itself.
package logarchive

import (
	"context"
	"encoding/json"
	"errors"
	"log/slog"
	"math"
	"path"
	"time"

	"golang.org/x/sync/errgroup"
	"google.golang.org/protobuf/proto"

	"github.com/landfall-workflows/landfall/pkg/platform/outbox"
	"github.com/landfall-workflows/landfall/pkg/spec"
	recordv1 "github.com/landfall-workflows/landfall/proto/landfall/collector/record/v1"
	executorv1 "github.com/landfall-workflows/landfall/proto/landfall/executor/v1"
	orchestratorv1 "github.com/landfall-workflows/landfall/proto/landfall/orchestrator/v1"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
	"github.com/landfall-workflows/landfall/services/collector/internal/artifacts"
	"github.com/landfall-workflows/landfall/services/collector/internal/logs"
	"github.com/landfall-workflows/landfall/services/collector/internal/store"
)

const (
	// maxDelay is how long a failing artifact store may keep an ending from the orchestrator.
	maxDelay = 30 * time.Second
	// archiveTimeout leaves time, within one delivery, to pass the endings on.
	archiveTimeout = 15 * time.Second
	archivesAtOnce = 4
)

// Archiver copies logs from the database into the artifact store.
type Archiver struct {
	Store     *store.Store
	Artifacts *artifacts.Store
}

// Before stores the logs of each ending before it is delivered, since the next step may read them.
func (a Archiver) Before(deliver outbox.Deliver[*orchestratorv1.AttemptSnapshot]) outbox.Deliver[*recordv1.UnarchivedEnding] {
	return func(ctx context.Context, batch []*recordv1.UnarchivedEnding) error {
		storing, cancel := context.WithTimeout(ctx, archiveTimeout)
		defer cancel()
		var group errgroup.Group
		group.SetLimit(archivesAtOnce)
		for _, ending := range batch {
			group.Go(func() error {
				snapshot, err := a.archive(storing, ending)
				if err != nil {
					if time.Since(snapshot.GetEnding().GetFinishedAt().AsTime()) < maxDelay {
						return err
					}
					slog.WarnContext(ctx, "the log of a step that was killed is not archived", "attempt", snapshot.AttemptId, "error", err)
				}
				return deliver(ctx, []*orchestratorv1.AttemptSnapshot{snapshot})
			})
		}
		return group.Wait()
	}
}

// archive returns the snapshot with the logs that it could store among its outputs.
func (a Archiver) archive(ctx context.Context, ending *recordv1.UnarchivedEnding) (*orchestratorv1.AttemptSnapshot, error) {
	snapshot := proto.CloneOf(ending.GetSnapshot())
	if _, err := a.Store.Attempt(a.Store.Read(ctx), snapshot.AttemptId); errors.Is(err, store.ErrUnknown) {
		return snapshot, nil // Its run has been deleted.
	}
	outputs := snapshot.GetEnding().GetOutputs()
	for _, task := range ending.GetTasks() {
		artifact, key, err := placeLog(snapshot, task)
		if err != nil {
			return snapshot, err
		}
		pieces, err := a.Store.LastPieces(a.Store.Read(ctx), snapshot.AttemptId, task.GetContainer(), math.MaxInt32)
		if err != nil {
			return snapshot, err
		}
		if err := a.Artifacts.PutFile(ctx, key, logs.Join(pieces)); err != nil {
			return snapshot, err
		}
		outputs.Artifacts = append(outputs.Artifacts, artifact)
	}
	return snapshot, nil
}

// placeLog gives a log that is bound for another repository a place in Landfall's own store as well. Only
// pods have that repository's credentials, so the orchestrator then starts a pod to copy it there.
func placeLog(snapshot *orchestratorv1.AttemptSnapshot, task *executorv1.Task) (*landfallv1.Artifact, artifacts.Key, error) {
	log := task.GetArtifacts().GetLog()
	artifact, name := log.GetArtifact(), log.GetKey()
	if name == "" {
		var definition spec.Artifact
		if err := json.Unmarshal([]byte(artifact.GetDefinition()), &definition); err != nil {
			return nil, artifacts.Key{}, err
		}
		name = path.Join(snapshot.RunUid, snapshot.AttemptId, task.GetContainer()+".log")
		definition.Stored = &spec.StoredArtifact{Key: name}
		text, err := json.Marshal(definition)
		if err != nil {
			return nil, artifacts.Key{}, err
		}
		artifact = &landfallv1.Artifact{Name: artifact.GetName(), Definition: string(text)}
	}
	key, err := artifacts.ParseKey(task.GetArtifacts().GetNamespace(), name)
	return artifact, key, err
}
