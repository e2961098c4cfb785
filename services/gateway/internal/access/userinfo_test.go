package access

import (
	"crypto/sha256"
	"encoding/base64"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/coreos/go-oidc/v3/oidc"
)

const accessToken = "acc3ss~t0ken"

func (i *issuer) serveSignIn(w http.ResponseWriter, r *http.Request) (served bool) {
	w.Header().Set("Content-Type", "application/json")
	switch r.URL.Path {
	case "/.well-known/openid-configuration":
		fmt.Fprintf(w, `{"issuer": %q, "jwks_uri": "%[1]s/keys", "token_endpoint": "%[1]s/token", "userinfo_endpoint": "%[1]s/me"}`, i.url)
	case "/token":
		fmt.Fprintf(w, `{"access_token": %q, "token_type": "Bearer", "id_token": %q}`, accessToken, i.issue)
	case "/me":
		i.asked.Add(1)
		i.userInfo(w, r)
	default:
		return false
	}
	return true
}

func says(code int, body string) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != "Bearer "+accessToken {
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		w.WriteHeader(code)
		fmt.Fprint(w, body)
	}
}

func TestUserInfoFillsTheGapsOfAnIDToken(t *testing.T) {
	i := startIssuer(t)
	for _, c := range []struct {
		token, info, want string
		paired            bool
	}{
		{``, `"groups": ["data"], "email": "a@example.com", "preferred_username": "an"`, "[data] a@example.com an [data]", true},
		{`"groups": []`, `"groups": ["data"]`, "[data]   [data]", true},
		{`"groups": ["web"]`, `"groups": ["data"], "locale": "en"`, "[web]   []", false},
		{``, `"email": "boss@example.com", "email_verified": false`, "[]   []", false},
		{`"email": "boss@example.com"`, `"email_verified": "false"`, "[]   []", true},
		{`"email": "boss@example.com", "email_verified": false`, `"email": "boss@example.com"`, "[]   []", false},
	} {
		i.issue, i.userInfo = i.token(t, i.key, c.token), says(http.StatusOK, `{"sub": "ann", `+c.info+`}`)
		i.asked.Store(0)
		i.oidc.infos.Clear()
		bearer, err := i.Issuer().Redeem(t.Context(), Flow{}, "code")
		check(t, err)
		principal, err := i.Authenticate(t.Context(), bearer)
		check(t, err)
		user := principal.User
		got := fmt.Sprint(user.GetGroups(), " ", user.GetEmail(), " ", user.GetPreferredUsername(), " ", principal.Namespaces)
		if paired := bearer != i.issue; got != c.want || paired != c.paired || i.asked.Load() != 1 {
			t.Errorf("%v: got %q, paired %v, after %d requests", c, got, paired, i.asked.Load())
		}
	}
}

func TestFailingUserInfoChangesNoPermissionsSilently(t *testing.T) {
	i := startIssuer(t)
	i.issue = i.token(t, i.key, "")
	pair := i.issue + pairSeparator + accessToken
	for name, c := range map[string]struct {
		answer   http.HandlerFunc
		badToken bool
	}{
		"down":            {says(http.StatusServiceUnavailable, accessToken), false},
		"too many calls":  {says(http.StatusTooManyRequests, ""), false},
		"no JSON":         {says(http.StatusOK, "<html>"), false},
		"revoked":         {says(http.StatusUnauthorized, accessToken), true},
		"another subject": {says(http.StatusOK, `{"sub": "bob", "groups": ["data"]}`), true},
		"no subject":      {says(http.StatusOK, `{"groups": ["data"]}`), true},
	} {
		i.userInfo = c.answer
		if _, err := i.Issuer().Redeem(t.Context(), Flow{}, "code"); err == nil {
			t.Errorf("%s: signed in", name)
		}
		if _, err := i.Authenticate(t.Context(), pair); err == nil || errors.Is(err, ErrBadToken) != c.badToken || strings.Contains(err.Error(), accessToken) {
			t.Errorf("%s: got %v", name, err)
		}
	}

	i.userInfo = says(http.StatusOK, `{"sub": "ann", "groups": ["data"]}`)
	for range 2 {
		if principal, err := i.Authenticate(t.Context(), pair); err != nil || len(principal.Namespaces) != 1 {
			t.Errorf("got %v, %v; want the answer to outlast an outage", principal, err)
		}
		i.userInfo = says(http.StatusServiceUnavailable, "")
	}

	i.issue = i.token(t, i.key, `"groups": ["data"], "email": "ann@example.com"`)
	if bearer, err := i.Issuer().Redeem(t.Context(), Flow{}, "code"); err != nil || bearer != i.issue {
		t.Errorf("with all that the grants name in the ID token, got %v", err)
	}
	i.issue, i.oidc.config.SkipUserInfo = i.token(t, i.key, `"groups": ["data"]`), true
	if bearer, err := i.Issuer().Redeem(t.Context(), Flow{}, "code"); err != nil || bearer != i.issue {
		t.Errorf("with skipUserInfo, got %v", err)
	}
}

