// Package apierror owns the gRPC statuses that several services give the users of the public API.
package apierror

import (
	"context"
	"errors"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/protoadapt"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/landfall-workflows/landfall/pkg/platform/disk"
	"github.com/landfall-workflows/landfall/pkg/spec"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
)

// CheckNamespace refuses what is not a namespace's name.
func CheckNamespace(namespace string) error {
	if faults := validation.IsDNS1123Label(namespace); len(faults) > 0 {
		return status.Errorf(codes.InvalidArgument,
			"namespace: %.80q is not a namespace's name: use up to 63 lower-case letters, digits and '-'", namespace)
	}
	return nil
}

// StoreFailure is the status of an error from the database, which may be nil.
func StoreFailure(err error) error {
	switch {
	case err == nil:
		return nil
	case errors.Is(err, context.Canceled):
		return status.FromContextError(err).Err()
	case errors.Is(err, disk.ErrFull): // Clients would take Unavailable for an outage, and keep retrying.
		return status.Error(codes.ResourceExhausted, err.Error())
	default:
		return status.Errorf(codes.Unavailable, "the database failed, so try again: %v", err)
	}
}

// Refusal carries each of a manifest's problems as a detail.
func Refusal(problems spec.Problems) error {
	return WithDetail(status.New(codes.InvalidArgument, problems.Error()), &landfallv1.Problems{Problems: Problems(problems)})
}

// WithDetail returns a status with a detail added, as an error.
func WithDetail(failure *status.Status, detail protoadapt.MessageV1) error {
	if detailed, err := failure.WithDetails(detail); err == nil {
		failure = detailed
	}
	return failure.Err()
}

// Problems gives problems as the API's messages.
func Problems(problems spec.Problems) []*landfallv1.Problem {
	messages := make([]*landfallv1.Problem, len(problems))
	for i, p := range problems {
		line := int32(p.Line) // files are far shorter
		messages[i] = &landfallv1.Problem{Line: line, Field: p.Field, Message: p.Message, Fix: p.Fix, Warning: p.Warning}
	}
	return messages
}
