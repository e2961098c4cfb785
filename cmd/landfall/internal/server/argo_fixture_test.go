//go:build unix

package server

import (
	"bufio"
	"context"
	"encoding/json"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/landfall-workflows/landfall/pkg/argo/argojson"
	"github.com/landfall-workflows/landfall/pkg/client"
	"github.com/landfall-workflows/landfall/pkg/platform/rpc/rpctest"
)

// argo calls a whole server as Argo's clients do.
type argo struct {
	*testing.T

	base  string
	token string
	api   *client.Client
}

func startArgo(t *testing.T) argo { return startArgoWith(t, "") }

func startArgoWith(t *testing.T, config string) argo {
	t.Parallel()
	options := Options{Services: Services, RuntimeOptions: asProcesses, DataDir: t.TempDir(), CollectorListen: "127.0.0.1:0", Listen: rpctest.FreeAddress(t)}
	options.ConfigFile = filepath.Join(t.TempDir(), "config.yaml")
	check(t, os.WriteFile(options.ConfigFile, []byte(config), 0o600))
	return argo{t, "http://" + options.Listen, "", client.New(start(t, options).api)}
}

// open makes a request such as "GET /path". headers are names and values in turn.
func (a argo) open(request, body string, headers ...string) (http.Header, int, *bufio.Reader) {
	a.Helper()
	ctx, cancel := context.WithTimeout(a.Context(), 2*time.Minute)
	a.Cleanup(cancel)
	method, path, _ := strings.Cut(request, " ")
	r, err := http.NewRequestWithContext(ctx, method, a.base+path, strings.NewReader(body))
	check(a.T, err)
	r.Header.Set("Authorization", a.token) // The argo CLI sends it even when it is empty.
	for i := 0; i < len(headers); i += 2 {
		r.Header.Add(headers[i], headers[i+1])
	}
	response, err := http.DefaultClient.Do(r)
	check(a.T, err)
	a.Cleanup(func() { response.Body.Close() })
	return response.Header, response.StatusCode, bufio.NewReader(response.Body)
}

// want requires a status, and a reply that has each of the parts.
func (a argo) want(code int, request, body string, parts ...string) string {
	a.Helper()
	_, got, reply := a.open(request, body)
	text, err := io.ReadAll(reply)
	check(a.T, err)
	if got != code {
		a.Fatalf("%s gave %d, want %d: %s", request, got, code, text)
	}
	for _, part := range parts {
		if !strings.Contains(string(text), part) {
			a.Fatalf("%s gave no %s in %s", request, part, text)
		}
	}
	return string(text)
}

func (a argo) ok(request, body string, parts ...string) string {
	a.Helper()
	return a.want(http.StatusOK, request, body, parts...)
}

func (a argo) exactly(request, want string) {
	a.Helper()
	if got := a.ok(request, ""); got != want {
		a.Fatalf("%s gave %s, want %s", request, got, want)
	}
}

func (a argo) workflow(request, body string) (view argojson.Workflow) {
	a.Helper()
	check(a.T, json.Unmarshal([]byte(a.ok(request, body)), &view))
	return view
}

// create submits a workflow whose entrypoint has these fields. Like Argo's clients, it may leave out the kind.
func (a argo) create(name, main string) argojson.Workflow {
	a.Helper()
	return a.workflow("POST /api/v1/workflows/team", `{"workflow": `+object(name, specOf(main))+`}`)
}

func object(name, spec string) string {
	return `{"metadata": {"name": "` + name + `", "labels": {"app": "` + name + `"}}, "spec": ` + spec + `}`
}

func specOf(main string) string {
	return `{"entrypoint": "main", "newInArgo5": true, "templates": [{"name": "main", ` + main + `}]}`
}

const (
	atOnce  = `"suspend": {"duration": "0"}`
	forever = `"suspend": {}`
)

func shell(script string) string {
	return `"script": {"image": "alpine", "command": ["sh"], "source": "` + script + `"}`
}

// until reads a stream up to a line that has all the parts.
func (a argo) until(stream *bufio.Reader, parts ...string) string {
	a.Helper()
	for {
		line, err := stream.ReadString('\n')
		if err != nil {
			a.Fatalf("no line had %q: %v", parts, err)
		}
		found := true
		for _, part := range parts {
			found = found && strings.Contains(line, part)
		}
		if found {
			return line
		}
	}
}

// await watches a workflow as `argo wait` does.
func (a argo) await(name string, parts ...string) {
	a.Helper()
	_, _, stream := a.open("GET /api/v1/workflow-events/team?listOptions.resourceVersion=0&listOptions.fieldSelector=metadata.name="+name, "",
		"Accept", "text/event-stream")
	if line := a.until(stream, parts...); !strings.HasPrefix(line, `data: {"result":{"type":`) {
		a.Fatalf("got %s", line)
	}
}

func (a argo) awaitEnd(name, phase string) {
	a.Helper()
	a.await(name, `"status":{"phase":"`+phase+`"`)
}
