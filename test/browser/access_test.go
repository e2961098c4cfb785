package browser_test

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
)

// tokens gives each role to the token of its name, in the namespace "harbour".
func tokens(roles ...string) string {
	config := bytes.NewBufferString("auth:\n  tokens:\n")
	for _, role := range roles {
		fmt.Fprintf(config, "    - {name: %s, sha256: '%x', grants: [{role: %[1]s, namespaces: [harbour]}]}\n", role, sha256.Sum256([]byte(role)))
	}
	return config.String()
}

func (p *page) signIn(token string) {
	p.t.Helper()
	p.fill("[name=token]", token)
	p.press(kb.Enter)
}

func TestTokenGivesItsOwnPermissionsAndNoMore(t *testing.T) {
	t.Parallel()
	files := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "12 fathoms") }))
	defer files.Close()
	s := startServer(t, tokens("submitter", "viewer"))
	p := s.open("/")
	p.allow("status of 401", "status of 403")
	p.signIn("wrong")
	p.see(".notice", "The token is not valid")
	p.signIn("submitter")
	p.see(".empty", "No workflows in harbour")
	if kept := evaluate[string](p, "document.cookie + JSON.stringify([localStorage, sessionStorage])"); strings.Contains(kept, "submitter") {
		t.Errorf("a script can read the token: %s", kept)
	}
	p.paste(strings.Replace(testdata(t, "bucket.yaml"), "ADDRESS", files.URL, 1), "Submit workflow")
	p.seeStatus("Succeeded")
	p.click(".box", "bucket")
	p.click(".artifact button", "Download")
	if got := p.downloaded("chart.txt"); got != "12 fathoms" {
		t.Errorf("the artifact holds %q", got)
	}
	p.click("button", "Sign out")
	p.see("h1", "Sign in")

	p.visit("/ui/workflows/harbour/bucket?node=bucket")
	p.signIn("viewer")
	p.click(".artifact button", "Download")
	p.see(".panel .notice", "you need permission to submit workflows")
	p.click(".heading button", "Delete")
	p.click("dialog [type=submit]", "")
	p.see("dialog .notice", `"viewer" may not delete`)
	p.visit("/ui/workflows?namespace=other")
	p.see(".empty", "You have no access to this")

	// As when the token expires, or another tab signs out.
	evaluate[any](p, "fetch('/auth/session', {method: 'DELETE'}).then(() => null)")
	p.click(".bar a", "Templates")
	p.see(".notice", "Your session has ended")
}

func TestSignInThroughOIDC(t *testing.T) {
	t.Parallel()
	s := startServer(t, startIssuer(t).config(t))
	p := s.open("/ui/submit?example=workflow")
	for answer, want := range map[string]string{"Refuse": "did not let you in", "Another state": "was started elsewhere", "Another nonce": "could not complete"} {
		p.click("a", "Continue with 127.0.0.1")
		p.click("p > a", answer)
		p.see(".sign-in .notice", want)
	}
	p.click("a", "Continue with 127.0.0.1")
	p.click("p > a", "Let Ada in")
	p.see(".user", "ada")
	p.click("button", "Submit workflow")
	p.seeStatus("Succeeded")
	p.see(".crumb", "harbour")
	p.see(".stage .facts", "Byada")
	p.allow("401 (Unauthorized) at " + s.url + "/v1/namespaces/harbour/workflows/hello-") // The page may call just as it signs out.
	p.click("button", "Sign out")
	p.see("h1", "Sign in")
	if log := s.Log(t); strings.Contains(log, "s3cret") || strings.Contains(log, "eyJ") || !strings.Contains(log, "made for another sign-in") {
		t.Error("the log should say why a sign-in failed, and hold no secret")
	}
}

func TestPageTakesNoMarkupAndAnotherSiteCannotAct(t *testing.T) {
	t.Parallel()
	s := startServer(t, tokens("submitter"))
	p := s.open("/")
	p.signIn("submitter")
	p.paste(strings.Replace(testdata(t, "hold.yaml"), "generateName: hold-", "name: held", 1), "Submit workflow")
	p.seeStatus("Running")

	// A page on another port of the same host is the hardest case: the browser sends it our cookies.
	site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprintf(w, `<!doctype html><form method="post" action="%s/v1/namespaces/harbour/workflows/held/terminate"><button>Send</button></form>`, s.url)
	}))
	defer site.Close()
	elsewhere := strings.Replace(site.URL, "127.0.0.1", "localhost", 1)

	p.allow("TrustedHTML", "Content Security Policy", "status of 403", "favicon.ico")
	for _, script := range []string{"document.body.innerHTML = '<b>'", "await fetch(" + quote(elsewhere) + ", {mode: 'no-cors'})"} {
		if evaluate[bool](p, "(async () => { "+script+"; })().then(() => true, () => false)") {
			t.Errorf("the page's policy allows %s", script)
		}
	}
	p.do(chromedp.Navigate(elsewhere))
	p.click("button", "Send")
	p.see("body", "pages of other sites may not call this server")
	p.visit("/ui/workflows/harbour/held")
	p.seeStatus("Running")
}
