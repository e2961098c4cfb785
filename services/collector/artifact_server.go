package collector

import (
	"context"
	"io/fs"
	"strings"
	"time"

	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/landfall-workflows/landfall/pkg/api/apierror"
	"github.com/landfall-workflows/landfall/pkg/artifact/filestream"
	"github.com/landfall-workflows/landfall/pkg/artifact/storekey"
	"github.com/landfall-workflows/landfall/pkg/platform/database"
	orchestratorv1 "github.com/landfall-workflows/landfall/proto/landfall/orchestrator/v1"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
	"github.com/landfall-workflows/landfall/services/collector/internal/artifacts"
)

// longestFileName is what most file systems allow.
const longestFileName = 255

// artifactServer answers users, through the gateway.
type artifactServer struct {
	landfallv1.UnimplementedArtifactServiceServer
	*Service
}

func (s artifactServer) DownloadArtifact(req *landfallv1.DownloadArtifactRequest, stream landfallv1.ArtifactService_DownloadArtifactServer) error {
	if req.GetKey() == "" {
		return invalid("a key is required")
	}
	key, err := artifacts.ParseKey(req.GetNamespace(), req.GetKey())
	if err != nil {
		return storeStatus(err)
	}
	return storeStatus(s.artifacts.Get(stream.Context(), key, func(piece *landfallv1.ArtifactPiece) error {
		return stream.Send(&landfallv1.DownloadArtifactResponse{Piece: piece})
	}))
}

func (s artifactServer) UploadArtifact(stream landfallv1.ArtifactService_UploadArtifactServer) error {
	first, err := stream.Recv()
	if err != nil {
		return err
	}
	if err := apierror.CheckNamespace(first.GetNamespace()); err != nil {
		return err
	}
	name := first.GetFileName()
	if !fs.ValidPath(name) || name == "." || strings.ContainsAny(name, `/\`) || len(name) > longestFileName {
		return invalid("%.80q is not a file's name of at most %d bytes, with no folder", name, longestFileName)
	}
	response := &landfallv1.UploadArtifactResponse{Key: storekey.NewUpload(first.GetNamespace(), name)}
	key, err := artifacts.ParseKey(first.GetNamespace(), response.GetKey())
	if err != nil {
		return storeStatus(err)
	}
	// Before, so that no crash leaves a file that nobody knows of. After, since its time counts from then.
	ctx, namespace := stream.Context(), first.GetNamespace()
	if err := s.noteUpload(ctx, namespace, response.GetKey()); err != nil {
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
	if err := s.artifacts.Put(ctx, key, file); err != nil {
		return storeStatus(err)
	}
	if err := s.noteUpload(ctx, namespace, response.GetKey()); err != nil {
		return err
	}
	return stream.SendAndClose(response)
}

func (s artifactServer) noteUpload(ctx context.Context, namespace, key string) error {
	upload := &orchestratorv1.Upload{Namespace: namespace, Key: key, KeepUntil: timestamppb.New(time.Now().Add(s.config.uploadAge()))}
	return apierror.StoreFailure(s.db.Write(ctx, func(tx *database.Tx) error { return s.uploads.Put(tx, upload) }))
}
