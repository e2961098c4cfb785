package orchestrator

import (
	"context"
	"encoding/json"
	"errors"
	"math"
	"time"

	"github.com/landfall-workflows/landfall/pkg/api/apierror"
	"github.com/landfall-workflows/landfall/pkg/artifact/storekey"
	"github.com/landfall-workflows/landfall/pkg/platform/database"
	orchestratorv1 "github.com/landfall-workflows/landfall/proto/landfall/orchestrator/v1"
	schedulerv1 "github.com/landfall-workflows/landfall/proto/landfall/scheduler/v1"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/retention"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/store"
)

// retentionServer tells the collector which artifacts and logs may go.
type retentionServer struct {
	orchestratorv1.UnimplementedRetentionServiceServer
	*Service
}

// NoteUploads implements RetentionService.
func (s *retentionServer) NoteUploads(ctx context.Context, request *orchestratorv1.NoteUploadsRequest) (*orchestratorv1.NoteUploadsResponse, error) {
	return &orchestratorv1.NoteUploadsResponse{}, apierror.StoreFailure(s.db.Write(ctx, func(tx *database.Tx) error {
		for _, upload := range request.Uploads {
			if err := retention.AddUpload(tx, upload.Namespace, upload.Key, upload.KeepUntil.AsTime()); err != nil {
				return err
			}
		}
		return nil
	}))
}

// TakeUnusedArtifacts implements RetentionService.
func (s *retentionServer) TakeUnusedArtifacts(
	ctx context.Context, request *orchestratorv1.TakeUnusedArtifactsRequest,
) (*orchestratorv1.TakeUnusedArtifactsResponse, error) {
	judge := retention.Judge{DB: s.db, Mentioned: s.mentionedKeys, Age: request.ArtifactAge.AsDuration(), PrivateStore: request.PrivateStore}
	if request.Installation != s.db.ID() {
		judge.Installation = request.Installation
	}
	unused, more, err := judge.TakeUnused(ctx, time.Now())
	response := &orchestratorv1.TakeUnusedArtifactsResponse{More: more}
	for _, a := range unused {
		response.Artifacts = append(response.Artifacts, &orchestratorv1.UnusedArtifact{Namespace: a.Namespace, Key: a.Key, AttemptId: a.AttemptID, Version: a.Version})
	}
	return response, apierror.StoreFailure(err)
}

// mentionedKeys returns the keys in the workflow defaults, in event bindings and in cron workflows.
func (s *retentionServer) mentionedKeys(ctx context.Context) ([]string, error) {
	defaults, err := json.Marshal(s.defaults)
	if err != nil {
		return nil, err
	}
	keys := storekey.Mentioned(string(defaults))
	bindings, err := store.Bindings(s.db.Read(ctx), "", nil, math.MaxInt32)
	for _, binding := range bindings {
		keys = append(keys, storekey.Mentioned(binding.Manifest)...)
	}
	if err != nil || s.scheduler == nil {
		return keys, err
	}
	ofCrons, err := s.scheduler.ListArtifactKeys(ctx, &schedulerv1.ListArtifactKeysRequest{})
	return append(keys, ofCrons.GetKeys()...), err
}

// ForgetArtifacts implements RetentionService.
func (s *retentionServer) ForgetArtifacts(ctx context.Context, request *orchestratorv1.ForgetArtifactsRequest) (*orchestratorv1.ForgetArtifactsResponse, error) {
	return &orchestratorv1.ForgetArtifactsResponse{}, apierror.StoreFailure(s.db.Write(ctx, func(tx *database.Tx) error {
		for _, a := range request.Artifacts {
			if err := store.ForgetArtifact(tx, store.Artifact{Namespace: a.Namespace, Key: a.Key, Version: a.Version}); err != nil {
				return err
			}
		}
		return nil
	}))
}

// DescribeRuns implements RetentionService.
func (s *retentionServer) DescribeRuns(ctx context.Context, request *orchestratorv1.DescribeRunsRequest) (*orchestratorv1.DescribeRunsResponse, error) {
	response := &orchestratorv1.DescribeRunsResponse{Runs: map[string]*orchestratorv1.RunStanding{}}
	for _, uid := range request.RunUids {
		switch run, err := store.RunByUID(s.db.Read(ctx), uid); {
		case err == nil:
			response.Runs[uid] = &orchestratorv1.RunStanding{FinishedAt: run.Workflow.GetFinishedAt(), ForArchive: s.archive.Expects(run.RunRecord, time.Now())}
		case !errors.Is(err, store.ErrNotFound):
			return nil, apierror.StoreFailure(err)
		}
	}
	return response, nil
}
