package guard

import (
	"bytes"
	"context"
	"io"
	"net/http"
	"slices"

	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
	"github.com/landfall-workflows/landfall/services/gateway/internal/access"
)

// A request is decoded before any interceptor sees it, and may then take many times its size in
// memory. So its token is checked first, and only a caller who has signed in can cause that.

const (
	// messagePrefixSize is what gRPC puts before a message. All zeros make an empty one.
	messagePrefixSize = 5
	// maxPublicRequestSize is for the calls that need no token.
	maxPublicRequestSize = 4 << 10
)

// tokenCheck is the result of checking a call's token before it is decoded.
type tokenCheck struct {
	principal *access.Principal
	err       error
}

type tokenCheckKey struct{}

// WrapGRPC checks a call's token and limits its body. As an HTTP handler, a gRPC server has no flow
// control: it would keep all that a client sends, read or not.
func (g *Guard) WrapGRPC(server http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var found tokenCheck
		if g.tokens != nil {
			found.principal, found.err = g.authenticate(r.Context(), r.Header.Values("Authorization"))
		}
		r = r.WithContext(context.WithValue(r.Context(), tokenCheckKey{}, found))
		switch {
		case slices.Contains(public, r.URL.Path):
			r.Body = http.MaxBytesReader(w, r.Body, maxPublicRequestSize)
		case found.err != nil: // The interceptor gives the refusal, but only once there is a message.
			r.Body = io.NopCloser(bytes.NewReader(make([]byte, messagePrefixSize)))
		case r.URL.Path == landfallv1.ArtifactService_UploadArtifact_FullMethodName: // limitUpload refuses it sooner, with a better message.
			r.Body = http.MaxBytesReader(w, r.Body, 2*(messagePrefixSize+MaxRequestSize))
		default:
			r.Body = http.MaxBytesReader(w, r.Body, messagePrefixSize+MaxRequestSize)
		}
		server.ServeHTTP(w, r)
	})
}

// identify checks a call's token, unless WrapGRPC has.
func (g *Guard) identify(ctx context.Context, headers []string) (*access.Principal, error) {
	if found, checked := ctx.Value(tokenCheckKey{}).(tokenCheck); checked {
		return found.principal, found.err
	}
	return g.authenticate(ctx, headers)
}

// CheckToken authenticates an HTTP request before its body is decoded. No route that takes a body is public.
func (g *Guard) CheckToken(r *http.Request) (err error) {
	if g.tokens != nil {
		_, err = g.authenticate(r.Context(), r.Header.Values("Authorization"))
	}
	return err
}
