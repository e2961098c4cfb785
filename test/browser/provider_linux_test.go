package browser_test

import (
	"context"
	"encoding/pem"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/zitadel/oidc/v3/example/server/storage"
	"github.com/zitadel/oidc/v3/pkg/oidc"
	"github.com/zitadel/oidc/v3/pkg/op"

	"github.com/landfall-workflows/landfall/pkg/platform/rpc/rpctest"
	"github.com/landfall-workflows/landfall/test/harness"
)

// provider is zitadel's, on the storage of its example. Its ID tokens are thin, as Okta's are: the name
// and the groups are only in the user info, and the groups only for a client that asks for that scope.
type provider struct {
	*storage.Storage

	server                 *httptest.Server
	wantsGroups, infoFails atomic.Bool
}

type clientWithGroups struct{ op.Client }

func (clientWithGroups) IsScopeAllowed(scope string) bool { return scope == "groups" }

func (p *provider) GetClientByClientID(ctx context.Context, id string) (op.Client, error) {
	client, err := p.Storage.GetClientByClientID(ctx, id)
	return clientWithGroups{client}, err
}

func (p *provider) CreateAuthRequest(ctx context.Context, request *oidc.AuthRequest, user string) (op.AuthRequest, error) {
	p.wantsGroups.Store(slices.Contains(request.Scopes, "groups"))
	return p.Storage.CreateAuthRequest(ctx, request, user)
}

func (p *provider) SetUserinfoFromToken(ctx context.Context, info *oidc.UserInfo, token, subject, origin string) error {
	if p.wantsGroups.Load() { // They are more than any cookie, or nginx's headers, could hold.
		info.AppendClaims("groups", strings.Fields(strings.Repeat("one-of-many-groups ", 2000)+"pilots"))
	}
	return p.Storage.SetUserinfoFromToken(ctx, info, token, subject, origin)
}

func startProvider(t *testing.T, callback string) *provider {
	routes := http.NewServeMux()
	p := &provider{server: httptest.NewTLSServer(routes)}
	t.Cleanup(p.server.Close)
	p.Storage = storage.NewStorageWithClients(storage.NewUserStore(p.server.URL), map[string]*storage.Client{
		clientID: storage.WebClient(clientID, clientSecret, callback),
	})
	config := &op.Config{CodeMethodS256: true, SupportedScopes: []string{"openid", "profile", "email", "groups"}}
	handler, err := op.NewProvider(config, p, op.StaticIssuer(p.server.URL))
	harness.Check(t, err)
	routes.Handle("/", handler)
	routes.HandleFunc("/userinfo", func(w http.ResponseWriter, r *http.Request) {
		if p.infoFails.Load() {
			http.Error(w, "down", http.StatusServiceUnavailable)
			return
		}
		handler.ServeHTTP(w, r)
	})
	routes.HandleFunc("/login/username", func(w http.ResponseWriter, r *http.Request) {
		id := r.FormValue("authRequestID")
		if err := p.CheckUsernamePassword("test-user2", "verysecure", id); err != nil {
			t.Error(err)
		}
		http.Redirect(w, r, op.AuthCallbackURL(handler)(op.ContextWithIssuer(r.Context(), p.server.URL), id), http.StatusFound)
	})
	return p
}

func (p *provider) config(t *testing.T) string {
	ca := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: p.server.Certificate().Raw})
	return fmt.Sprintf(`auth: {oidc: {issuer: %q, clientId: %q, caFile: %q, clientSecretFile: %q, `+
		`grants: [{claim: groups, value: pilots, role: submitter, namespaces: [harbour]}]}}`,
		p.server.URL, clientID, writeFile(t, "ca.crt", string(ca)), writeFile(t, "secret", clientSecret))
}

func TestGroupsComeFromTheUserInfoOfAnotherProvider(t *testing.T) {
	t.Parallel()
	address := rpctest.FreeAddress(t)
	provider := startProvider(t, "https://"+strings.Replace(address, "127.0.0.1", "localhost", 1)+"/auth/callback")
	s := startProxied(t, address, provider.config(t), front(address, keepHost))
	p := s.open("/ui/submit?example=workflow")
	p.allow("net::ERR_", "status of 502", "status of 503")

	provider.infoFails.Store(true)
	p.click("a", "Continue with 127.0.0.1")
	p.see(".sign-in .notice", "could not complete")

	provider.infoFails.Store(false)
	p.click("a", "Continue with 127.0.0.1")
	p.see(".user", "test-user2")
	p.click("button", "Submit workflow")
	p.seeStatus("Succeeded")

	// A gateway that did not see the sign-in has only the cookies to go by.
	s.Restart(t)
	p.visit("/ui/workflows")
	p.see("a", "hello-")
	if log := s.Log(t); !strings.Contains(log, "ask the OIDC issuer for the user info: 503") {
		t.Error("the log should say why the first sign-in failed")
	}
}

func TestTokenWithManyGroupsFitsTheChartsBuffers(t *testing.T) {
	t.Parallel()
	address := rpctest.FreeAddress(t)
	const buffers = "proxy_buffer_size 32k; proxy_buffers 4 32k; proxy_busy_buffers_size 64k;"
	p := startProxied(t, address, startIssuer(t).config(t), front(address, buffers)).open("/")
	p.click("a", "Continue with 127.0.0.1")
	p.click("p > a", "Let Ada in")
	p.see(".user", "ada")
	p.see(".empty", "No workflows in harbour")
}
