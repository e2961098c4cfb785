package guard

import (
	"context"
	"slices"
	"strings"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"

	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
	"github.com/landfall-workflows/landfall/services/gateway/internal/access"
)

// recheckInterval is longer than pkg/client takes to tell a stream that was served from one that was refused.
const recheckInterval = 12 * time.Second

func (g *Guard) stream(service any, stream grpc.ServerStream, info *grpc.StreamServerInfo, handle grpc.StreamHandler) error {
	ctx, err := g.admit(stream.Context(), info.FullMethod)
	if err != nil {
		return err
	}
	if principal := access.FromContext(ctx); principal != nil {
		release, err := g.limits.openStream(principal.User)
		if err != nil {
			return err
		}
		defer release()
	}
	ctx, end := context.WithCancelCause(ctx)
	defer end(nil)
	guarded := &guardedStream{ServerStream: stream, ctx: ctx, end: end, guard: g, method: info.FullMethod}
	err = handle(service, guarded)
	if cause := context.Cause(ctx); err != nil && isRefusal(cause) {
		return cause
	}
	if guarded.allowed != nil && isChange(info.FullMethod, guarded.allowed) {
		g.audit(ctx, info.FullMethod, guarded.allowed, nil, err)
	}
	return err
}

// guardedStream checks the first request, which says what the stream is about, before its handler sees it.
type guardedStream struct {
	grpc.ServerStream

	ctx    context.Context
	end    context.CancelCauseFunc
	guard  *Guard
	method string
	// allowed is that request, once it has passed.
	allowed  any
	uploaded int
}

func (s *guardedStream) Context() context.Context { return s.ctx }

func (s *guardedStream) RecvMsg(request any) error {
	if err := s.ServerStream.RecvMsg(request); err != nil {
		return err
	}
	if err := s.limitUpload(request); err != nil || s.allowed != nil {
		return err
	}
	if err := s.guard.authorize(s.ctx, s.method, request); err != nil {
		return err
	}
	s.allowed = request
	if access.FromContext(s.ctx) != nil && !slices.Contains(public, s.method) && !isTransfer(s.method) {
		go s.recheckAccess()
	}
	return nil
}

// limitUpload limits an upload from the gateway's port to the size of one request, since it has no flow control there.
func (s *guardedStream) limitUpload(request any) error {
	if upload, ok := request.(*landfallv1.UploadArtifactRequest); ok && s.ctx.Value(tokenCheckKey{}) != nil {
		if s.uploaded += len(upload.GetData()); s.uploaded > MaxRequestSize {
			return status.Errorf(codes.ResourceExhausted, "over gRPC an upload may have %d MiB: send a larger one over HTTP", MaxRequestSize>>20)
		}
	}
	return nil
}

// isTransfer is true of the streams that end by themselves, and would have to start over if they were cut.
func isTransfer(method string) bool {
	return strings.HasPrefix(method, "/"+landfallv1.ArtifactService_ServiceDesc.ServiceName+"/")
}

// recheckAccess ends the stream once its token or its permission is gone. If the check itself fails, the stream goes on.
func (s *guardedStream) recheckAccess() {
	for ticks := time.Tick(recheckInterval); ; {
		select {
		case <-s.ctx.Done():
			return
		case <-ticks:
		}
		principal, err := s.guard.authenticate(s.ctx, metadata.ValueFromIncomingContext(s.ctx, "authorization"))
		if err == nil {
			err = s.guard.authorize(access.NewContext(s.ctx, principal), s.method, s.allowed)
		}
		if isRefusal(err) {
			s.end(err)
		}
	}
}

func isRefusal(err error) bool {
	return status.Code(err) == codes.Unauthenticated || status.Code(err) == codes.PermissionDenied
}