func TestAccessTokenMustBeTheIDTokensOwn(t *testing.T) {
	i := startIssuer(t)
	i.userInfo = says(http.StatusOK, `{"sub": "ann"}`)
	for issuedWith, want := range map[string]error{accessToken: nil, "another": ErrBadToken} {
		sum := sha256.Sum256([]byte(issuedWith))
		id := i.token(t, i.key, fmt.Sprintf(`"at_hash": %q`, base64.RawURLEncoding.EncodeToString(sum[:16])))
		if _, err := i.Authenticate(t.Context(), id+pairSeparator+accessToken); !errors.Is(err, want) {
			t.Errorf("issued with %s: got %v, want %v", issuedWith, err, want)
		}
	}
}

func TestOneUsersRefusedTokensDoNotBlockOthers(t *testing.T) {
	i := startIssuer(t)
	i.userInfo = says(http.StatusOK, `{"sub": "bob", "groups": ["data"]}`)
	anns, bobs := i.token(t, i.key, ""), i.token(t, i.key, `"sub": "bob"`)
	var err error
	for n := 0; !errors.Is(err, ErrBusy); n++ {
		if _, err = i.Authenticate(t.Context(), fmt.Sprint(anns, pairSeparator, n)); err == nil || n > 2*newTokensPerSecond {
			t.Fatalf("got %v for wrong access token %d", err, n)
		}
	}
	if principal, err := i.Authenticate(t.Context(), bobs+pairSeparator+accessToken); err != nil || len(principal.Namespaces) != 1 {
		t.Errorf("got %v, %v for another user", principal, err)
	}
}

func TestKeptUserInfoServesOnlyItsIDToken(t *testing.T) {
	i := startIssuer(t)
	i.userInfo = says(http.StatusOK, `{"sub": "ann", "groups": ["data"]}`)
	pair := i.token(t, i.key, "") + pairSeparator + accessToken
	_, err := i.Authenticate(t.Context(), pair)
	check(t, err)
	if _, err := i.Authenticate(t.Context(), i.token(t, i.key, `"sub": "bob"`)+pairSeparator+accessToken); !errors.Is(err, ErrBadToken) {
		t.Errorf("got %v for another user's ID token with the same access token", err)
	}
	tomorrow := func() time.Time { return time.Now().Add(24 * time.Hour) }
	i.oidc.verifier.Store(i.oidc.provider.Load().Verifier(&oidc.Config{ClientID: i.oidc.config.ClientID, Now: tomorrow}))
	if _, err := i.Authenticate(t.Context(), pair); !errors.Is(err, ErrBadToken) {
		t.Errorf("got %v once the ID token has expired", err)
	}
}

func TestDenialSaysWhatTheTokenLacks(t *testing.T) {
	i := startIssuer(t)
	for given, want := range map[string]string{
		``:                  "none of the claims that grants name: email, groups",
		`"groups": ["web"]`: "",
		`"email": "ann@example.com", "_claim_names": {"groups": "src1"}, "_claim_sources": {"src1": {"endpoint": "https://graph.invalid"}}`: "as Entra ID does",
	} {
		principal, err := i.Authenticate(t.Context(), i.token(t, i.key, given))
		check(t, err)
		got := principal.Denial(Permission{Verb: Create, Resource: Workflows, Namespace: "data"})
		if !strings.Contains(got, want) || strings.Contains(got, "(") != (want != "") {
			t.Errorf("%s: got %q, want %q", given, got, want)
		}
	}
}
