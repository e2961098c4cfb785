package cloudlogin

import (
	"context"
	"net/http"
	"net/url"
	"regexp"
	"strings"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore/policy"
	"github.com/Azure/azure-sdk-for-go/sdk/azidentity"
	"github.com/google/go-containerregistry/pkg/authn"
)

var acrHost = regexp.MustCompile(`^([a-z0-9-]+\.)+azurecr\.(io|cn|us)$`)

const (
	// acrScope gives a token that is good for registries alone, and not for managing Azure.
	acrScope = "https://containerregistry.azure.net/.default"
	// acrUser says that the password is a refresh token.
	acrUser = "00000000-0000-0000-0000-000000000000"
)

// acrLogin exchanges a token of Microsoft Entra's for one of the registry's.
func acrLogin(ctx context.Context, client *http.Client, host string) (authn.AuthConfig, error) {
	identity, err := azidentity.NewDefaultAzureCredential(&azidentity.DefaultAzureCredentialOptions{ClientOptions: policy.ClientOptions{Transport: client}})
	if err != nil {
		return authn.AuthConfig{}, err
	}
	token, err := identity.GetToken(ctx, policy.TokenRequestOptions{Scopes: []string{acrScope}})
	if err != nil {
		return authn.AuthConfig{}, err
	}
	form := url.Values{"grant_type": {"access_token"}, "service": {host}, "access_token": {token.Token}}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, "https://"+host+"/oauth2/exchange", strings.NewReader(form.Encode()))
	if err != nil {
		return authn.AuthConfig{}, err
	}
	request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	var reply struct {
		RefreshToken string `json:"refresh_token"`
	}
	err = call(client, request, &reply)
	return authn.AuthConfig{Username: acrUser, Password: reply.RefreshToken}, err
}
