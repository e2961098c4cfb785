// Package validate checks the request fields that several of the orchestrator's APIs have. Its errors are gRPC statuses.
package validate

import (
	"cmp"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/landfall-workflows/landfall/pkg/api/apierror"
)

// The number of items on a page of a list.
const (
	DefaultPageSize = 100
	MaxPageSize     = 1000
)

// PageSize returns the size of the page for which a request asks.
func PageSize(requested int32) (int, error) {
	if requested < 0 {
		return 0, status.Error(codes.InvalidArgument, "page_size: must not be negative")
	}
	return min(cmp.Or(int(requested), DefaultPageSize), MaxPageSize), nil
}

// TokenError rejects a page token.
func TokenError(token string) error {
	return status.Errorf(codes.InvalidArgument, "page_token: %.80q is not a token that this server gave", token)
}

// Scope checks a namespace that may be empty, to mean the cluster.
func Scope(namespace string) error {
	if namespace == "" {
		return nil
	}
	return apierror.CheckNamespace(namespace)
}
