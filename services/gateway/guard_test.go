package gateway_test

import (
	"bufio"
	"context"
	"fmt"
	"net"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/metadata"
	"google.golang.org/protobuf/proto"

	"github.com/landfall-workflows/landfall/pkg/api/identity"
	"github.com/landfall-workflows/landfall/pkg/client"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
	"github.com/landfall-workflows/landfall/services/gateway/internal/guard"
)

func TestRolesAndTheirReach(t *testing.T) {
	g := startGuarded(t, guard.RateLimit{})
	for request, allowed := range map[string][]string{
		"GET /v1/namespaces/team/workflows":         {rootToken, teamToken, submitterToken, viewerToken},
		"GET /v1/namespaces/team/workflows/x/logs":  {rootToken, teamToken, submitterToken, viewerToken},
		"POST /v1/namespaces/team/workflows":        {rootToken, teamToken, submitterToken},
		"POST /v1/namespaces/team/workflows/x/stop": {rootToken, teamToken, submitterToken},
		"POST /v1/namespaces/team/templates":        {rootToken, teamToken},
		"POST /v1/namespaces/team/cron-workflows":   {rootToken, teamToken},

		"GET /v1/workflows":                                    {rootToken, viewerToken},
		"GET /v1/namespaces/*/workflows":                       {rootToken, viewerToken},
		"GET /v1/namespaces/team/templates?allNamespaces=true": {rootToken, viewerToken},
		"GET /v1/cluster-templates/x":                          {rootToken, viewerToken},
		"POST /v1/cluster-templates":                           {rootToken},
	} {
		method, path, _ := strings.Cut(request, " ")
		for _, token := range []string{rootToken, teamToken, submitterToken, viewerToken} {
			code, text := g.fetch(token, method, path, "")
			if reached := g.takeReached() != nil; reached != slices.Contains(allowed, token) || reached == (code == http.StatusForbidden) {
				t.Errorf("%s with %s: got %d %s", request, token, code, text)
			}
		}
	}
}

func TestCallerCannotImpersonateAnother(t *testing.T) {
	g := startGuarded(t, guard.RateLimit{})
	workflows := landfallv1.NewWorkflowServiceClient(g.conn)
	forged, err := identity.Forward(g.as(teamToken), &landfallv1.User{Subject: "root"})
	check(t, err)
	_, err = workflows.SubmitWorkflow(forged, &landfallv1.SubmitWorkflowRequest{Namespace: "team"})
	if reached := g.takeReached(); err != nil || !slices.Equal(reached, []string{"team"}) {
		t.Errorf("the service saw %q (%v)", reached, err)
	}
	for _, headers := range [][]string{{teamToken}, {"Basic " + teamToken}, {"Bearer "}, {"Bearer " + teamToken, "Bearer " + rootToken}} {
		ctx := metadata.NewOutgoingContext(t.Context(), metadata.MD{"authorization": headers})
		_, err := workflows.ListWorkflows(ctx, &landfallv1.ListWorkflowsRequest{Namespace: "team"})
		wantCode(t, err, codes.Unauthenticated)
	}
}

