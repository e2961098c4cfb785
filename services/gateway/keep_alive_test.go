package gateway_test

import (
	"bufio"
	"context"
	"encoding/json"
	"io"
	"net"
	"net/http"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"google.golang.org/grpc/test/bufconn"

	"github.com/landfall-workflows/landfall/pkg/platform/rpc"
	collectorv1 "github.com/landfall-workflows/landfall/proto/landfall/collector/v1"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
	"github.com/landfall-workflows/landfall/services/gateway/internal/guard"
)

// WatchWorkflows tells, every few seconds, of a workflow that no test asks for by name.
func (b *backend) WatchWorkflows(request *landfallv1.WatchWorkflowsRequest, stream landfallv1.WorkflowService_WatchWorkflowsServer) error {
	for {
		change := &landfallv1.WorkflowChange{Type: landfallv1.ChangeType_CHANGE_TYPE_REMOVED, Workflow: &landfallv1.Workflow{Name: "other"}}
		if err := stream.Send(&landfallv1.WatchWorkflowsResponse{Changes: []*landfallv1.WorkflowChange{change}, Cursor: "here"}); err != nil {
			return err
		}
		pause := time.Hour
		if request.GetNamespace() == "" {
			pause = 5 * time.Second
		}
		select {
		case <-time.After(pause):
		case err := <-b.end:
			return err
		case <-stream.Context().Done():
			return stream.Context().Err()
		}
	}
}

// openInMemory opens a stream of a gateway that runs on synctest's clock.
func openInMemory(t *testing.T, path, accept string) (*backend, *http.Response) {
	b := &backend{end: make(chan error, 1), lines: []string{"one"}}
	server, pipe, port := rpc.NewServer(quiet), rpc.NewPipe(), bufconn.Listen(1<<20)
	landfallv1.RegisterWorkflowServiceServer(server, b)
	collectorv1.RegisterCollectorServiceServer(server, b)
	background(t, func(ctx context.Context) error { return server.Run(ctx, pipe) })
	background(t, newGateway(t, port, pipe).Run)
	transport := &http.Transport{DisableKeepAlives: true, DialContext: func(ctx context.Context, _, _ string) (net.Conn, error) { return port.DialContext(ctx) }}
	ctx, cancel := context.WithTimeout(t.Context(), 10*time.Minute)
	t.Cleanup(cancel)
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, "http://localhost"+path, nil)
	check(t, err)
	request.Header.Set("Accept", accept)
	response, err := transport.RoundTrip(request)
	check(t, err)
	return b, response
}

// readAsProxy reads for some minutes, and fails where a proxy would have cut the stream.
func readAsProxy(t *testing.T, body io.Reader) (text string) {
	buffer := make([]byte, 1<<16)
	for began := time.Now(); time.Since(began) < 3*time.Minute; {
		waitedFrom := time.Now()
		n, err := body.Read(buffer)
		if silence := time.Since(waitedFrom); err != nil || silence > 30*time.Second {
			t.Fatalf("after %q came %v of silence, and the error %v", text, silence, err)
		}
		text += string(buffer[:n])
	}
	return text
}

func TestQuietStreamsOutlastAProxysIdleLimit(t *testing.T) {
	const others = "/api/v1/workflow-events/?listOptions.fieldSelector=metadata.name%3Dhello"
	for name, c := range map[string]struct{ path, accept, inEach, once string }{
		"watch":                 {path: "/v1/namespaces/team/workflows/hello/watch", inEach: `"uid-1"`},
		"list watch":            {path: "/v1/namespaces/team/workflow-changes", inEach: `"cursor":"here"`, once: `"other"`},
		"logs":                  {path: "/v1/namespaces/team/workflows/hello/logs?follow=true", inEach: `"cursor":"1"`, once: `"one"`},
		"Argo's logs":           {path: "/api/v1/workflows/team/hello/log?logOptions.follow=true", inEach: `"content"`, once: `"one"`},
		"Argo's filtered watch": {path: others, accept: "text/event-stream"},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				b, response := openInMemory(t, c.path, c.accept)
				defer response.Body.Close()
				if response.StatusCode != http.StatusOK || response.Header.Get("X-Accel-Buffering") != "no" {
					t.Errorf("got %s with %v, which nginx would hold back", response.Status, response.Header)
				}
				text := readAsProxy(t, response.Body)
				b.end <- nil
				rest, err := io.ReadAll(response.Body)
				check(t, err)
				if text += string(rest); c.once != "" && strings.Count(text, c.once) != 1 {
					t.Errorf("want %s once in %s", c.once, text)
				}
				for lines := bufio.NewScanner(strings.NewReader(text)); c.accept == "" && lines.Scan(); {
					var frame struct{ Result json.RawMessage }
					if err := json.Unmarshal(lines.Bytes(), &frame); err != nil || !strings.Contains(strings.ReplaceAll(string(frame.Result), " ", ""), c.inEach) {
						t.Errorf("the line %q is no result with %s", lines.Text(), c.inEach)
					}
				}
			})
		})
	}
}

func TestFollowGivesACursorBeforeThereIsALine(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		began := time.Now()
		_, response := openInMemory(t, "/v1/namespaces/team/workflows/hello/logs?follow=true&cursor=1", "")
		defer response.Body.Close()
		var frame struct{ Result struct{ Cursor string } }
		check(t, json.NewDecoder(response.Body).Decode(&frame))
		if frame.Result.Cursor != "1" || time.Since(began) > time.Second {
			t.Errorf("got the cursor %q after %v", frame.Result.Cursor, time.Since(began))
		}
	})
}

func TestOurPagesAreKnownBehindAProxyThatChangesTheHost(t *testing.T) {
	b := newBrowser(t, startGuarded(t, guard.RateLimit{}).address)
	for header, want := range map[string]int{
		"Sec-Fetch-Site: same-origin":                     http.StatusNoContent,
		"X-Forwarded-Host: flows.example:8443, inner.svc": http.StatusNoContent,
		"X-Forwarded-Host: other.example":                 http.StatusForbidden,
		"Sec-Fetch-Site: same-site":                       http.StatusForbidden,
	} {
		if got := b.send("DELETE", "/auth/session", "Origin: https://flows.example:8443", header); got.status != want {
			t.Errorf("%s: got %v, want %d", header, got, want)
		}
	}
}
