// Package rpcerror gives the collector's errors their gRPC codes.
package rpcerror

import (
	"context"
	"errors"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/landfall-workflows/landfall/services/collector/internal/attempt"
	"github.com/landfall-workflows/landfall/services/collector/internal/store"
)

// ErrStopped ends a long poll, which its caller then takes to another replica.
var ErrStopped = status.Error(codes.Unavailable, "the collector is shutting down")

// From leaves nil and a status as they are. Only a refusal gets a code that executors take as final:
// any other error is the database's, and worth a retry.
func From(err error) error {
	if _, isStatus := status.FromError(err); isStatus {
		return err
	}
	code := codes.Unavailable
	switch {
	case errors.Is(err, store.ErrUnknown):
		code = codes.NotFound
	case errors.Is(err, attempt.ErrDenied):
		code = codes.PermissionDenied
	case errors.Is(err, attempt.ErrClaimed), errors.Is(err, attempt.ErrEnded):
		code = codes.FailedPrecondition
	case errors.Is(err, context.Canceled):
		code = codes.Canceled
	}
	return status.Error(code, err.Error())
}

// Invalid refuses a malformed request.
func Invalid(format string, args ...any) error {
	return status.Errorf(codes.InvalidArgument, format, args...)
}
