package access

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/coreos/go-oidc/v3/oidc"
	"golang.org/x/oauth2"
)

// Issuer gets ID tokens for browsers, by the authorization code flow with PKCE.
type Issuer struct{ tokens *oidcTokens }

// Flow is one browser's sign-in at the issuer. All but the Callback are random.
type Flow struct {
	Callback string
	State    string
	Nonce    string
	Verifier string
}

// Issuer is nil unless OIDC is configured.
func (a *Authenticator) Issuer() *Issuer {
	if a == nil || a.oidc == nil {
		return nil
	}
	return &Issuer{a.oidc}
}

// SignInURL is the issuer's page to which a browser is sent.
func (i *Issuer) SignInURL(ctx context.Context, flow Flow) (string, error) {
	client, err := i.client(ctx, flow)
	if err != nil {
		return "", err
	}
	return client.AuthCodeURL(flow.State, oidc.Nonce(flow.Nonce), oauth2.S256ChallengeOption(flow.Verifier)), nil
}

// Redeem trades the code that a browser came back with for the bearer token that it is to keep.
func (i *Issuer) Redeem(ctx context.Context, flow Flow, code string) (string, error) {
	client, err := i.client(ctx, flow)
	if err != nil {
		return "", err
	}
	if client.ClientSecret, err = i.tokens.config.clientSecret(); err != nil {
		return "", err
	}
	reply, err := client.Exchange(oidc.ClientContext(ctx, i.tokens.client), code, oauth2.VerifierOption(flow.Verifier))
	if err != nil {
		return "", fmt.Errorf("redeem the code: %w", err)
	}
	token, _ := reply.Extra("id_token").(string)
	id, err := i.tokens.verify(ctx, token)
	if err != nil {
		return "", err
	}
	if id.Nonce != flow.Nonce {
		return "", errors.New("the ID token was made for another sign-in")
	}
	return i.tokens.bearerFor(ctx, id, reply.AccessToken)
}

func (i *Issuer) client(ctx context.Context, flow Flow) (*oauth2.Config, error) {
	if err := i.tokens.discover(ctx); err != nil {
		return nil, fmt.Errorf("ask the OIDC issuer: %w", err)
	}
	config := i.tokens.config
	client := &oauth2.Config{ClientID: config.ClientID, Endpoint: i.tokens.provider.Load().Endpoint(), RedirectURL: flow.Callback, Scopes: config.Scopes}
	if client.Scopes == nil {
		client.Scopes = i.defaultScopes()
	}
	if !slices.Contains(client.Scopes, oidc.ScopeOpenID) {
		client.Scopes = append([]string{oidc.ScopeOpenID}, client.Scopes...)
	}
	if config.ClientSecretFile == "" {
		client.Endpoint.AuthStyle = oauth2.AuthStyleInParams
	}
	return client, nil
}

// defaultScopes includes groups only if the issuer offers it. Okta and Dex need that scope, and other issuers refuse it.
func (i *Issuer) defaultScopes() []string {
	var description claims
	_ = i.tokens.provider.Load().Claims(&description) // It has been parsed once.
	if slices.Contains(i.tokens.config.grantClaims(), "groups") && slices.Contains(description.list("scopes_supported"), "groups") {
		return []string{"profile", "email", "groups"}
	}
	return []string{"profile", "email"}
}

// clientSecret reads the file each time, so that the secret can be replaced without a restart.
func (c OIDCConfig) clientSecret() (string, error) {
	if c.ClientSecretFile == "" {
		return "", nil
	}
	secret, err := os.ReadFile(c.ClientSecretFile)
	if err != nil {
		return "", fmt.Errorf("clientSecretFile: %w", err)
	}
	return strings.TrimSpace(string(secret)), nil
}
