package access

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/coreos/go-oidc/v3/oidc"
	"golang.org/x/oauth2"
)

// Some issuers keep groups out of the ID token, and tell them only to the holder of the access token.
// The bearer token then is both, so that any replica can ask, and none need store a session.

// pairSeparator stands between an ID token, which never has it, and its access token.
const pairSeparator = "~"

// A user needs one request for each sign-in, and a few more while the issuer is down.
const userInfosPerSecond, userInfoBurst = 1, 20

// shownClaims say who a user is, in labels and in the UI.
var shownClaims = []string{"email", "preferred_username", "groups"}

// grantClaims are those on which permissions depend.
func (c OIDCConfig) grantClaims() (names []string) {
	for _, grant := range c.Grants {
		names = append(names, grant.Claim)
	}
	slices.Sort(names)
	return slices.Compact(names)
}

func (c OIDCConfig) usedClaims() []string { return slices.Concat(c.grantClaims(), shownClaims) }

func (o *oidcTokens) readsUserInfo() bool {
	return !o.config.SkipUserInfo && o.provider.Load().UserInfoEndpoint() != ""
}

// bearerFor gives the token that a browser is to keep. It has the access token only if the user info
// adds something, since proxies leave little room for cookies.
func (o *oidcTokens) bearerFor(ctx context.Context, id idToken, accessToken string) (string, error) {
	used := o.config.usedClaims()
	if !o.readsUserInfo() || len(id.claims.lacking(used)) == 0 {
		return id.text, nil
	}
	info, err := o.userInfo(ctx, id, accessToken)
	if err != nil {
		if lacking := id.claims.lacking(o.config.grantClaims()); len(lacking) > 0 {
			return "", fmt.Errorf("the ID token lacks %q, which grants name: %w", lacking, err)
		}
		return id.text, nil // All that is lost is a name to show.
	}
	if slices.Equal(id.claims.lacking(used), id.claims.with(info).lacking(used)) {
		return id.text, nil
	}
	return id.text + pairSeparator + accessToken, nil
}

// userInfo asks the issuer once for each pair of tokens. The answer then holds as long as the ID token's own claims do.
func (o *oidcTokens) userInfo(ctx context.Context, id idToken, accessToken string) (claims, error) {
	key := sha256.Sum256([]byte(id.text + pairSeparator + accessToken))
	info, err, _ := o.fetches.Do(string(key[:]), func() (any, error) {
		if info, known := o.infos.Get(key); known {
			return info, nil
		}
		// Another client's access token could bring the claims that were meant for that client.
		if id.AccessTokenHash != "" && id.VerifyAccessToken(accessToken) != nil {
			return nil, fmt.Errorf("%w: the access token was not issued with the ID token", ErrBadToken)
		}
		if !o.subjectLimit.Allow(id.Subject) || !o.totalLimit.Allow() {
			return nil, ErrBusy
		}
		info, err := o.fetchUserInfo(context.WithoutCancel(ctx), id.Subject, accessToken)
		if err == nil {
			o.infos.Add(key, info)
		}
		return info, err
	})
	if err != nil {
		return nil, err
	}
	return info.(claims), nil
}

func (o *oidcTokens) fetchUserInfo(ctx context.Context, subject, accessToken string) (claims, error) {
	if accessToken == "" {
		return nil, fmt.Errorf("%w: its access token is empty", ErrBadToken)
	}
	reply, err := o.provider.Load().UserInfo(oidc.ClientContext(ctx, o.client), oauth2.StaticTokenSource(&oauth2.Token{AccessToken: accessToken}))
	if err != nil {
		// go-oidc gives the HTTP status only in the error's text, and then the body, which may quote the token.
		cause := strings.ReplaceAll(err.Error(), accessToken, "TOKEN")
		if strings.HasPrefix(cause, "401 ") || strings.HasPrefix(cause, "403 ") {
			return nil, fmt.Errorf("%w: the issuer refuses its access token, with status %.3s", ErrBadToken, cause)
		}
		return nil, fmt.Errorf("ask the OIDC issuer for the user info: %.300s", cause)
	}
	if reply.Subject != subject {
		return nil, fmt.Errorf("%w: the user info is of another subject", ErrBadToken)
	}
	var info claims
	if reply.Claims(&info) != nil {
		return nil, errors.New("the OIDC issuer's user info is not a JSON object")
	}
	kept := append(o.config.usedClaims(), emailVerified)
	maps.DeleteFunc(info, func(name string, _ json.RawMessage) bool { return !slices.Contains(kept, name) })
	return info, nil
}
