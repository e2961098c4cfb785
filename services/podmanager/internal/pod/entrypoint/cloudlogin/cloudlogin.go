// Package cloudlogin turns the cloud identity of this process into logins for that cloud's image
// registries: ECR, Artifact Registry with GCR, and ACR. A registry's host name alone says which cloud
// is asked, and for any other host none is.
//
// It is built on the libraries that the artifact drivers link already. The clouds' own credential
// helpers would add AWS's SDK and a second one of Azure's, for two requests.
package cloudlogin

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"time"

	"github.com/google/go-containerregistry/pkg/authn"
	"k8s.io/apimachinery/pkg/util/cache"
)

const (
	hostsKept = 256
	// A login is kept for less time than any cloud's lasts, so that none is used as it expires.
	loginLifetime = 3 * time.Minute
	maxReply      = 1 << 20
)

// Logins is safe for concurrent use.
type Logins struct {
	client *http.Client
	kept   *cache.LRUExpireCache
}

// New contacts nothing.
func New(transport http.RoundTripper) *Logins {
	return &Logins{kept: cache.NewLRUExpireCache(hostsKept), client: &http.Client{
		Transport: transport,
		// A redirect would carry a token to a host that was never checked.
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}}
}

type cloud struct {
	name  string
	login func(ctx context.Context, client *http.Client, host string) (authn.AuthConfig, error)
}

func cloudOf(host string) (_ cloud, found bool) {
	switch {
	case ecrHost.MatchString(host):
		return cloud{"AWS", ecrLogin}, true
	case googleHost.MatchString(host):
		return cloud{"Google Cloud", googleLogin}, true
	case acrHost.MatchString(host):
		return cloud{"Azure", acrLogin}, true
	}
	return cloud{}, false
}

// For returns nil, and no error, for a host that is no cloud's registry.
func (l *Logins) For(ctx context.Context, host string) (authn.Authenticator, error) {
	cloud, found := cloudOf(host)
	if !found {
		return nil, nil
	}
	if login, ok := l.kept.Get(host); ok {
		return authn.FromConfig(login.(authn.AuthConfig)), nil
	}
	login, err := cloud.login(ctx, l.client, host)
	if err != nil {
		return nil, fmt.Errorf("the pod-manager has no %s identity that gives a login for %s: %w", cloud.name, host, err)
	}
	l.kept.Add(host, login, loginLifetime)
	return authn.FromConfig(login), nil
}

// call sends a request, and decodes its reply.
func call(client *http.Client, request *http.Request, reply any) error {
	response, err := client.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(io.LimitReader(response.Body, maxReply))
	if err != nil {
		return err
	}
	if response.StatusCode != http.StatusOK {
		return fmt.Errorf("%s answered %s: %.400s", request.URL.Host, response.Status, body)
	}
	return json.Unmarshal(body, reply)
}
