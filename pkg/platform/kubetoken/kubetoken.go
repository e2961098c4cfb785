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
func Of(config *rest.Config) (string, error) {
	var token catcher
	transport, err := rest.HTTPWrappersForConfig(config, &token)
	if err != nil {
		return "", err
	}
	response, err := transport.RoundTrip(&http.Request{URL: &url.URL{}, Header: http.Header{}})
	if err != nil {
		return "", fmt.Errorf("get the kubeconfig's token: %w", err)
	}
	return string(token), response.Body.Close()
}

// catcher is a transport that sends nothing, and keeps the request's token.
type catcher string

func (c *catcher) RoundTrip(request *http.Request) (*http.Response, error) {
	if token, isBearer := strings.CutPrefix(request.Header.Get("Authorization"), "Bearer "); isBearer {
		*c = catcher(token)
	}
	return &http.Response{StatusCode: http.StatusOK, Body: http.NoBody}, nil
}
