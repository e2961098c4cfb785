// Package kubetoken finds the token with which a kubeconfig signs in, wherever that comes from.
package kubetoken

import (
	"fmt"
	"net/http"
	"net/url"
	"strings"

	"k8s.io/client-go/rest"
)

// Of returns nothing for a config that signs in otherwise. It has client-go prepare a request that is
// never sent, which is the only way to have it run a credential plugin.
func Of(config *rest.Config) (string, error) { return catch(config, http.StatusOK) }

// Refresh has the config's plugin run again. Otherwise client-go keeps a token to its last second, or for ever if it has no expiry.
func Refresh(config *rest.Config) error {
	_, err := catch(config, http.StatusUnauthorized)
	return err
}

func catch(config *rest.Config, status int) (string, error) {
	c := catcher{status: status}
	transport, err := rest.HTTPWrappersForConfig(config, &c)
	if err != nil {
		return "", err
	}
	response, err := transport.RoundTrip(&http.Request{URL: &url.URL{}, Header: http.Header{}})
	if err != nil {
		return "", fmt.Errorf("get the kubeconfig's token: %w", err)
	}
	return c.token, response.Body.Close()
}

// catcher is a transport that sends nothing, and keeps the request's token.
type catcher struct {
	status int
	token  string
}

func (c *catcher) RoundTrip(request *http.Request) (*http.Response, error) {
	if token, isBearer := strings.CutPrefix(request.Header.Get("Authorization"), "Bearer "); isBearer {
		c.token = token
	}
	return &http.Response{StatusCode: c.status, Body: http.NoBody}, nil
}
