// Package idempotency owns how a service tells the repeat of a request, which gets the first one's
// answer, from a different request with the same idempotency key, which is refused.
package idempotency

import (
	"bytes"
	"context"
	"crypto/sha256"
	"strings"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"

	"github.com/landfall-workflows/landfall/pkg/api/apierror"
	"github.com/landfall-workflows/landfall/pkg/api/identity"
)

const (
	maxKey       = 256
	reasonReused = "IDEMPOTENCY_KEY_REUSED"
)

// Request is any request that takes an idempotency key.
type Request interface {
	proto.Message
	GetIdempotencyKey() string
}

// Key is what is stored with the thing that a request makes. It is the zero value if the request has no key.
type Key struct {
	// Text is the key, scoped to the user who sent it.
	Text string
	// Digest stands for the request's type and all of its fields.
	Digest []byte
}

// KeyOf must be given the request as it arrived. The error is a gRPC status.
func KeyOf(ctx context.Context, request Request) (Key, error) {
	text := request.GetIdempotencyKey()
	if text == "" {
		return Key{}, nil
	}
	if len(text) > maxKey || strings.ContainsRune(text, 0) {
		return Key{}, status.Errorf(codes.InvalidArgument, "idempotency_key: must be text of at most %d bytes", maxKey)
	}
	content, err := proto.MarshalOptions{Deterministic: true}.MarshalAppend([]byte(proto.MessageName(request)), request)
	if err != nil {
		return Key{}, status.Error(codes.InvalidArgument, err.Error())
	}
	digest := sha256.Sum256(content)
	return Key{Text: identity.ScopeKey(ctx, text), Digest: digest[:]}, nil
}

// Check refuses the request unless it repeats the earlier one with its key, which had that digest and made
// the thing of that kind and name. A key that was stored without a digest takes any request for a repeat.
func (k Key) Check(earlier []byte, kind, name string) error {
	if len(earlier) == 0 || bytes.Equal(earlier, k.Digest) {
		return nil
	}
	refusal := status.Newf(codes.AlreadyExists,
		"idempotency_key: a request with this key and other content has made the %s %q: send that request again, or use a new key", kind, name)
	return apierror.WithReason(refusal, reasonReused, map[string]string{"kind": kind, "name": name})
}

// Reused reports whether an error came from [Key.Check].
func Reused(err error) bool { return apierror.HasReason(err, reasonReused) }
