package access

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"os"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/coreos/go-oidc/v3/oidc"
	"golang.org/x/sync/singleflight"
	"golang.org/x/time/rate"
	"k8s.io/utils/lru"

	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
)

// requestTimeout bounds a request to the issuer or the cluster.
const requestTimeout = 10 * time.Second

// OIDCConfig names the issuer whose ID tokens are taken.
type OIDCConfig struct {
	Issuer string `json:"issuer"`
	// ClientID is the audience that a token must have.
	ClientID string `json:"clientId"`
	// CAFile is a file with the certificate authorities to trust for the issuer, in place of the system's.
	CAFile string       `json:"caFile,omitempty"`
	Grants []ClaimGrant `json:"grants"`
	// ClientSecretFile is a file with the client secret that the web UI uses to sign users in. A public client needs none.
	ClientSecretFile string `json:"clientSecretFile,omitempty"`
	// Scopes are the scopes that the web UI requests in addition to `openid`. The default is `profile` and `email`. It also includes `groups` if a grant names that claim and
	// the issuer offers that scope.
	Scopes []string `json:"scopes,omitempty"`
	// SkipUserInfo takes claims only from the ID token. Set it if the gateway cannot read the issuer's user info.
	SkipUserInfo bool `json:"skipUserInfo,omitempty"`
}

// ClaimGrant is for the tokens whose claim is the value, or is a list that has it.
type ClaimGrant struct {
	Claim string `json:"claim"`
	Value string `json:"value"`
	Grant `json:",inline"`
}

type oidcTokens struct {
	config    OIDCConfig
	client    *http.Client
	discovery singleflight.Group
	provider  atomic.Pointer[oidc.Provider]
	verifier  atomic.Pointer[oidc.IDTokenVerifier]
	// infos holds the user info by the digest of a pair of tokens.
	infos   *lru.Cache
	fetches singleflight.Group
	// These limit the requests for user info. Each subject has a limit within that of all, so that one
	// whose access tokens are refused cannot keep the others from signing in.
	subjectLimit *KeyedLimiter[string]
	totalLimit   *rate.Limiter
}

// idToken is one that has been verified.
type idToken struct {
	*oidc.IDToken

	text   string
	claims claims
}

func newOIDCTokens(config OIDCConfig) (*oidcTokens, error) {
	switch {
	case !strings.HasPrefix(config.Issuer, "https://"):
		return nil, errors.New("issuer: must be an https:// URL")
	case config.ClientID == "":
		return nil, errors.New("clientId: is missing")
	}
	for i, grant := range config.Grants {
		if grant.Claim == "" || grant.Value == "" {
			return nil, fmt.Errorf("grants[%d]: needs a claim and a value", i)
		}
		if err := grant.check(); err != nil {
			return nil, fmt.Errorf("grants[%d].%w", i, err)
		}
	}
	if _, err := config.clientSecret(); err != nil {
		return nil, err
	}
	transport := http.DefaultTransport.(*http.Transport).Clone()
	if config.CAFile != "" {
		authorities, err := os.ReadFile(config.CAFile)
		if err != nil {
			return nil, fmt.Errorf("caFile: %w", err)
		}
		transport.TLSClientConfig = &tls.Config{RootCAs: x509.NewCertPool()}
		if !transport.TLSClientConfig.RootCAs.AppendCertsFromPEM(authorities) {
			return nil, fmt.Errorf("caFile: %s holds no PEM certificate", config.CAFile)
		}
	}
	return &oidcTokens{
		config: config, client: &http.Client{Transport: transport, Timeout: requestTimeout},
		infos:        lru.New(cacheSize),
		subjectLimit: NewKeyedLimiter[string](userInfosPerSecond, userInfoBurst), totalLimit: rate.NewLimiter(newTokensPerSecond, 2*newTokensPerSecond),
	}, nil
}

// issued reports whether a token says that it is the issuer's. It proves nothing.
func (o *oidcTokens) issued(token string) bool {
	_, rest, _ := strings.Cut(token, ".")
	encoded, _, _ := strings.Cut(rest, ".")
	payload, err := base64.RawURLEncoding.DecodeString(encoded)
	var c claims
	return err == nil && json.Unmarshal(payload, &c) == nil && c.text("iss") == o.config.Issuer
}

func (o *oidcTokens) authenticate(ctx context.Context, token string) (*Principal, error) {
	if err := o.discover(ctx); err != nil {
		return nil, fmt.Errorf("ask the OIDC issuer: %w", err)
	}
	text, accessToken, paired := strings.Cut(token, pairSeparator)
	id, err := o.verify(ctx, text)
	if err != nil {
		return nil, err
	}
	c := id.claims
	if paired && o.readsUserInfo() {
		info, err := o.userInfo(ctx, id, accessToken)
		if err != nil {
			return nil, err
		}
		c = c.with(info)
	}
	var grants []Grant
	for _, grant := range o.config.Grants {
		if slices.Contains(c.list(grant.Claim), grant.Value) {
			grants = append(grants, grant.Grant)
		}
	}
	principal := granted(&landfallv1.User{
		Method: landfallv1.SignInMethod_SIGN_IN_METHOD_OIDC, Subject: id.Subject,
		Email: c.text("email"), PreferredUsername: c.text("preferred_username"), Groups: c.list("groups"),
	}, grants)
	principal.hint = c.hint(o.config.grantClaims())
	return principal, nil
}

func (o *oidcTokens) verify(ctx context.Context, text string) (id idToken, err error) {
	id.text = text
	if id.IDToken, err = o.verifier.Load().Verify(ctx, text); err != nil {
		return id, classify(err)
	}
	if id.Subject == "" || id.Claims(&id.claims) != nil {
		return id, fmt.Errorf("%w: it has no subject", ErrBadToken)
	}
	return id, nil
}

// classify tells a bad token from an issuer whose keys cannot be had, which go-oidc shows only in the error's text.
func classify(err error) error {
	if expired, ok := errors.AsType[*oidc.TokenExpiredError](err); ok {
		return fmt.Errorf("%w: it expired at %s", ErrBadToken, expired.Expiry.UTC().Format(time.RFC3339))
	}
	if strings.HasPrefix(err.Error(), "failed to verify signature: fetching keys") {
		return fmt.Errorf("ask the OIDC issuer: %w", err)
	}
	return fmt.Errorf("%w: %.200s", ErrBadToken, err.Error())
}

// discover reads the issuer's description, until that has once succeeded.
func (o *oidcTokens) discover(ctx context.Context) error {
	if o.verifier.Load() != nil {
		return nil
	}
	_, err, _ := o.discovery.Do("", func() (any, error) {
		provider, err := oidc.NewProvider(oidc.ClientContext(context.WithoutCancel(ctx), o.client), o.config.Issuer)
		if err == nil {
			o.provider.Store(provider)
			o.verifier.Store(provider.Verifier(&oidc.Config{ClientID: o.config.ClientID}))
		}
		return provider, err
	})
	return err
}
