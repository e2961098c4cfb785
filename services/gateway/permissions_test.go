package gateway_test

import (
	"net/http"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/grpc-ecosystem/grpc-gateway/v2/runtime"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/reflect/protoregistry"
	"google.golang.org/protobuf/types/dynamicpb"

	"github.com/landfall-workflows/landfall/services/gateway"
	"github.com/landfall-workflows/landfall/services/gateway/internal/guard"
)

// Endpoints that give no namespace's data. All others must keep out whoever has no permissions in "team".
var (
	forAnyone = []string{
		"/grpc.health.v1.Health/Check", "/grpc.health.v1.Health/List", "/grpc.health.v1.Health/Watch", "GET /healthz", "GET /v1/openapi.json",
		"GET /{$}", "GET /ui/",
	}
	// These need no token, but refuse a wrong one.
	tokenOptional = []string{"/landfall.v1.InfoService/GetInfo", "GET /v1/info"}
	// These call no service, and have tests of their own.
	forBrowsers = []string{"GET /ui/assets/{version}/{file...}", "POST /auth/session", "DELETE /auth/session"}
	forUsers    = []string{
		"/grpc.reflection.v1.ServerReflection/ServerReflectionInfo", "/grpc.reflection.v1alpha.ServerReflection/ServerReflectionInfo",
		"/landfall.v1.WorkflowService/LocateWorkflow", "GET /v1/workflow-uids/{uid}",
		"GET /api/v1/info", "GET /api/v1/version", "GET /api/v1/userinfo", "POST /api/v1/tracking/event",
	}
)

var readOnly = regexp.MustCompile(`Service/(Get|List|Watch|Read|Explain|Download|Preview)`)

// endpoint is an RPC or an HTTP route. call gives the HTTP status of a call about the namespace "team".
type endpoint struct {
	name string
	call func(token string) int
}

func TestEveryRPCAndRouteRequiresItsPermission(t *testing.T) {
	g := startGuarded(t, guard.RateLimit{Burst: 100_000})
	endpoints := slices.Concat(g.rpcs(), g.routes())
	for _, name := range slices.Concat(forAnyone, tokenOptional, forBrowsers, forUsers) {
		if !slices.ContainsFunc(endpoints, func(d endpoint) bool { return d.name == name }) {
			t.Errorf("%s was not found", name)
		}
	}
	for _, d := range endpoints {
		want := map[string]int{"": http.StatusUnauthorized, "wrong-s3cret": http.StatusUnauthorized, otherToken: http.StatusForbidden}
		switch {
		case slices.Contains(forBrowsers, d.name):
			continue
		case slices.Contains(forAnyone, d.name):
			want = map[string]int{"": http.StatusOK}
		case slices.Contains(tokenOptional, d.name):
			want[""], want[otherToken] = http.StatusOK, http.StatusOK
		case slices.Contains(forUsers, d.name):
			want[otherToken] = http.StatusOK
		case d.name == "/api/v1/": // All that is not served.
			want[otherToken] = http.StatusNotImplemented
		default:
			if strings.HasPrefix(d.name, "/landfall.") && !readOnly.MatchString(d.name) {
				want[viewerToken] = http.StatusForbidden
			}
			// Or the refusals would prove nothing.
			if got := d.call(rootToken); !slices.Contains(g.takeReached(), "root") {
				t.Errorf("%s: the admin's call reached no service in their name, and got %d", d.name, got)
			}
		}
		for token, want := range want {
			if got, reached := d.call(token), g.takeReached(); got != want || reached != nil {
				t.Errorf("%s with the token %q: got %d, want %d; %d calls reached a service", d.name, token, got, want, len(reached))
			}
		}
	}
	t.Logf("tried %d endpoints", len(endpoints))
}

