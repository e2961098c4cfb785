package cloudlogin

import (
	"context"
	"net/http"
	"regexp"

	"github.com/google/go-containerregistry/pkg/authn"
	"golang.org/x/oauth2"
	"golang.org/x/oauth2/google"
)

var googleHost = regexp.MustCompile(`^(([a-z0-9-]+\.)?gcr\.io|[a-z0-9-]+-docker\.pkg\.dev)$`)

// googleLogin has an access token of the application default credentials for its password.
func googleLogin(ctx context.Context, client *http.Client, _ string) (authn.AuthConfig, error) {
	tokens, err := google.DefaultTokenSource(context.WithValue(ctx, oauth2.HTTPClient, client), "https://www.googleapis.com/auth/cloud-platform")
	if err != nil {
		return authn.AuthConfig{}, err
	}
	token, err := tokens.Token()
	if err != nil {
		return authn.AuthConfig{}, err
	}
	return authn.AuthConfig{Username: "oauth2accesstoken", Password: token.AccessToken}, nil
}
