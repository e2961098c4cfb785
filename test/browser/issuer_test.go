package browser_test

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"encoding/json"
	"encoding/pem"
	"fmt"
	"html/template"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/coreos/go-oidc/v3/oidc"
	"github.com/coreos/go-oidc/v3/oidc/oidctest"
	"golang.org/x/oauth2"

	"github.com/landfall-workflows/landfall/test/harness"
)

const clientID, clientSecret = "landfall", "client-s3cret"

// issuer is an OIDC provider whose page has a link for each way in which a sign-in can go.
type issuer struct {
	*httptest.Server

	key *ecdsa.PrivateKey
	// visits holds the query of each visit to the page, by its state.
	visits sync.Map
}

var issuerPage = template.Must(template.New("").Parse(`<!doctype html><link rel="icon" href="data:,">
	{{range $name, $query := .Answers}}<p><a href="{{$.Callback}}?{{$query}}">{{$name}}</a>{{end}}`))

func startIssuer(t *testing.T) *issuer {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	harness.Check(t, err)
	keys := &oidctest.Server{Algorithms: []string{oidc.ES256}, PublicKeys: []oidctest.PublicKey{{PublicKey: key.Public(), KeyID: "key", Algorithm: oidc.ES256}}}
	i, routes := &issuer{key: key}, http.NewServeMux()
	routes.Handle("/", keys)
	routes.HandleFunc("GET /auth", i.servePage)
	routes.HandleFunc("POST /token", i.serveToken)
	i.Server = httptest.NewTLSServer(routes)
	t.Cleanup(i.Close)
	keys.SetIssuer(i.URL)
	return i
}

func (i *issuer) config(t *testing.T) string {
	ca := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: i.Certificate().Raw})
	return fmt.Sprintf(`auth: {oidc: {issuer: %q, clientId: %q, caFile: %q, clientSecretFile: %q, scopes: [groups], `+
		`grants: [{claim: groups, value: pilots, role: submitter, namespaces: [harbour]}]}}`,
		i.URL, clientID, writeFile(t, "ca.crt", string(ca)), writeFile(t, "secret", clientSecret+"\n"))
}

func (i *issuer) servePage(w http.ResponseWriter, r *http.Request) {
	query := r.URL.Query()
	state := query.Get("state")
	if query.Get("client_id") != clientID || query.Get("scope") != "openid groups" || query.Get("code_challenge_method") != "S256" {
		http.Error(w, "the request is wrong: "+r.URL.RawQuery, http.StatusBadRequest)
		return
	}
	i.visits.Store(state, query)
	answer := func(state, key, value string) template.URL {
		return template.URL(url.Values{"state": {state}, key: {value}}.Encode())
	}
	_ = issuerPage.Execute(w, struct {
		Callback template.URL
		Answers  map[string]template.URL
	}{template.URL(query.Get("redirect_uri")), map[string]template.URL{
		"Let Ada in":    answer(state, "code", "good."+state),
		"Refuse":        answer(state, "error", "access_denied"),
		"Another state": answer("another", "code", "good."+state),
		"Another nonce": answer(state, "code", "replayed."+state),
	}})
}

func (i *issuer) serveToken(w http.ResponseWriter, r *http.Request) {
	kind, state, _ := strings.Cut(r.FormValue("code"), ".")
	found, _ := i.visits.LoadAndDelete(state)
	visit, _ := found.(url.Values)
	id, secret, _ := r.BasicAuth()
	if id != clientID || secret != clientSecret || r.FormValue("redirect_uri") != visit.Get("redirect_uri") ||
		oauth2.S256ChallengeFromVerifier(r.FormValue("code_verifier")) != visit.Get("code_challenge") {
		http.Error(w, "the request is wrong", http.StatusBadRequest)
		return
	}
	nonce := visit.Get("nonce")
	if kind == "replayed" {
		nonce = "another"
	}
	// So many groups make a token that takes several cookies.
	groups, _ := json.Marshal(strings.Fields(strings.Repeat("one-of-many-groups ", 300) + "pilots"))
	claims := fmt.Sprintf(`{"iss": %q, "aud": %q, "sub": "1815", "preferred_username": "ada", "nonce": %q, "groups": %s, "exp": %d}`,
		i.URL, clientID, nonce, groups, time.Now().Add(time.Hour).Unix())
	w.Header().Set("Content-Type", "application/json")
	fmt.Fprintf(w, `{"access_token": "unused", "token_type": "Bearer", "id_token": %q}`, oidctest.SignIDToken(i.key, "key", oidc.ES256, claims))
}