// rpcs finds what the server serves, and requires that this is all of landfall.v1.
func (g *guarded) rpcs() (endpoints []endpoint) {
	served := g.Services()
	protoregistry.GlobalFiles.RangeFilesByPackage("landfall.v1", func(file protoreflect.FileDescriptor) bool {
		for i := range file.Services().Len() {
			if name := string(file.Services().Get(i).FullName()); served[name].Methods == nil {
				g.t.Errorf("%s is not served", name)
			}
		}
		return true
	})
	for service, info := range served {
		for _, method := range info.Methods {
			found, err := protoregistry.GlobalFiles.FindDescriptorByName(protoreflect.FullName(service + "." + method.Name))
			check(g.t, err)
			path := "/" + service + "/" + method.Name
			endpoints = append(endpoints, endpoint{path, func(token string) int {
				return runtime.HTTPStatusFromCode(status.Code(g.invoke(token, path, found.(protoreflect.MethodDescriptor))))
			}})
		}
	}
	return endpoints
}

func (g *guarded) invoke(token, path string, method protoreflect.MethodDescriptor) error {
	request := dynamicpb.NewMessage(method.Input())
	for name, value := range map[protoreflect.Name]string{"namespace": "team", "name": "x", "list_services": "*"} {
		if field := method.Input().Fields().ByName(name); field != nil {
			request.Set(field, protoreflect.ValueOfString(value))
		}
	}
	stream, err := g.conn.NewStream(g.as(token), &grpc.StreamDesc{ServerStreams: true}, path)
	check(g.t, err)
	_ = stream.SendMsg(request) // RecvMsg says why it failed.
	return stream.RecvMsg(dynamicpb.NewMessage(method.Output()))
}

var (
	generatedRoute = regexp.MustCompile(`(?m)^[ -]+(get|put|post|patch|delete): (/\S+)$`)
	wildcard       = regexp.MustCompile(`\{[^}]*\}`)
)

// routes finds the router's patterns, with those that are generated in place of the one that leads to them.
func (g *guarded) routes() (endpoints []endpoint) {
	rules, err := os.ReadFile("../../proto/landfall/v1/http.yaml")
	check(g.t, err)
	patterns := slices.DeleteFunc(slices.Clone(g.Patterns()), func(pattern string) bool { return pattern == "/v1/" })
	for _, match := range generatedRoute.FindAllStringSubmatch(string(rules), -1) {
		patterns = append(patterns, strings.ToUpper(match[1])+" "+match[2])
	}
	for _, pattern := range patterns {
		method, path, hasMethod := strings.Cut(pattern, " ")
		if !hasMethod {
			method, path = http.MethodGet, pattern
		}
		path = wildcard.ReplaceAllString(strings.NewReplacer("{namespace}", "team", "{$}", "").Replace(path), "x")
		var body string
		if strings.HasSuffix(path, "/submit") { // It cannot make a call without these.
			body = `{"resourceKind": "WorkflowTemplate", "resourceName": "x"}`
		}
		endpoints = append(endpoints, endpoint{pattern, func(token string) int {
			code, _ := g.fetch(token, method, path, body)
			return code
		}})
	}
	return endpoints
}

func TestRPCWithNoRuleIsRefusedToEveryone(t *testing.T) {
	g := startGuarded(t, guard.RateLimit{}, func(g *gateway.Gateway) {
		g.Registrar().RegisterService(&grpc.ServiceDesc{ServiceName: "New", Streams: []grpc.StreamDesc{{
			StreamName: "Call", ServerStreams: true, Handler: func(any, grpc.ServerStream) error { return nil },
		}}}, nil)
	})
	stream, err := g.conn.NewStream(g.as(rootToken), &grpc.StreamDesc{ServerStreams: true}, "/New/Call")
	check(t, err)
	wantCode(t, stream.RecvMsg(nil), codes.PermissionDenied)
}

func TestAMalformedSecretIsNotQuoted(t *testing.T) {
	g := startGuarded(t, guard.RateLimit{})
	code, text := g.fetch(rootToken, http.MethodPut, "/v1/namespaces/team/secrets/s", `{"data": {"password": "hunter2!"}}`)
	if code != http.StatusBadRequest || strings.Contains(text, "hunter2") || !strings.Contains(text, "base64") {
		t.Errorf("got %d: %s", code, text)
	}
}
