package apierror

import (
	"slices"

	"google.golang.org/genproto/googleapis/rpc/errdetails"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
)

const reasonDeleted = "DELETED"

// Deleted is the error of a request for a workflow that is known to have existed.
func Deleted(code codes.Code, message string) error {
	missing := status.New(code, message)
	if detailed, err := missing.WithDetails(&errdetails.ErrorInfo{Reason: reasonDeleted, Domain: "landfall.io"}); err == nil {
		missing = detailed
	}
	return missing.Err()
}

// WasDeleted reports whether an error came from [Deleted].
func WasDeleted(err error) bool {
	return slices.ContainsFunc(status.Convert(err).Details(), func(detail any) bool {
		info, ok := detail.(*errdetails.ErrorInfo)
		return ok && info.GetReason() == reasonDeleted
	})
}