func TestChangesAndRefusalsAreAuditedAndReadsAreNot(t *testing.T) {
	g := startGuarded(t, guard.RateLimit{})
	g.fetch(teamToken, "POST", "/v1/namespaces/team/workflows", `{"manifest": "password: s3cret"}`)
	g.fetch(teamToken, "GET", "/v1/namespaces/team/workflows/hello", "")
	g.fetch(otherToken, "GET", "/v1/namespaces/team/workflows/hello/logs", "")
	var got []string
	for line := range strings.Lines(g.logText()) {
		_, entry, _ := strings.Cut(strings.TrimSpace(line), "msg=audit ")
		got = append(got, entry)
	}
	if want := []string{
		"call=SubmitWorkflow namespace=team name=hello result=OK user=team signIn=static",
		"call=ReadLogs namespace=team name=hello result=PermissionDenied user=other signIn=static",
	}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestInfoSaysHowToSignInAndWhoHas(t *testing.T) {
	g := startGuarded(t, guard.RateLimit{})
	static := landfallv1.SignInMethod_SIGN_IN_METHOD_STATIC
	for token, want := range map[string]*landfallv1.User{"": nil, viewerToken: {Method: static, Subject: "viewer"}} {
		c, err := client.Credentials{Token: token}.Dial(g.address)
		check(t, err)
		info, err := c.Info(t.Context())
		check(t, c.Close())
		if !proto.Equal(info.GetUser(), want) || info.GetVersion() == "" || !slices.Equal(info.GetSignInMethods(), []landfallv1.SignInMethod{static}) {
			t.Errorf("got %v, %v", info, err)
		}
	}
}

func TestUserOverTheirRateIsRefusedAloneAndTheClientWaitsItOut(t *testing.T) {
	g := startGuarded(t, guard.RateLimit{CallsPerSecond: 1, Burst: 1})
	code, text := 0, ""
	for try := 0; try < 100 && code != http.StatusTooManyRequests; try++ {
		code, text = g.fetch(teamToken, "GET", "/v1/info", "")
	}
	if code != http.StatusTooManyRequests || !strings.Contains(text, `\"team\" is over the limit of 1 calls a second`) {
		t.Errorf("got %d %s", code, text)
	}
	if code, text := g.fetch(otherToken, "GET", "/v1/info", ""); code != http.StatusOK {
		t.Errorf("another user got %d %s", code, text)
	}
	c, err := client.Credentials{Token: teamToken}.Dial(g.address)
	check(t, err)
	defer c.Close()
	_, err = c.Info(t.Context())
	check(t, err)
}

func TestStreamsAreLimitedUntilOneCloses(t *testing.T) {
	g := startGuarded(t, guard.RateLimit{Streams: 1, Burst: 1 << 30})
	watch := func(ctx context.Context) error {
		stream, err := landfallv1.NewWorkflowServiceClient(g.conn).WatchWorkflow(ctx, &landfallv1.WatchWorkflowRequest{Namespace: "team", Name: "endless"})
		if err == nil {
			_, err = stream.Recv()
		}
		return err
	}
	first, closeFirst := context.WithCancel(g.as(teamToken))
	defer closeFirst()
	check(t, watch(first))
	refused := watch(g.as(teamToken))
	wantCode(t, refused, codes.ResourceExhausted)
	if !strings.Contains(fmt.Sprint(refused), `"team" is at the limit of 1 open streams`) {
		t.Errorf("got %v", refused)
	}
	check(t, watch(g.as(rootToken)))
	closeFirst()
	for deadline := time.Now().Add(time.Minute); watch(g.as(teamToken)) != nil; time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("the closed stream still counts")
		}
	}
}

func TestOversizeRequestIsRefusedUnread(t *testing.T) {
	g := startGuarded(t, guard.RateLimit{})
	_, err := landfallv1.NewWorkflowServiceClient(g.conn).SubmitWorkflow(g.as(teamToken),
		&landfallv1.SubmitWorkflowRequest{Namespace: "team", Manifest: strings.Repeat("x", 20<<20)})
	wantCode(t, err, codes.ResourceExhausted)

	conn, err := net.Dial("tcp", g.address)
	check(t, err)
	defer conn.Close()
	fmt.Fprintf(conn, "POST /v1/namespaces/team/workflows HTTP/1.1\r\nHost: localhost\r\nContent-Length: %d\r\n\r\n", 20<<20+1)
	response, err := http.ReadResponse(bufio.NewReader(conn), nil)
	check(t, err)
	defer response.Body.Close()
	if response.StatusCode != http.StatusRequestEntityTooLarge || g.takeReached() != nil {
		t.Errorf("got %s", response.Status)
	}
}
