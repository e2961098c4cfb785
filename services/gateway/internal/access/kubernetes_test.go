package access

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"k8s.io/client-go/rest"
)

// reviewer is an API server that knows the token "good", and allows all, until it is told otherwise.
type reviewer struct {
	revoked bool
	asked   int
}

func (r *reviewer) RoundTrip(request *http.Request) (*http.Response, error) {
	r.asked++
	body, err := io.ReadAll(request.Body)
	response := httptest.NewRecorder()
	response.Header().Set("Content-Type", "application/json")
	fmt.Fprintf(response, `{"status": {"authenticated": %t, "allowed": %t, "user": {"username": "ann"}}}`,
		!r.revoked && strings.Contains(string(body), `"good"`), !r.revoked)
	return response.Result(), err
}

func (r *reviewer) tokens(t *testing.T, config KubernetesConfig) *kubernetesTokens {
	k, err := newKubernetesTokens(config, &rest.Config{Host: "cluster.invalid", Transport: r})
	check(t, err)
	return k
}

func TestClustersAnswersAreCachedOnlyBriefly(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		cluster, permission := &reviewer{}, Permission{Verb: Get, Resource: Workflows, Namespace: "team"}
		k := cluster.tokens(t, KubernetesConfig{})
		var principal *Principal
		for range 3 {
			var err error
			principal, err = k.authenticate(t.Context(), "good")
			check(t, err)
			if allowed, err := principal.May(t.Context(), permission); !allowed || cluster.asked != 2 {
				t.Fatalf("got %v, %v after %d requests", allowed, err, cluster.asked)
			}
		}
		cluster.revoked = true
		time.Sleep(cacheTTL)
		if allowed, err := principal.May(t.Context(), permission); allowed || err != nil {
			t.Errorf("after the permission was taken away: %v, %v", allowed, err)
		}
		if _, err := k.authenticate(t.Context(), "good"); !errors.Is(err, ErrBadToken) {
			t.Errorf("after the token was revoked: %v", err)
		}
	})
}

func TestFloodOfBadTokensSparesTheClusterAndKnownUsers(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		cluster := &reviewer{}
		k := cluster.tokens(t, KubernetesConfig{})
		_, err := k.authenticate(t.Context(), "good")
		check(t, err)
		time.Sleep(cacheTTL)
		for i := range 1000 {
			_, err = k.authenticate(t.Context(), fmt.Sprint(i))
		}
		if !errors.Is(err, ErrBusy) || cluster.asked > 1+2*newTokensPerSecond {
			t.Errorf("got %v after %d requests", err, cluster.asked)
		}
		_, err = k.authenticate(t.Context(), "good")
		check(t, err)
	})
}

func TestTokenThatNamesNoAudienceIsRefusedIfOneIsWanted(t *testing.T) {
	k := (&reviewer{}).tokens(t, KubernetesConfig{Audiences: []string{"landfall"}})
	if _, err := k.authenticate(t.Context(), "good"); !errors.Is(err, ErrBadToken) {
		t.Errorf("got %v", err)
	}
}
