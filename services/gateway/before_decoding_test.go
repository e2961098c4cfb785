package gateway_test

import (
	"bufio"
	"bytes"
	"context"
	"encoding/binary"
	"fmt"
	"io"
	"net"
	"net/http"
	"strconv"
	"strings"
	"testing"
	"time"

	sdk "go.opentelemetry.io/otel/sdk/trace"
	"go.opentelemetry.io/otel/sdk/trace/tracetest"
	"go.opentelemetry.io/otel/trace"
	"google.golang.org/grpc/codes"
	healthpb "google.golang.org/grpc/health/grpc_health_v1"
	reflectionpb "google.golang.org/grpc/reflection/grpc_reflection_v1"
	"google.golang.org/grpc/status"

	"github.com/landfall-workflows/landfall/pkg/platform/tracing"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
	"github.com/landfall-workflows/landfall/services/gateway/internal/guard"
)

// A gateway that waits for a body which never comes fails these tests after this long.
const refusalTimeout = time.Minute

func TestAnUnauthenticatedBodyIsRefusedUnread(t *testing.T) {
	g := startGuarded(t, guard.RateLimit{})
	for _, request := range []string{
		"POST /v1/namespaces/team/workflows", "POST /v1/namespaces/team/uploads/x", "POST /api/v1/workflows/team", "PUT /api/v1/workflow-templates/team/x",
	} {
		conn, err := net.Dial("tcp", g.address)
		check(t, err)
		t.Cleanup(func() { conn.Close() })
		check(t, conn.SetDeadline(time.Now().Add(refusalTimeout)))
		fmt.Fprintf(conn, "%s HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer wrong\r\nContent-Length: %d\r\n\r\n", request, 10<<20)
		response, err := http.ReadResponse(bufio.NewReader(conn), nil)
		check(t, err)
		if response.Body.Close(); response.StatusCode != http.StatusUnauthorized {
			t.Errorf("%s: got %s", request, response.Status)
		}
	}
}

func TestAnUnauthenticatedMessageIsRefusedUnread(t *testing.T) {
	g := startGuarded(t, guard.RateLimit{})
	ctx, cancel := context.WithTimeout(t.Context(), refusalTimeout)
	defer cancel()
	rest, unsent := io.Pipe()
	context.AfterFunc(ctx, func() { unsent.Close() })
	body := io.MultiReader(bytes.NewReader(binary.BigEndian.AppendUint32([]byte{0}, 10<<20)), rest)
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, "http://"+g.address+landfallv1.WorkflowService_SubmitWorkflow_FullMethodName, body)
	check(t, err)
	request.Header.Set("Content-Type", "application/grpc")
	transport := &http.Transport{Protocols: &http.Protocols{}}
	transport.Protocols.SetUnencryptedHTTP2(true)
	defer transport.CloseIdleConnections()

	response, err := transport.RoundTrip(request)
	check(t, err)
	unsent.Close()
	defer response.Body.Close()
	_, err = io.Copy(io.Discard, response.Body)
	check(t, err)
	if got := response.Trailer.Get("Grpc-Status"); got != strconv.Itoa(int(codes.Unauthenticated)) {
		t.Errorf("got the code %q", got)
	}
}

func TestPublicCallTakesOnlyASmallMessage(t *testing.T) {
	g := startGuarded(t, guard.RateLimit{})
	_, err := healthpb.NewHealthClient(g.conn).Check(t.Context(), &healthpb.HealthCheckRequest{Service: strings.Repeat("x", 1<<20)})
	if !strings.Contains(status.Convert(err).Message(), "too large") {
		t.Errorf("got %.200v", err)
	}
}

func TestStreamTakesNoMoreThanOneRequestMay(t *testing.T) {
	g := startGuarded(t, guard.RateLimit{})
	stream, err := reflectionpb.NewServerReflectionClient(g.conn).ServerReflectionInfo(g.as(teamToken))
	check(t, err)
	request := &reflectionpb.ServerReflectionRequest{
		Host: strings.Repeat("x", 8<<20), MessageRequest: &reflectionpb.ServerReflectionRequest_ListServices{},
	}
	for sent := 1; sent <= 3; sent++ {
		_ = stream.Send(request) // Recv says why it failed.
		if _, err := stream.Recv(); (err != nil) != (sent == 3) {
			t.Fatalf("after %d MiB: got %v", 8*sent, err)
		}
	}
}

func TestAnUnauthenticatedCallMakesNoSpan(t *testing.T) {
	recorder := tracetest.NewSpanRecorder()
	provider := sdk.NewTracerProvider(sdk.WithSpanProcessor(recorder), sdk.WithSampler(sdk.AlwaysSample()))
	tracing.Install(map[tracing.Tracer]trace.Tracer{tracing.Gateway: provider.Tracer("")})
	t.Cleanup(func() { tracing.Install(nil) })
	g := startGuarded(t, guard.RateLimit{})
	for token, want := range map[string]int{"": 0, "wrong": 0, viewerToken: 1, teamToken: 1} {
		recorder.Reset()
		_, err := landfallv1.NewWorkflowServiceClient(g.conn).SubmitWorkflow(g.as(token), &landfallv1.SubmitWorkflowRequest{Namespace: "team"})
		if got := len(recorder.Ended()); got != want {
			t.Errorf("the token %q gave %v, and %d spans", token, err, got)
		}
	}
}
