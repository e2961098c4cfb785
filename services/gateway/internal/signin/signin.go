// Package signin owns how a browser gets and keeps its bearer token. The token lives in cookies that
// scripts cannot read, and becomes the Authorization header of our own pages' requests. The gateway
// stores no session, so any replica serves any browser, and a browser passes the same checks as every client.
package signin

import (
	"context"
	"encoding/json"
	"log/slog"
	"net/http"
	"strings"

	"github.com/grpc-ecosystem/grpc-gateway/v2/runtime"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"

	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
	"github.com/landfall-workflows/landfall/services/gateway/internal/access"
)

type service struct {
	info landfallv1.InfoServiceClient
	// issuer is nil without OIDC.
	issuer *access.Issuer
	logger *slog.Logger
}

// Handlers returns the handler of each route that signs in or out, by its pattern for an [http.ServeMux].
func Handlers(conn grpc.ClientConnInterface, issuer *access.Issuer, logger *slog.Logger) map[string]http.Handler {
	s := &service{landfallv1.NewInfoServiceClient(conn), issuer, logger}
	handlers := map[string]http.Handler{
		"POST /auth/session":   http.HandlerFunc(s.signInWithToken),
		"DELETE /auth/session": http.HandlerFunc(signOut),
	}
	if issuer != nil {
		handlers["GET /auth/login"] = http.HandlerFunc(s.redirectToIssuer)
		handlers["GET "+callbackPath] = http.HandlerFunc(s.handleCallback)
	}
	return handlers
}

// signInWithToken keeps the token of the request's own Authorization header.
func (s *service) signInWithToken(w http.ResponseWriter, r *http.Request) {
	token, _ := strings.CutPrefix(r.Header.Get("Authorization"), "Bearer ")
	if err := s.check(r.Context(), token); err != nil {
		refusal := status.Convert(err)
		w.Header().Set("Content-Type", "application/json")
		w.WriteHeader(runtime.HTTPStatusFromCode(refusal.Code()))
		_ = json.NewEncoder(w).Encode(refusal.Proto()) // Nobody is left to tell.
		return
	}
	storeToken(w, r, token)
	w.WriteHeader(http.StatusNoContent)
}

func signOut(w http.ResponseWriter, r *http.Request) {
	storeToken(w, r, "")
	w.WriteHeader(http.StatusNoContent)
}

// check asks the API, so that the guard's limits hold here too.
func (s *service) check(ctx context.Context, token string) error {
	if token == "" || strings.ContainsFunc(token, invalidInCookie) {
		return status.Error(codes.Unauthenticated, `a token is one word of printable ASCII, without " ; , or \`)
	}
	ctx = metadata.AppendToOutgoingContext(ctx, "authorization", "Bearer "+token)
	info, err := s.info.GetInfo(ctx, &landfallv1.GetInfoRequest{})
	if err == nil && info.GetUser() == nil {
		return status.Error(codes.FailedPrecondition, "this server takes no tokens")
	}
	return err
}
