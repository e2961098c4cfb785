// Package argoapi owns the translation of Argo's REST API into calls of Landfall's public API.
// It has no permissions of its own: each call carries the Authorization header of the request.
package argoapi

import (
	"cmp"
	"context"
	"encoding/json"
	"io"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/grpc-ecosystem/grpc-gateway/v2/runtime"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/landfall-workflows/landfall/pkg/client"
	"github.com/landfall-workflows/landfall/pkg/platform/tracing"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
	"github.com/landfall-workflows/landfall/services/gateway/internal/transfer"
)

// retryTimeout is how long a request that makes many calls waits out the caller's rate limit, for each.
const retryTimeout = 15 * time.Second

type api struct {
	// Client gives up at once. retrying is for the later calls of a request.
	*client.Client

	retrying   *client.Client
	semaphores landfallv1.SemaphoreServiceClient
	info       landfallv1.InfoServiceClient
}

// handler serves a route. It returns an error only if it has written nothing.
type handler func(*api, http.ResponseWriter, *http.Request) error

// Handlers returns the handler of each of Argo's routes, by its pattern for an [http.ServeMux].
func Handlers(conn *grpc.ClientConn) map[string]http.Handler {
	a := &api{client.New(conn), client.New(conn), landfallv1.NewSemaphoreServiceClient(conn), landfallv1.NewInfoServiceClient(conn)}
	a.Patience, a.retrying.Patience = 0, retryTimeout
	handlers := map[string]http.Handler{}
	for pattern, serve := range routes {
		handlers[pattern] = http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			ctx, err := asCaller(r)
			if err == nil {
				err = serve(a, w, r.WithContext(ctx))
			}
			if err != nil {
				writeError(w, err)
			}
		})
	}
	return handlers
}

func asCaller(r *http.Request) (context.Context, error) {
	ctx := tracing.Pass(r.Context(), r.Header.Get(tracing.Header))
	for _, value := range r.Header.Values("Authorization") {
		if strings.ContainsFunc(value, func(c rune) bool { return c < ' ' || c > '~' }) {
			return nil, status.Error(codes.Unauthenticated, "the Authorization header is not printable ASCII")
		}
		// The argo CLI sends an empty header when it has no token.
		if value != "" {
			ctx = metadata.AppendToOutgoingContext(ctx, "authorization", value)
		}
	}
	return ctx, nil
}

// empty is the reply "{}".
type empty struct{}

// reply makes a handler that answers with JSON.
func reply[Out any](serve func(*api, *http.Request) (Out, error)) handler {
	return func(a *api, w http.ResponseWriter, r *http.Request) error {
		out, err := serve(a, r)
		if err != nil {
			return err
		}
		text, err := parseFields(r.URL.Query().Get("fields")).encode(out)
		if err == nil {
			writeJSON(w, http.StatusOK, text)
		}
		return err
	}
}

// withBody is reply for a request that has a JSON body. As in Argo, that may be empty or have unknown fields.
func withBody[In, Out any](serve func(*api, *http.Request, In) (Out, error)) handler {
	return reply(func(a *api, r *http.Request) (out Out, err error) {
		var in In
		body, err := io.ReadAll(r.Body)
		if err == nil && len(body) > 0 {
			err = json.Unmarshal(body, &in)
		}
		if err != nil {
			return out, transfer.BodyFailure(err)
		}
		return serve(a, r, in)
	})
}

func invalid(format string, args ...any) error {
	return status.Errorf(codes.InvalidArgument, format, args...)
}

func writeError(w http.ResponseWriter, err error) {
	failure := status.Convert(err)
	text, _ := json.Marshal(struct { //nolint:errchkjson // A number and a string cannot fail.
		Code    codes.Code `json:"code"`
		Message string     `json:"message"`
	}{failure.Code(), failure.Message()})
	if failure.Code() == codes.Unauthenticated {
		w.Header().Set("WWW-Authenticate", "Bearer")
	}
	writeJSON(w, runtime.HTTPStatusFromCode(failure.Code()), text)
}

func writeJSON(w http.ResponseWriter, code int, text []byte) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(code)
	_, _ = w.Write(text) // Nobody is left to tell.
}

// query parses a request's parameters, and keeps the first error. One that is not set gives the zero value.
type query struct {
	url.Values

	err error
}

func queryOf(r *http.Request) *query { return &query{Values: r.URL.Query()} }

func (q *query) count(key string) int32 {
	// The argo CLI writes large numbers with an exponent.
	count, err := strconv.ParseFloat(cmp.Or(q.Get(key), "0"), 64)
	if err != nil || count < 0 || count != float64(int32(count)) {
		q.err = cmp.Or(q.err, invalid("%s: %.80q is not a whole number from 0 to 2147483647", key, q.Get(key)))
	}
	return int32(count)
}

func (q *query) time(key string) *timestamppb.Timestamp {
	if q.Get(key) == "" {
		return nil
	}
	at, err := time.Parse(time.RFC3339, q.Get(key))
	if err != nil {
		q.err = cmp.Or(q.err, invalid("%s: %.80q is not a time in RFC 3339", key, q.Get(key)))
	}
	return timestamppb.New(at)
}
