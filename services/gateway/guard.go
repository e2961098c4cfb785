package gateway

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

	"github.com/landfall-workflows/landfall/pkg/api/identity"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
	"github.com/landfall-workflows/landfall/services/gateway/internal/access"
)

// guard stands before every call: it finds who calls, holds them to their limits, checks their
// rights, and records what they change.
type guard struct {
	// tokens is nil if there is no authentication.
	tokens *access.Authenticator
	quotas *quotas
	logger *slog.Logger
}

func newGuard(config Config, logger *slog.Logger) (g *guard, err error) {
	g = &guard{logger: logger}
	if g.quotas, err = newQuotas(config.RateLimit); err == nil && config.Authenticates() {
		g.tokens, err = access.New(config.Auth)
	}
	return g, err
}

func (g *guard) serverOptions() []grpc.ServerOption {
	return []grpc.ServerOption{
		grpc.ChainUnaryInterceptor(countCall, g.call), grpc.ChainStreamInterceptor(countStream, g.stream, keepAlive), grpc.MaxRecvMsgSize(maxRequestSize),
	}
}

func (g *guard) call(ctx context.Context, request any, info *grpc.UnaryServerInfo, handle grpc.UnaryHandler) (response any, err error) {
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

type principalKey struct{}

// principalOf is nil if there is no authentication, and in a public call without a token.
func principalOf(ctx context.Context) *access.Principal {
	principal, _ := ctx.Value(principalKey{}).(*access.Principal)
	return principal
}

// admit gives the context of a call whose caller is known and within their rate.
func (g *guard) admit(ctx context.Context, method string) (context.Context, error) {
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
	if err := g.quotas.spend(principal.User); err != nil {
		return nil, err
	}
	return identity.Forward(context.WithValue(ctx, principalKey{}, principal), principal.User)
}

func (g *guard) authenticate(ctx context.Context, headers []string) (*access.Principal, error) {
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
		return nil, slowDown(err.Error())
	case err != nil:
		return nil, g.undecided(ctx, err)
	}
	return principal, nil
}

// rightsFor gives what a request needs, in a call that has been admitted.
func rightsFor(method string, request any) []access.Right {
	if slices.Contains(public, method) {
		return nil
	}
	return rules[method](request)
}

func isChange(method string, request any) bool {
	return slices.ContainsFunc(rightsFor(method, request), func(r access.Right) bool { return !r.Verb.Reads() })
}

// authorize refuses a request whose caller lacks a right that it needs.
func (g *guard) authorize(ctx context.Context, method string, request any) error {
	for _, right := range rightsFor(method, request) {
		switch allowed, err := may(ctx, right); {
		case err != nil:
			return g.undecided(ctx, err)
		case !allowed:
			err = status.Error(codes.PermissionDenied, principalOf(ctx).Denial(right))
			g.audit(ctx, method, request, nil, err)
			return err
		}
	}
	return nil
}

// may reports whether the caller of a call that is not public has a right.
func may(ctx context.Context, right access.Right) (bool, error) {
	if principal := principalOf(ctx); principal != nil {
		return principal.May(ctx, right)
	}
	return true, nil
}

// undecided keeps the cause, which tells of our own network, from a caller who may be anyone.
func (g *guard) undecided(ctx context.Context, cause error) error {
	if ctx.Err() != nil {
		return status.FromContextError(ctx.Err()).Err()
	}
	g.logger.WarnContext(ctx, "cannot check a caller's access", "error", cause)
	return withDetail(status.New(codes.Unavailable, "access cannot be checked just now; the gateway's log says why"),
		&errdetails.ResourceInfo{ResourceType: "service", ResourceName: "authentication"})
}

func (g *guard) audit(ctx context.Context, method string, request, response any, err error) {
	var user *landfallv1.User
	if principal := principalOf(ctx); principal != nil {
		user = principal.User
	}
	g.logger.InfoContext(ctx, "audit", auditAttributes(user, method, request, response, err)...)
}
