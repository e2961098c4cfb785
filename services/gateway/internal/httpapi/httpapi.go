// Package httpapi is the HTTP server on the gateway's port. It hands gRPC calls to the gRPC server,
// turns HTTP/JSON requests into such calls, and routes to Argo's API, the sign-in and the web UI.
package httpapi

import (
	"context"
	"fmt"
	"log/slog"
	"maps"
	"net/http"
	"net/url"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/grpc-ecosystem/grpc-gateway/v2/runtime"
	"google.golang.org/grpc"
	"google.golang.org/grpc/metadata"
	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"

	"github.com/landfall-workflows/landfall/pkg/platform/tracing"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
	"github.com/landfall-workflows/landfall/services/gateway/internal/argoapi"
	"github.com/landfall-workflows/landfall/services/gateway/internal/guard"
	"github.com/landfall-workflows/landfall/services/gateway/internal/signin"
	"github.com/landfall-workflows/landfall/services/gateway/internal/webui"
)

const (
	maxUploadSize = 1 << 30
	maxHeaderSize = 64 << 10
)

// generatedRoutes holds the HTTP/JSON translation of each public service.
var generatedRoutes = []func(context.Context, *runtime.ServeMux, *grpc.ClientConn) error{
	landfallv1.RegisterInfoServiceHandler,
	landfallv1.RegisterWorkflowServiceHandler,
	landfallv1.RegisterTemplateServiceHandler,
	landfallv1.RegisterLogServiceHandler,
	landfallv1.RegisterExplainServiceHandler,
	landfallv1.RegisterDoctorServiceHandler,
	landfallv1.RegisterCronServiceHandler,
	landfallv1.RegisterSemaphoreServiceHandler,
	landfallv1.RegisterEventServiceHandler,
	landfallv1.RegisterObjectServiceHandler,
}

// Routes returns the handler of each route, by its pattern for an [http.ServeMux]. conn leads to the guarded gRPC server.
func Routes(ctx context.Context, conn *grpc.ClientConn, g *guard.Guard, logger *slog.Logger) (map[string]http.Handler, error) {
	// Unlike grpc-gateway's default, this marshaler refuses a field that it does not know.
	marshaler := &runtime.JSONPb{MarshalOptions: protojson.MarshalOptions{EmitDefaultValues: true}}
	api := runtime.NewServeMux(
		runtime.WithMetadata(forwardTraceparent), runtime.WithMarshalerOption(runtime.MIMEWildcard, marshaler), runtime.WithForwardResponseOption(unbuffered),
		runtime.WithErrorHandler(withoutSecrets))
	for _, register := range generatedRoutes {
		if err := register(ctx, api, conn); err != nil {
			return nil, fmt.Errorf("register HTTP routes: %w", err)
		}
	}
	routes, err := webui.Handlers()
	if err != nil {
		return nil, err
	}
	maps.Copy(routes, signin.Handlers(conn, g.Issuer(), logger))
	routes["GET /v1/openapi.json"] = http.HandlerFunc(serveOpenAPI)
	routes["GET /healthz"] = http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprintln(w, "ok") })

	calls := argoapi.Handlers(conn)
	calls["/v1/"], calls[downloadRoute], calls[uploadRoute] = api, serveDownloads(api, conn), serveUploads(api, conn)
	for pattern, handler := range calls {
		routes[pattern] = checkBeforeDecoding(api, g, handler)
	}
	return routes, nil
}

// NewServer serves gRPC and the routes on one port. With loopbackOnly it answers to no other Host.
func NewServer(grpcServer http.Handler, routes map[string]http.Handler, loopbackOnly bool, logger *slog.Logger) *http.Server {
	mux := http.NewServeMux()
	for pattern, handler := range routes {
		var limit int64 = guard.MaxRequestSize
		if pattern == uploadRoute || pattern == argoapi.UploadRoute {
			limit = maxUploadSize
		}
		mux.Handle(pattern, limitBody(limit, handler))
	}
	var protocols http.Protocols
	protocols.SetHTTP1(true)
	protocols.SetHTTP2(true)
	protocols.SetUnencryptedHTTP2(true)
	return &http.Server{
		Handler:           rejectCrossOrigin(splitProtocols(grpcServer, signin.FromCookies(mux)), loopbackOnly),
		Protocols:         &protocols,
		HTTP2:             &http.HTTP2Config{SendPingTimeout: 30 * time.Second},
		ReadHeaderTimeout: 10 * time.Second,
		MaxHeaderBytes:    maxHeaderSize,
		IdleTimeout:       5 * time.Minute,
		ErrorLog:          slog.NewLogLogger(logger.Handler(), slog.LevelWarn),
	}
}

func splitProtocols(grpcCalls, others http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch {
		case !strings.HasPrefix(r.Header.Get("Content-Type"), "application/grpc"):
			// No browser may take a reply that holds users' text for a page or a script.
			w.Header().Set("X-Content-Type-Options", "nosniff")
			others.ServeHTTP(w, r)
		case r.ProtoMajor == 2:
			grpcCalls.ServeHTTP(w, r)
		default:
			http.Error(w, "gRPC needs HTTP/2, but a proxy passed this call on as "+r.Proto, http.StatusHTTPVersionNotSupported)
		}
	})
}

// limitBody refuses a body that says it is too large without reading it, and cuts off one that does not say.
func limitBody(limit int64, next http.Handler) http.Handler {
	next = http.MaxBytesHandler(next, limit)
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.ContentLength > limit {
			http.Error(w, fmt.Sprintf("the request is over the limit of %d MiB", limit>>20), http.StatusRequestEntityTooLarge)
			return
		}
		next.ServeHTTP(w, r)
	})
}

// checkBeforeDecoding refuses a URL whose text cannot go into a request, which gRPC would report as an
// internal error, and a body whose sender has no valid token.
func checkBeforeDecoding(api *runtime.ServeMux, g *guard.Guard, next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		query, _ := url.QueryUnescape(r.URL.RawQuery) // The API reports a malformed one.
		if !utf8.ValidString(r.URL.Path) || !utf8.ValidString(query) {
			http.Error(w, "the URL is not UTF-8 text", http.StatusBadRequest)
			return
		}
		if r.Method != http.MethodGet {
			if err := g.CheckToken(r); err != nil {
				writeError(api, w, r, err)
				return
			}
		}
		next.ServeHTTP(w, r)
	})
}

func writeError(api *runtime.ServeMux, w http.ResponseWriter, r *http.Request, err error) {
	_, marshaler := runtime.MarshalerForRequest(api, r)
	runtime.HTTPError(r.Context(), api, marshaler, w, r, err)
}

// serveOpenAPI needs no token, since the document is the same on every server.
func serveOpenAPI(w http.ResponseWriter, _ *http.Request) {
	w.Header().Set("Content-Type", "application/json")
	fmt.Fprint(w, landfallv1.OpenAPI)
}

// forwardTraceparent lets a call over HTTP/JSON join its caller's trace.
func forwardTraceparent(_ context.Context, r *http.Request) metadata.MD {
	if traceparent := tracing.Valid(r.Header.Get(tracing.Header)); traceparent != "" {
		return metadata.Pairs(tracing.Header, traceparent)
	}
	return nil
}

// unbuffered has nginx pass on a stream's messages as they come. grpc-gateway opens a stream with no message.
func unbuffered(_ context.Context, w http.ResponseWriter, message proto.Message) error {
	if message == nil {
		w.Header().Set("X-Accel-Buffering", "no")
	}
	return nil
}
