// Package access owns who a bearer token stands for, and what they may do.
//
// Permissions have the shape of Kubernetes' and Argo's resource names, whatever the kind of token. For a
// Kubernetes token the cluster decides; for the others, the roles that the config file grants.
package access

import (
	"context"
	"errors"
	"fmt"

	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
)

// ErrBadToken is wrapped by the error about a token that stands for nobody. It never quotes the token.
var ErrBadToken = errors.New("the token is not valid")

// ErrBusy means that too many new tokens are being checked.
var ErrBusy = errors.New("too many new tokens are being checked")

// Config is the ways to sign in. With none, there is no authentication.
type Config struct {
	// Tokens are static tokens, each given by its SHA-256 hash.
	Tokens []StaticToken `json:"tokens,omitempty"`
	// OIDC accepts the ID tokens of one issuer.
	OIDC *OIDCConfig `json:"oidc,omitempty"`
	// Kubernetes accepts the cluster's tokens, and asks the cluster for their permissions.
	Kubernetes *KubernetesConfig `json:"kubernetes,omitempty"`
}

// Methods lists the ways that are configured.
func (c Config) Methods() (methods []landfallv1.SignInMethod) {
	if len(c.Tokens) > 0 {
		methods = append(methods, landfallv1.SignInMethod_SIGN_IN_METHOD_STATIC)
	}
	if c.OIDC != nil {
		methods = append(methods, landfallv1.SignInMethod_SIGN_IN_METHOD_OIDC)
	}
	if c.Kubernetes != nil {
		methods = append(methods, landfallv1.SignInMethod_SIGN_IN_METHOD_KUBERNETES)
	}
	return methods
}

// Principal is a caller who has signed in.
type Principal struct {
	User *landfallv1.User
	// Namespaces are those that their grants name, in order. It is empty if one is cluster-wide, or if the cluster decides.
	Namespaces []string
	// May reports whether they have a permission. An error means that it cannot be checked just now.
	May func(context.Context, Permission) (bool, error)
	// hint, if set, says which claims their token lacks.
	hint string
}

type principalKey struct{}

// NewContext returns the context of a call that a principal makes.
func NewContext(ctx context.Context, p *Principal) context.Context {
	return context.WithValue(ctx, principalKey{}, p)
}

// FromContext returns the caller. That is nil if there is no authentication, and in a public call without a token.
func FromContext(ctx context.Context) *Principal {
	p, _ := ctx.Value(principalKey{}).(*Principal)
	return p
}

// May reports whether the caller has a permission. A context with no caller has all, so a public call must not use it.
func May(ctx context.Context, permission Permission) (bool, error) {
	if p := FromContext(ctx); p != nil {
		return p.May(ctx, permission)
	}
	return true, nil
}

// Denial says that they lack a permission.
func (p *Principal) Denial(permission Permission) string {
	denial := fmt.Sprintf("%q may not %s", p.User.GetSubject(), permission)
	if p.hint != "" {
		denial += " (" + p.hint + ")"
	}
	return denial
}

// Authenticator checks tokens.
type Authenticator struct {
	static     staticTokens
	oidc       *oidcTokens
	kubernetes *kubernetesTokens
}

// New checks the config. It calls no server, so an issuer or a cluster that is down stops no start.
func New(config Config) (a *Authenticator, err error) {
	a = &Authenticator{}
	if a.static, err = newStaticTokens(config.Tokens); err != nil {
		return nil, fmt.Errorf("auth.%w", err)
	}
	if config.OIDC != nil {
		if a.oidc, err = newOIDCTokens(*config.OIDC); err != nil {
			return nil, fmt.Errorf("auth.oidc.%w", err)
		}
	}
	if config.Kubernetes != nil {
		if a.kubernetes, err = findCluster(*config.Kubernetes); err != nil {
			return nil, fmt.Errorf("auth.kubernetes: %w", err)
		}
	}
	return a, nil
}

// Authenticate finds whom a token stands for. The first method that knows it as its own decides, so
// that the cluster is never shown a static token or one of the issuer's.
func (a *Authenticator) Authenticate(ctx context.Context, token string) (*Principal, error) {
	switch principal := a.static.find(token); {
	case principal != nil:
		return principal, nil
	case a.oidc != nil && a.oidc.issued(token):
		return a.oidc.authenticate(ctx, token)
	case a.kubernetes != nil:
		return a.kubernetes.authenticate(ctx, token)
	}
	return nil, ErrBadToken
}
