package gateway_test

import (
	"io"
	"net/http"
	"net/http/cookiejar"
	"regexp"
	"strings"
	"testing"

	"github.com/landfall-workflows/landfall/services/gateway/internal/guard"
)

// browser keeps cookies, and sends the headers that it is told to. test/browser has a real one.
type browser struct {
	t      *testing.T
	origin string
	client http.Client
}

func newBrowser(t *testing.T, address string) *browser {
	jar, err := cookiejar.New(nil)
	check(t, err)
	return &browser{t, "http://" + address, http.Client{Jar: jar}}
}

type reply struct {
	status int
	header http.Header
	body   string
}

func (b *browser) send(method, path string, headers ...string) reply {
	b.t.Helper()
	request, err := http.NewRequestWithContext(b.t.Context(), method, b.origin+path, nil)
	check(b.t, err)
	for _, header := range headers {
		name, value, _ := strings.Cut(header, ": ")
		request.Header.Set(name, value)
	}
	response, err := b.client.Do(request)
	check(b.t, err)
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	check(b.t, err)
	return reply{response.StatusCode, response.Header, string(body)}
}

func TestSessionCookieCountsOnlyInRequestsOfOurOwnPages(t *testing.T) {
	g := startGuarded(t, guard.RateLimit{})
	b := newBrowser(t, g.address)
	if got := b.send("POST", "/auth/session", "Authorization: Bearer "+teamToken); got.status != http.StatusNoContent {
		t.Fatalf("signing in gave %v", got)
	}
	const workflows = "/v1/namespaces/team/workflows"
	for _, c := range []struct {
		name, method, path string
		headers            []string
		want               int
	}{
		{"our page", "POST", workflows, []string{"Sec-Fetch-Site: same-origin", "Origin: " + b.origin}, 200},
		{"our page, over plain HTTP", "POST", workflows, []string{"Origin: " + b.origin}, 200},
		{"a typed address", "GET", "/api/v1/userinfo", []string{"Sec-Fetch-Site: none"}, 200},
		{"a namespace without a grant", "POST", "/v1/namespaces/other/workflows", []string{"Sec-Fetch-Site: same-origin"}, 403},
		{"a header, which wins", "POST", workflows, []string{"Sec-Fetch-Site: same-origin", "Authorization: Bearer " + viewerToken}, 403},
		{"a change from nowhere", "POST", workflows, nil, 401},
		{"a form of another site", "POST", workflows, []string{"Origin: https://site.example"}, 403},
		{"a link from a sibling host", "GET", "/api/v1/userinfo", []string{"Sec-Fetch-Site: same-site", "Sec-Fetch-Dest: document"}, 401},
		{"an image on another site", "GET", "/healthz", []string{"Sec-Fetch-Site: cross-site", "Sec-Fetch-Dest: image"}, 403},
		{"a link to a view", "GET", "/ui/workflows", []string{"Sec-Fetch-Site: cross-site", "Sec-Fetch-Dest: document"}, 200},
		{"signing out from another site", "DELETE", "/auth/session", []string{"Origin: https://site.example"}, 403},
	} {
		if got := b.send(c.method, c.path, c.headers...); got.status != c.want {
			t.Errorf("%s: got %d %s, want %d", c.name, got.status, got.body, c.want)
		}
	}
	if got := b.send("GET", "/v1/info"); !regexp.MustCompile(`"namespaces": ?\["team"\]`).MatchString(got.body) || got.header.Get("Cache-Control") != "no-store" {
		t.Errorf("got %v, want the user's namespace, and no caching", got)
	}
	b.send("DELETE", "/auth/session")
	if got := b.send("GET", "/api/v1/userinfo"); got.status != http.StatusUnauthorized {
		t.Errorf("after signing out, got %v", got)
	}
}

func TestOnlyAGoodTokenIsKept(t *testing.T) {
	b := newBrowser(t, startGuarded(t, guard.RateLimit{}).address)
	for _, header := range []string{"Authorization: Bearer wrong", "Authorization: Bearer a;b", "Authorization: Bearer é", "Accept: */*"} {
		if got := b.send("POST", "/auth/session", header); got.status != http.StatusUnauthorized || got.header.Get("Set-Cookie") != "" {
			t.Errorf("%s: got %v", header, got)
		}
	}
	if got := newBrowser(t, start(t).address).send("POST", "/auth/session", "Authorization: Bearer any"); !strings.Contains(got.body, "takes no tokens") {
		t.Errorf("with no authentication, got %v", got)
	}
	got := b.send("POST", "/auth/session", "Authorization: Bearer "+teamToken, "X-Forwarded-Proto: https").header.Get("Set-Cookie")
	if want := "__Host-landfall-token-0=" + teamToken + "; Path=/; HttpOnly; Secure; SameSite=Strict"; got != want {
		t.Errorf("got the cookie %s, want %s", got, want)
	}
}

func TestPageNamesOnlyFilesThatWeServe(t *testing.T) {
	b := newBrowser(t, start(t).address)
	page := b.send("GET", "/")
	if policy := page.header.Get("Content-Security-Policy"); !strings.HasPrefix(policy, "default-src 'none';") || strings.Contains(policy, "unsafe") {
		t.Errorf("got the policy %q", policy)
	}
	if deep := b.send("GET", "/ui/workflows/team/a.b?node=c"); deep.body != page.body {
		t.Errorf("a view's address gave %v", deep)
	}
	files := regexp.MustCompile(`"([^"]*/[^"]*\.\w+)"`).FindAllStringSubmatch(page.body, -1)
	if len(files) == 0 {
		t.Fatalf("found no file in %s", page.body)
	}
	for _, file := range files {
		got := b.send("GET", file[1])
		if got.status != http.StatusOK || strings.HasPrefix(got.header.Get("Content-Type"), "text/plain") || !strings.Contains(got.header.Get("Cache-Control"), "immutable") {
			t.Errorf("%s: got %d %v", file[1], got.status, got.header)
		}
	}
	if got := b.send("GET", "/ui/assets/older/main.js"); got.status != http.StatusOK || got.header.Get("Cache-Control") != "no-store" {
		t.Errorf("another release's address gave %d %v", got.status, got.header)
	}
	if got := b.send("GET", "/ui/assets/older/css"); got.status != http.StatusNotFound {
		t.Errorf("a directory gave %v", got)
	}
}
