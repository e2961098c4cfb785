package signin

import (
	"cmp"
	"crypto/rand"
	"crypto/subtle"
	"net/http"
	"net/url"
	"path"
	"strings"
	"time"

	"golang.org/x/oauth2"
	"google.golang.org/grpc/status"

	"github.com/landfall-workflows/landfall/services/gateway/internal/access"
	"github.com/landfall-workflows/landfall/services/gateway/internal/webui"
)

const (
	callbackPath = "/auth/callback"
	// flowTimeout is how long a user may spend on the issuer's pages.
	flowTimeout = 15 * time.Minute
	// maxNext keeps a flow within one cookie.
	maxNext = 1000
)

// Why a flow failed. The UI has the words for each, so that a link cannot put others on our page.
const (
	failedStale    = "stale"
	failedDenied   = "denied"
	failedIssuer   = "issuer"
	failedBadToken = "token"
)

// redirectToIssuer starts the authorization code flow. What the callback needs is kept in a cookie.
func (s *service) redirectToIssuer(w http.ResponseWriter, r *http.Request) {
	next := withinUI(r.URL.Query().Get("next"))
	flow := access.Flow{Callback: callback(r), State: rand.Text(), Nonce: rand.Text(), Verifier: oauth2.GenerateVerifier()}
	address, err := s.issuer.SignInURL(r.Context(), flow)
	if err != nil {
		s.fail(w, r, next, failedIssuer, err.Error())
		return
	}
	cookie := flowCookie(r)
	cookie.Value = url.Values{"state": {flow.State}, "nonce": {flow.Nonce}, "verifier": {flow.Verifier}, "next": {next}}.Encode()
	cookie.MaxAge = int(flowTimeout.Seconds())
	http.SetCookie(w, cookie)
	w.Header().Set("Cache-Control", "no-store")
	http.Redirect(w, r, address, http.StatusSeeOther)
}

func (s *service) handleCallback(w http.ResponseWriter, r *http.Request) {
	flow, next := storedFlow(r)
	answer := r.URL.Query()
	if flow.State == "" || subtle.ConstantTimeCompare([]byte(flow.State), []byte(answer.Get("state"))) != 1 {
		s.fail(w, r, next, failedStale, "this browser did not start that sign-in, or took too long")
		return
	}
	spent := flowCookie(r)
	spent.MaxAge = -1
	http.SetCookie(w, spent)
	if answer.Has("error") {
		s.fail(w, r, next, failedDenied, answer.Get("error")+": "+answer.Get("error_description"))
		return
	}
	token, err := s.issuer.Redeem(r.Context(), flow, answer.Get("code"))
	if err != nil {
		s.fail(w, r, next, failedIssuer, err.Error())
		return
	}
	if err := s.check(r.Context(), token); err != nil {
		s.fail(w, r, next, failedBadToken, status.Convert(err).Message())
		return
	}
	storeToken(w, r, token)
	http.Redirect(w, r, next, http.StatusSeeOther)
}

func (s *service) fail(w http.ResponseWriter, r *http.Request, next, kind, cause string) {
	s.logger.WarnContext(r.Context(), "a sign-in through OIDC failed", "error", cause[:min(len(cause), 500)])
	http.Redirect(w, r, next+"#sign-in-failed="+kind, http.StatusSeeOther)
}

func storedFlow(r *http.Request) (_ access.Flow, next string) {
	var kept url.Values
	if cookie, err := r.Cookie(flowCookie(r).Name); err == nil {
		kept, _ = url.ParseQuery(cookie.Value) // A broken one matches no state.
	}
	return access.Flow{Callback: callback(r), State: kept.Get("state"), Nonce: kept.Get("nonce"), Verifier: kept.Get("verifier")}, withinUI(kept.Get("next"))
}

// flowCookie is Lax, since it must come with the issuer's redirect.
func flowCookie(r *http.Request) *http.Cookie {
	return newCookie(r, "landfall-sign-in", http.SameSiteLaxMode)
}

// callback may trust the request, since the issuer takes only the addresses that were registered with it.
func callback(r *http.Request) string {
	address := url.URL{Scheme: "http", Host: PublicHost(r), Path: callbackPath}
	if overTLS(r) {
		address.Scheme = "https"
	}
	return address.String()
}

// PublicHost is the host that the browser asked for, if a proxy tells. Each proxy adds to the header's list.
func PublicHost(r *http.Request) string {
	first, _, _ := strings.Cut(r.Header.Get("X-Forwarded-Host"), ",")
	return cmp.Or(strings.TrimSpace(first), r.Host)
}

// withinUI keeps a link to our sign-in from leading anywhere but to a view.
func withinUI(next string) string {
	address, err := url.Parse(next)
	if err != nil || len(next) > maxNext || !strings.HasPrefix(path.Clean(address.Path), webui.Root) {
		return webui.Root
	}
	return (&url.URL{Path: path.Clean(address.Path), RawQuery: address.RawQuery}).String()
}
