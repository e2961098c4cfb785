package access

import (
	"crypto/rand"
	"crypto/rsa"
	"crypto/sha256"
	"encoding/json"
	"encoding/pem"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/coreos/go-oidc/v3/oidc"
	"github.com/coreos/go-oidc/v3/oidc/oidctest"
	"sigs.k8s.io/yaml"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func fromYAML(t *testing.T, text string) (*Authenticator, error) {
	var config Config
	check(t, yaml.UnmarshalStrict([]byte(text), &config))
	return New(config)
}

func TestFaultsInTheConfigAreNamed(t *testing.T) {
	hash := fmt.Sprintf("sha256: '%x'", sha256.Sum256([]byte("token")))
	for text, want := range map[string]string{
		`tokens: [{` + hash + `}]`:                                                                        "auth.tokens[0].name",
		`tokens: [{name: a, sha256: token}]`:                                                              "auth.tokens[0].sha256",
		`tokens: [{name: a, ` + hash + `}, {name: b, ` + hash + `}]`:                                      "auth.tokens[1].sha256",
		`tokens: [{name: a, ` + hash + `, grants: [{role: root, namespaces: [a]}]}]`:                      "auth.tokens[0].grants[0].role",
		`tokens: [{name: a, ` + hash + `, grants: [{role: admin}]}]`:                                      "auth.tokens[0].grants[0].namespaces",
		`tokens: [{name: a, ` + hash + `, grants: [{role: admin, namespaces: [""]}]}]`:                    "auth.tokens[0].grants[0].namespaces",
		`oidc: {issuer: "http://issuer.invalid", clientId: c}`:                                            "auth.oidc.issuer",
		`oidc: {issuer: "https://issuer.invalid"}`:                                                        "auth.oidc.clientId",
		`oidc: {issuer: "https://issuer.invalid", clientId: c, grants: [{role: admin, namespaces: [a]}]}`: "auth.oidc.grants[0]",
	} {
		if _, err := fromYAML(t, text); err == nil || !strings.HasPrefix(err.Error(), want) {
			t.Errorf("%s: got %v, want %s", text, err, want)
		}
	}
}

// issuer is an OIDC issuer on loopback, and an authenticator that trusts it.
type issuer struct {
	*Authenticator

	url  string
	key  *rsa.PrivateKey
	down atomic.Bool
	// userInfo answers at the endpoint of that name, and asked counts those calls.
	userInfo http.HandlerFunc
	asked    atomic.Int32
	// issue is the ID token that a code is traded for.
	issue string
}

func newKey(t *testing.T) *rsa.PrivateKey {
	key, err := rsa.GenerateKey(rand.Reader, 2048)
	check(t, err)
	return key
}

func startIssuer(t *testing.T) *issuer {
	i := &issuer{key: newKey(t)}
	routes := &oidctest.Server{PublicKeys: []oidctest.PublicKey{{PublicKey: i.key.Public(), KeyID: "key", Algorithm: oidc.RS256}}}
	server := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if i.down.Load() {
			http.Error(w, "down", http.StatusServiceUnavailable)
			return
		}
		if !i.serveSignIn(w, r) {
			routes.ServeHTTP(w, r)
		}
	}))
	t.Cleanup(server.Close)
	i.url = server.URL
	routes.SetIssuer(i.url)
	caFile := filepath.Join(t.TempDir(), "ca.crt")
	check(t, os.WriteFile(caFile, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}), 0o600))
	var err error
	i.Authenticator, err = fromYAML(t, fmt.Sprintf(`oidc: {issuer: %q, clientId: landfall, caFile: %q, grants: [
  {claim: groups, value: data, role: submitter, namespaces: [data]}, {claim: email, value: boss@example.com, role: admin, namespaces: ["*"]}]}`, i.url, caFile))
	check(t, err)
	return i
}

// token is a good one of Ann's, but for the claims that are given.
func (i *issuer) token(t *testing.T, key *rsa.PrivateKey, given string) string {
	c := claims{}
	check(t, json.Unmarshal(fmt.Appendf(nil, `{"iss": %q, "aud": "landfall", "sub": "ann", "exp": %d}`, i.url, time.Now().Add(time.Hour).Unix()), &c))
	check(t, json.Unmarshal([]byte("{"+given+"}"), &c))
	text, err := json.Marshal(c)
	check(t, err)
	return oidctest.SignIDToken(key, "key", oidc.RS256, string(text))
}

func TestOIDCClaimsGiveRoles(t *testing.T) {
	i := startIssuer(t)
	for given, want := range map[string][2]bool{
		``:                            {false, false},
		`"groups": ["web", "data"]`:   {true, false},
		`"groups": "data"`:            {true, false},
		`"groups": ["database"]`:      {false, false},
		`"groups": {"data": true}`:    {false, false},
		`"email": "boss@example.com"`: {true, true},
		`"email": "boss@example.com", "email_verified": true`:  {true, true},
		`"email": "boss@example.com", "email_verified": false`: {false, false},
	} {
		principal, err := i.Authenticate(t.Context(), i.token(t, i.key, given))
		check(t, err)
		var got [2]bool
		for n, namespace := range []string{"data", "web"} {
			got[n], err = principal.May(t.Context(), Permission{Verb: Create, Resource: Workflows, Namespace: namespace})
			check(t, err)
		}
		if got != want || principal.User.GetSubject() != "ann" {
			t.Errorf("%s: %v may submit to data and web: %v, want %v", given, principal.User, got, want)
		}
	}
}

func TestBadOIDCTokensAreRefusedAndNotQuoted(t *testing.T) {
	i := startIssuer(t)
	payload := strings.Split(i.token(t, i.key, ""), ".")[1]
	for name, token := range map[string]string{
		"expired":          i.token(t, i.key, `"exp": 1`),
		"another audience": i.token(t, i.key, `"aud": "other"`),
		"another issuer":   i.token(t, i.key, `"iss": "https://issuer.invalid"`),
		"no subject":       i.token(t, i.key, `"sub": ""`),
		"another key":      i.token(t, newKey(t), ""),
		"unsigned":         "eyJhbGciOiJub25lIn0." + payload + ".",
		"no JWT":           "abcdefghijklmnopqrstuvwxyz",
	} {
		if _, err := i.Authenticate(t.Context(), token); !errors.Is(err, ErrBadToken) || strings.Contains(err.Error(), token[len(token)-20:]) {
			t.Errorf("%s: got %v", name, err)
		}
	}
}

func TestIssuerThatIsDownIsReportedAndAskedAgain(t *testing.T) {
	i := startIssuer(t)
	i.down.Store(true)
	if _, err := i.Authenticate(t.Context(), i.token(t, i.key, "")); err == nil || errors.Is(err, ErrBadToken) {
		t.Errorf("got %v, want an error that does not blame the token", err)
	}
	i.down.Store(false)
	_, err := i.Authenticate(t.Context(), i.token(t, i.key, ""))
	check(t, err)

	i.down.Store(true)
	_, err = i.Authenticate(t.Context(), i.token(t, i.key, ""))
	check(t, err)
	if _, err := i.Authenticate(t.Context(), i.token(t, newKey(t), "")); err == nil || errors.Is(err, ErrBadToken) {
		t.Errorf("with a key that may be new, got %v, want an error that does not blame the token", err)
	}
}
