// Package guard checks every call to the public API: it authenticates the caller, applies their rate
// limits, checks their permissions, and writes the audit log. permissions.go says what each call needs.
package guard

import (
	"context"
	"errors"
	"log/slog"
	"slices"
	"strings"

	"google.golang.org/genproto/googleapis/rpc/errdetails"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"

	"github.com/landfall-workflows/landfall/pkg/api/apierror"
	"github.com/landfall-workflows/landfall/pkg/api/identity"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
	"github.com/landfall-workflows/landfall/services/gateway/internal/access"
)

// Guard provides the interceptors of the API's gRPC server.
type Guard struct {
	// tokens is nil if there is no authentication.
	tokens *access.Authenticator
	limits *limits
	logger *slog.Logger
}

// New checks the config. If that has no way to sign in, every caller may do anything.
func New(auth access.Config, limit RateLimit, logger *slog.Logger) (g *Guard, err error) {
	g = &Guard{logger: logger}
	if g.limits, err = newLimits(limit); err == nil && len(auth.Methods()) > 0 {
		g.tokens, err = access.New(auth)
	}
	return g, err
}

// Issuer is nil unless OIDC is configured.
func (g *Guard) Issuer() *access.Issuer { return g.tokens.Issuer() }

// ServerOptions put the guard in front of every handler of a server.
func (g *Guard) ServerOptions() []grpc.ServerOption {
	return []grpc.ServerOption{grpc.ChainUnaryInterceptor(countCall, g.call), grpc.ChainStreamInterceptor(countStream, g.stream), grpc.MaxRecvMsgSize(MaxRequestSize)}
}

func (g *Guard) call(ctx context.Context, request any, info *grpc.UnaryServerInfo, handle grpc.UnaryHandler) (response any, err error) {
	if ctx, err = g.admit(ctx, info.FullMethod); err != nil {
		return nil, err
	}
	changes := isChange(info.FullMethod, request)
	if changes { // The spans of reads would outnumber the workflows' traces.
		var end func(error)
		ctx, end = traceCall(ctx, info.FullMethod)
		defer func() { end(err) }()
	}
	if err := g.authorize(ctx, info.FullMethod, request); err != nil {
		return nil, err
	}
	if response, err = handle(ctx, request); changes {
		g.audit(ctx, info.FullMethod, request, response, err)
	}
	return response, err
}

// admit authenticates the caller and applies their rate limit. The context that it returns says who they are.
func (g *Guard) admit(ctx context.Context, method string) (context.Context, error) {
	headers, isPublic := metadata.ValueFromIncomingContext(ctx, "authorization"), slices.Contains(public, method)
	switch {
	case !isPublic && rules[method] == nil:
		return nil, status.Errorf(codes.PermissionDenied, "%s has no access rule, so nobody may call it", method)
	case g.tokens == nil, isPublic && len(headers) == 0:
		return ctx, nil
	}
	principal, err := g.identify(ctx, headers)
	if err != nil {
		return nil, err
	}
	if err := g.limits.allowCall(principal.User); err != nil {
		return nil, err
	}
	return identity.Forward(access.NewContext(ctx, principal), principal.User)
}

func (g *Guard) authenticate(ctx context.Context, headers []string) (*access.Principal, error) {
	if len(headers) == 0 {
		return nil, status.Error(codes.Unauthenticated, "this server needs a token, in the header \"Authorization: Bearer TOKEN\"")
	}
	words := strings.Fields(headers[0])
	if len(headers) > 1 || len(words) != 2 || !strings.EqualFold(words[0], "Bearer") || len(words[1]) > maxTokenSize {
		return nil, status.Errorf(codes.Unauthenticated, "there must be one Authorization header: \"Bearer \" and a token of at most %d bytes", maxTokenSize)
	}
	principal, err := g.tokens.Authenticate(ctx, words[1])
	switch {
	case errors.Is(err, access.ErrBadToken):
		return nil, status.Error(codes.Unauthenticated, err.Error())
	case errors.Is(err, access.ErrBusy):
		return nil, rateLimited(err.Error())
	case err != nil:
		return nil, g.unavailable(ctx, err)
	}
	return principal, nil
}

// permissionsFor gives what a request needs, in a call that has been admitted.
func permissionsFor(method string, request any) []access.Permission {
	if slices.Contains(public, method) {
		return nil
	}
	return rules[method](request)
}

func isChange(method string, request any) bool {
	return slices.ContainsFunc(permissionsFor(method, request), func(r access.Permission) bool { return !r.Verb.Reads() })
}

// authorize refuses a request whose caller lacks a permission that it needs.
func (g *Guard) authorize(ctx context.Context, method string, request any) error {
	for _, permission := range permissionsFor(method, request) {
		switch allowed, err := access.May(ctx, permission); {
		case err != nil:
			return g.unavailable(ctx, err)
		case !allowed:
			err = status.Error(codes.PermissionDenied, access.FromContext(ctx).Denial(permission))
			g.audit(ctx, method, request, nil, err)
			return err
		}
	}
	return nil
}

// unavailable only logs the cause, since that describes our own network and the caller may be anyone.
func (g *Guard) unavailable(ctx context.Context, cause error) error {
	if ctx.Err() != nil {
		return status.FromContextError(ctx.Err()).Err()
	}
	g.logger.WarnContext(ctx, "cannot check a caller's access", "error", cause)
	return apierror.WithDetail(status.New(codes.Unavailable, "access cannot be checked just now; the gateway's log says why"),
		&errdetails.ResourceInfo{ResourceType: "service", ResourceName: "authentication"})
}

func (g *Guard) audit(ctx context.Context, method string, request, response any, err error) {
	var user *landfallv1.User
	if principal := access.FromContext(ctx); principal != nil {
		user = principal.User
	}
	g.logger.InfoContext(ctx, "audit", auditAttributes(user, method, request, response, err)...)
}
