// Package retentionapi serves RetentionService, which tells the collector which artifacts and logs may go.
package retentionapi

import (
	"context"
	"encoding/json"
	"errors"
	"math"
	"time"

	"github.com/landfall-workflows/landfall/pkg/api/apierror"
	"github.com/landfall-workflows/landfall/pkg/artifact/storekey"
	"github.com/landfall-workflows/landfall/pkg/platform/database"
	"github.com/landfall-workflows/landfall/pkg/spec"
	orchestratorv1 "github.com/landfall-workflows/landfall/proto/landfall/orchestrator/v1"
	schedulerv1 "github.com/landfall-workflows/landfall/proto/landfall/scheduler/v1"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/archive"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/retention"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/store"
)

// Server implements RetentionService.
type Server struct {
	orchestratorv1.UnimplementedRetentionServiceServer

	DB *database.DB
	// Scheduler may be nil.
	Scheduler schedulerv1.SchedulerServiceClient
	Defaults  *spec.Workflow
	Archive   archive.Policy
}

// NoteUploads implements RetentionService.
func (s *Server) NoteUploads(ctx context.Context, request *orchestratorv1.NoteUploadsRequest) (*orchestratorv1.NoteUploadsResponse, error) {
	return &orchestratorv1.NoteUploadsResponse{}, apierror.StoreFailure(s.DB.Write(ctx, func(tx *database.Tx) error {
		for _, upload := range request.Uploads {
			if err := retention.AddUpload(tx, upload.Namespace, upload.Key, upload.KeepUntil.AsTime()); err != nil {
				return err
			}
		}
		return nil
	}))
}

// TakeUnusedArtifacts implements RetentionService.
func (s *Server) TakeUnusedArtifacts(
	ctx context.Context, request *orchestratorv1.TakeUnusedArtifactsRequest,
) (*orchestratorv1.TakeUnusedArtifactsResponse, error) {
	finder := retention.Finder{DB: s.DB, Mentioned: s.mentionedKeys, Age: request.ArtifactAge.AsDuration(), PrivateStore: request.PrivateStore}
	if request.Installation != s.DB.ID() {
		finder.Installation = request.Installation
	}
	unused, more, err := finder.TakeUnused(ctx, time.Now())
	response := &orchestratorv1.TakeUnusedArtifactsResponse{More: more}
	for _, a := range unused {
		response.Artifacts = append(response.Artifacts, &orchestratorv1.UnusedArtifact{Namespace: a.Namespace, Key: a.Key, AttemptId: a.AttemptID, Version: a.Version})
	}
	return response, apierror.StoreFailure(err)
}

// mentionedKeys returns the keys in the workflow defaults, in event bindings and in cron workflows.
func (s *Server) mentionedKeys(ctx context.Context) ([]string, error) {
	defaults, err := json.Marshal(s.Defaults)
	if err != nil {
		return nil, err
	}
	keys := storekey.Mentioned(string(defaults))
	bindings, err := store.Bindings(s.DB.Read(ctx), "", nil, math.MaxInt32)
	for _, binding := range bindings {
		keys = append(keys, storekey.Mentioned(binding.Manifest)...)
	}
	if err != nil || s.Scheduler == nil {
		return keys, err
	}
	crons, err := s.Scheduler.ListArtifactKeys(ctx, &schedulerv1.ListArtifactKeysRequest{})
	return append(keys, crons.GetKeys()...), err
}

// ForgetArtifacts implements RetentionService.
func (s *Server) ForgetArtifacts(ctx context.Context, request *orchestratorv1.ForgetArtifactsRequest) (*orchestratorv1.ForgetArtifactsResponse, error) {
	return &orchestratorv1.ForgetArtifactsResponse{}, apierror.StoreFailure(s.DB.Write(ctx, func(tx *database.Tx) error {
		for _, a := range request.Artifacts {
			if err := store.ForgetArtifact(tx, store.Artifact{Namespace: a.Namespace, Key: a.Key, Version: a.Version}); err != nil {
				return err
			}
		}
		return nil
	}))
}

// DescribeRuns implements RetentionService.
func (s *Server) DescribeRuns(ctx context.Context, request *orchestratorv1.DescribeRunsRequest) (*orchestratorv1.DescribeRunsResponse, error) {
	response := &orchestratorv1.DescribeRunsResponse{Runs: map[string]*orchestratorv1.RunStanding{}}
	for _, uid := range request.RunUids {
		switch run, err := store.RunByUID(s.DB.Read(ctx), uid); {
		case err == nil:
			response.Runs[uid] = &orchestratorv1.RunStanding{FinishedAt: run.Workflow.GetFinishedAt(), ForArchive: s.Archive.Expects(run.RunRecord, time.Now())}
		case !errors.Is(err, store.ErrNotFound):
			return nil, apierror.StoreFailure(err)
		}
	}
	return response, nil
}
