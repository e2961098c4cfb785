package apierror

import (
	"slices"

	"google.golang.org/genproto/googleapis/rpc/errdetails"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
)

const reasonDeleted = "DELETED"

// WithReason adds a reason that programs can test for, and metadata, which may be nil.
func WithReason(failure *status.Status, reason string, metadata map[string]string) error {
	return WithDetail(failure, &errdetails.ErrorInfo{Reason: reason, Domain: "landfall.io", Metadata: metadata})
}

// HasReason reports whether an error came from [WithReason], with this reason.
func HasReason(err error, reason string) bool {
	return slices.ContainsFunc(status.Convert(err).Details(), func(detail any) bool {
		info, ok := detail.(*errdetails.ErrorInfo)
		return ok && info.GetReason() == reason
	})
}

// Deleted is the error of a request for a workflow that is known to have existed.
func Deleted(code codes.Code, message string) error {
	return WithReason(status.New(code, message), reasonDeleted, nil)
}

// WasDeleted reports whether an error came from [Deleted].
func WasDeleted(err error) bool { return HasReason(err, reasonDeleted) }
