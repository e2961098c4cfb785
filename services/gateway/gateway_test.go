package gateway_test

import (
	"errors"
	"io"
	"net/http"
	"slices"
	"strings"
	"testing"
	"testing/synctest"

	"google.golang.org/grpc/codes"
	healthpb "google.golang.org/grpc/health/grpc_health_v1"
	reflectionpb "google.golang.org/grpc/reflection/grpc_reflection_v1"
	"google.golang.org/grpc/status"

	"github.com/landfall-workflows/landfall/pkg/client"
	"github.com/landfall-workflows/landfall/pkg/platform/rpc"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
)

func TestCallsAndTheirRefusalsAreRelayed(t *testing.T) {
	client := landfallv1.NewWorkflowServiceClient(start(t).conn)
	large := strings.Repeat("x", 5<<20)
	response, err := client.SubmitWorkflow(t.Context(), &landfallv1.SubmitWorkflowRequest{Namespace: "team", Manifest: large})
	check(t, err)
	if response.GetManifest() != "team/"+large {
		t.Errorf("got a manifest of %d bytes", len(response.GetManifest()))
	}

	_, err = client.SubmitWorkflow(t.Context(), &landfallv1.SubmitWorkflowRequest{})
	wantCode(t, err, codes.InvalidArgument)
	if details := status.Convert(err).Details(); len(details) != 1 {
		t.Errorf("got the details %v", details)
	}
}

func (f fixture) watch(t *testing.T) landfallv1.WorkflowService_WatchWorkflowClient {
	watch, err := landfallv1.NewWorkflowServiceClient(f.conn).WatchWorkflow(t.Context(), &landfallv1.WatchWorkflowRequest{Namespace: "team", Name: "hello"})
	check(t, err)
	first, err := watch.Recv()
	check(t, err)
	if first.GetWorkflow().GetUid() != hello.GetUid() {
		t.Fatalf("got %v", first)
	}
	return watch
}

func TestStreamEndsWithItsSource(t *testing.T) {
	f := start(t)
	watch := f.watch(t)
	f.end <- nil
	if _, err := watch.Recv(); !errors.Is(err, io.EOF) {
		t.Errorf("got %v, want EOF", err)
	}
}

func TestShutdownTellsWatchersToResume(t *testing.T) {
	f := start(t)
	watch := f.watch(t)
	f.stop()
	_, err := watch.Recv()
	wantCode(t, err, codes.Unavailable)
}

func TestAbsentPeerIsNamed(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g := newGateway(t, nil, rpc.NewPipe())
		background(t, g.Run)
		_, err := landfallv1.NewWorkflowServiceClient(g.Conn()).GetWorkflow(t.Context(), &landfallv1.GetWorkflowRequest{})
		wantCode(t, err, codes.Unavailable)
		if !strings.Contains(err.Error(), "cannot reach the orchestrator") || !client.Answered(err) {
			t.Errorf("got %v", err)
		}
	})
}

func TestHealthAndReflectionAnswerAndShowNoInternalService(t *testing.T) {
	f := start(t)
	health, err := healthpb.NewHealthClient(f.conn).Check(t.Context(), &healthpb.HealthCheckRequest{})
	if health.GetStatus() != healthpb.HealthCheckResponse_SERVING {
		t.Errorf("got %v, %v", health, err)
	}

	stream, err := reflectionpb.NewServerReflectionClient(f.conn).ServerReflectionInfo(t.Context())
	check(t, err)
	check(t, stream.Send(&reflectionpb.ServerReflectionRequest{MessageRequest: &reflectionpb.ServerReflectionRequest_ListServices{}}))
	list, err := stream.Recv()
	check(t, err)
	var ours []string
	for _, service := range list.GetListServicesResponse().GetService() {
		if strings.HasPrefix(service.GetName(), "landfall.") {
			ours = append(ours, service.GetName())
		}
	}
	internal := func(name string) bool { return !strings.HasPrefix(name, "landfall.v1.") }
	if !slices.Contains(ours, "landfall.v1.WorkflowService") || slices.ContainsFunc(ours, internal) {
		t.Errorf("got %v, want the public services and no others", ours)
	}
}

func TestHTTPRequests(t *testing.T) {
	f := start(t)
	f.print("a line")
	const workflows, manifest = "/v1/namespaces/team/workflows", `{"manifest": "text"}`
	for _, c := range []struct {
		name, path, body, host, origin string
		status                         int
		want                           string
	}{
		{name: "health", path: "/healthz", status: 200, want: "ok"},
		{name: "submit", path: workflows, body: manifest, status: 200, want: `"team/text"`},
		{name: "refusal keeps its details", path: workflows, body: "{}", status: 400, want: `"spec"`},
		{name: "unknown field", path: workflows, body: `{"manifesto": "text"}`, status: 400, want: "manifesto"},
		{name: "template", path: "/v1/namespaces/team/templates/a?revision=2", status: 200, want: `"team/a@2"`},
		{name: "cluster template", path: "/v1/cluster-templates/a", status: 200, want: `"/a@0"`},
		{name: "logs", path: workflows + "/hello/logs", status: 200, want: `"a line"`},
		{name: "logs of no workflow", path: workflows + "/other/logs", status: 404, want: "no such workflow"},
		{name: "path that is not text", path: workflows + "/%ff", status: 400, want: "UTF-8"},
		{name: "query that is not text", path: workflows + "/hello/logs?cursor=%ff", status: 400, want: "UTF-8"},
		{name: "localhost", path: "/healthz", host: "LocalHost:2746", status: 200},
		{name: "IPv6 loopback", path: "/healthz", host: "[::1]:2746", status: 200},
		{name: "own origin", path: workflows, body: manifest, origin: "http://" + f.address, status: 200},
		{name: "another host", path: workflows, body: manifest, host: "localhost.example:2746", status: 403, want: "Host"},
		{name: "another origin", path: workflows, body: manifest, origin: "https://site.example", status: 403, want: "Origin"},
		{name: "origin on another port", path: workflows, body: manifest, origin: "http://127.0.0.1:1", status: 403, want: "Origin"},
		{name: "hidden origin", path: workflows, body: manifest, origin: "null", status: 403, want: "Origin"},
	} {
		t.Run(c.name, func(t *testing.T) {
			method := http.MethodGet
			if c.body != "" {
				method = http.MethodPost
			}
			request, err := http.NewRequestWithContext(t.Context(), method, "http://"+f.address+c.path, strings.NewReader(c.body))
			check(t, err)
			request.Host = c.host
			if c.origin != "" {
				request.Header.Set("Origin", c.origin)
			}
			response, err := http.DefaultClient.Do(request)
			check(t, err)
			defer response.Body.Close()
			body, err := io.ReadAll(response.Body)
			check(t, err)
			if response.StatusCode != c.status || !strings.Contains(string(body), c.want) {
				t.Errorf("got %d %s, want %d with %s", response.StatusCode, body, c.status, c.want)
			}
		})
	}
}
