// Package artifactapi serves Landfall's own artifact store: to users as ArtifactService, through the
// gateway, and to executors as TransferService.
package artifactapi

import (
	"context"
	"errors"
	"io/fs"
	"strings"
	"time"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/landfall-workflows/landfall/pkg/api/apierror"
	"github.com/landfall-workflows/landfall/pkg/artifact/filestream"
	"github.com/landfall-workflows/landfall/pkg/artifact/storekey"
	"github.com/landfall-workflows/landfall/pkg/platform/database"
	"github.com/landfall-workflows/landfall/pkg/platform/outbox"
	orchestratorv1 "github.com/landfall-workflows/landfall/proto/landfall/orchestrator/v1"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
	"github.com/landfall-workflows/landfall/services/collector/internal/artifacts"
	"github.com/landfall-workflows/landfall/services/collector/internal/rpcerror"
)

// longestFileName is what most file systems allow.
const longestFileName = 255

// UserServer implements [landfallv1.ArtifactServiceServer]. The gateway has checked the caller's permissions.
type UserServer struct {
	landfallv1.UnimplementedArtifactServiceServer

	DB        *database.DB
	Artifacts *artifacts.Store
	// Uploads tells the orchestrator of each upload, which is kept for UploadAge.
	Uploads   *outbox.Outbox[*orchestratorv1.Upload]
	UploadAge time.Duration
}

func (s *UserServer) DownloadArtifact(req *landfallv1.DownloadArtifactRequest, stream landfallv1.ArtifactService_DownloadArtifactServer) error {
	if req.GetKey() == "" {
		return rpcerror.Invalid("a key is required")
	}
	key, err := artifacts.ParseKey(req.GetNamespace(), req.GetKey())
	if err != nil {
		return storeStatus(err)
	}
	return storeStatus(s.Artifacts.Get(stream.Context(), key, func(piece *landfallv1.ArtifactPiece) error {
		return stream.Send(&landfallv1.DownloadArtifactResponse{Piece: piece})
	}))
}

func (s *UserServer) UploadArtifact(stream landfallv1.ArtifactService_UploadArtifactServer) error {
	first, err := stream.Recv()
	if err != nil {
		return err
	}
	if err := apierror.CheckNamespace(first.GetNamespace()); err != nil {
		return err
	}
	name := first.GetFileName()
	if !fs.ValidPath(name) || name == "." || strings.ContainsAny(name, `/\`) || len(name) > longestFileName {
		return rpcerror.Invalid("%.80q is not a file's name of at most %d bytes, with no directory", name, longestFileName)
	}
	response := &landfallv1.UploadArtifactResponse{Key: storekey.NewUpload(first.GetNamespace(), name)}
	key, err := artifacts.ParseKey(first.GetNamespace(), response.GetKey())
	if err != nil {
		return storeStatus(err)
	}
	// It is recorded before, so that no crash leaves an unknown file, and again after, since its age counts from then.
	ctx, namespace := stream.Context(), first.GetNamespace()
	if err := s.recordUpload(ctx, namespace, response.GetKey()); err != nil {
		return err
	}
	file := filestream.NewReader(func() (*landfallv1.ArtifactPiece, error) {
		if opening := first; opening != nil {
			first = nil
			return &landfallv1.ArtifactPiece{Name: filestream.Whole, Data: opening.GetData()}, nil
		}
		next, err := stream.Recv()
		return &landfallv1.ArtifactPiece{Data: next.GetData()}, err
	})
	if err := s.Artifacts.Put(ctx, key, file); err != nil {
		return storeStatus(err)
	}
	if err := s.recordUpload(ctx, namespace, response.GetKey()); err != nil {
		return err
	}
	return stream.SendAndClose(response)
}

func (s *UserServer) recordUpload(ctx context.Context, namespace, key string) error {
	upload := &orchestratorv1.Upload{Namespace: namespace, Key: key, KeepUntil: timestamppb.New(time.Now().Add(s.UploadAge))}
	return apierror.StoreFailure(s.DB.Write(ctx, func(tx *database.Tx) error { return s.Uploads.Put(tx, upload) }))
}

// storeStatus gives an error of the store a gRPC code. One that has a code, as a broken stream's does, keeps it.
func storeStatus(err error) error {
	if _, isStatus := status.FromError(err); isStatus {
		return err
	}
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return status.Error(codes.NotFound, err.Error())
	case errors.Is(err, fs.ErrInvalid):
		return status.Error(codes.InvalidArgument, err.Error())
	}
	return status.Errorf(codes.Aborted, "Landfall's artifact store: %v", err)
}
