package httpapi

import (
	"context"
	"net/http"
	"path"

	"github.com/grpc-ecosystem/grpc-gateway/v2/runtime"
	"google.golang.org/grpc"

	"github.com/landfall-workflows/landfall/pkg/artifact/filestream"
	"github.com/landfall-workflows/landfall/pkg/client"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
	"github.com/landfall-workflows/landfall/services/gateway/internal/transfer"
)

// These routes are written by hand, since they carry an artifact's bytes and not JSON.
const (
	downloadRoute = "GET /v1/namespaces/{namespace}/artifacts/{key...}"
	uploadRoute   = "POST /v1/namespaces/{namespace}/uploads/{file_name}"
)

func serveDownloads(api *runtime.ServeMux, conn *grpc.ClientConn) http.HandlerFunc {
	return asCall(api, landfallv1.ArtifactService_DownloadArtifact_FullMethodName, func(ctx context.Context, w http.ResponseWriter, r *http.Request) error {
		request := &landfallv1.DownloadArtifactRequest{Namespace: r.PathValue("namespace"), Key: r.PathValue("key")}
		stream, err := landfallv1.NewArtifactServiceClient(conn).DownloadArtifact(ctx, request)
		if err != nil {
			return err
		}
		return transfer.Artifact(w, path.Base(request.GetKey()), filestream.From(stream))
	})
}

func serveUploads(api *runtime.ServeMux, conn *grpc.ClientConn) http.HandlerFunc {
	artifacts := client.New(conn)
	return asCall(api, landfallv1.ArtifactService_UploadArtifact_FullMethodName, func(ctx context.Context, w http.ResponseWriter, r *http.Request) error {
		key, err := artifacts.UploadArtifact(ctx, r.PathValue("namespace"), r.PathValue("file_name"), r.Body)
		if err != nil {
			return transfer.BodyFailure(err)
		}
		_, marshaler := runtime.MarshalerForRequest(api, r)
		runtime.ForwardResponseMessage(ctx, api, marshaler, w, r, &landfallv1.UploadArtifactResponse{Key: key})
		return nil
	})
}

// asCall treats headers and errors as the generated routes do. serve returns an error only if it has written nothing.
func asCall(api *runtime.ServeMux, method string, serve func(context.Context, http.ResponseWriter, *http.Request) error) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		ctx, err := runtime.AnnotateContext(r.Context(), api, r, method)
		if err == nil {
			err = serve(ctx, w, r)
		}
		if err != nil {
			writeError(api, w, r, err)
		}
	}
}
