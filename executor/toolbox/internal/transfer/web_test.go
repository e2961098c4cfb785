package transfer

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/landfall-workflows/landfall/pkg/artifact/bucket"
	"github.com/landfall-workflows/landfall/pkg/artifact/bucket/buckettest"
	"github.com/landfall-workflows/landfall/pkg/spec"
)

func serve(t *testing.T, handler http.HandlerFunc) string {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server.URL
}

func web(url string) *spec.ArtifactLocation {
	return &spec.ArtifactLocation{HTTP: &spec.HTTPArtifact{URL: url}}
}

var basic = spec.BasicAuth{UsernameSecret: buckettest.Secret("mate"), PasswordSecret: buckettest.Secret("hush")}

func TestRequestsCarryTheirCredentials(t *testing.T) {
	url := serve(t, func(w http.ResponseWriter, r *http.Request) {
		if user, password, _ := r.BasicAuth(); r.URL.Path == "/token" {
			w.Header().Set("Content-Type", "application/json")
			fmt.Fprintf(w, `{"access_token": "%s-%s-%s-%s"}`, user, password, r.FormValue("scope"), r.FormValue("audience"))
			return
		}
		fmt.Fprint(w, r.Header.Get("Authorization"), r.Header.Get("X-Key"))
	})
	oauth := spec.OAuth2{
		ClientIDSecret: buckettest.Secret("id"), ClientSecretSecret: buckettest.Secret("hush"), TokenURLSecret: buckettest.Secret(url + "/token"),
		Scopes: []string{"read"}, EndpointParams: []spec.EndpointParam{{Key: "audience", Value: "crew"}},
	}
	for want, location := range map[string]*spec.ArtifactLocation{
		"Basic bWF0ZTpodXNo":       {Artifactory: &spec.ArtifactoryArtifact{URL: url, BasicAuth: basic}},
		"Basic bWF0ZTpodXNo7":      {HTTP: &spec.HTTPArtifact{URL: url, Headers: []spec.Header{{Name: "X-Key", Value: "7"}}, Auth: &spec.HTTPAuth{BasicAuth: basic}}},
		"Bearer id-hush-read-crew": {HTTP: &spec.HTTPArtifact{URL: url, Auth: &spec.HTTPAuth{OAuth2: oauth}}},
	} {
		wantFiles(t, location, map[string]string{".": want})
	}
}

func TestADownloadStartsOverAfterATransientError(t *testing.T) {
	var tries atomic.Int32
	wantFiles(t, web(serve(t, func(w http.ResponseWriter, _ *http.Request) {
		switch tries.Add(1) {
		case 1:
			w.WriteHeader(http.StatusBadGateway)
		case 2:
			w.Header().Set("Content-Length", "100")
			fmt.Fprint(w, "cut short")
		default:
			fmt.Fprint(w, "whole")
		}
	})), map[string]string{".": "whole"})
}

func TestAClientErrorIsFinalAndShowsNoSecret(t *testing.T) {
	for _, status := range []int{http.StatusForbidden, http.StatusNotFound} {
		var tries atomic.Int32
		url := serve(t, func(w http.ResponseWriter, _ *http.Request) { tries.Add(1); w.WriteHeader(status) })
		_, err := fetch(t, web(strings.Replace(url, "//", "//mate:hush@", 1)+"/file?signature=hush"))
		wantError(t, err, fmt.Sprintf("/file: %s (HTTP %d)", http.StatusText(status), status))
		if strings.Contains(err.Error(), "hush") || tries.Load() != 1 || errors.Is(err, ErrNotFound) != (status == http.StatusNotFound) {
			t.Errorf("got %v after %d tries", err, tries.Load())
		}
	}
}

func TestAnUploadFollowsOnlyRedirectsThatKeepIt(t *testing.T) {
	stored := make(chan string, 1)
	url := serve(t, func(w http.ResponseWriter, r *http.Request) {
		switch content, _ := io.ReadAll(r.Body); {
		case r.URL.Path == "/moved":
			http.Redirect(w, r, "/here", http.StatusTemporaryRedirect)
		case r.URL.Path == "/login":
			http.Redirect(w, r, "/here", http.StatusFound)
		case r.Method == http.MethodPut:
			stored <- fmt.Sprint(r.ContentLength, " ", string(content))
		}
	})
	dir := directory(t, "cargo")
	check(t, Put(t.Context(), web(url+"/moved"), filepath.Join(dir, "cargo"), nil))
	if got := <-stored; got != "5 cargo" {
		t.Errorf("the server got %q", got)
	}
	wantError(t, Put(t.Context(), web(url+"/login"), filepath.Join(dir, "cargo"), nil), "nothing was stored")
	wantError(t, Put(t.Context(), web(url), dir, nil), "must be packed")
}

func TestErrorsLeaveOutTheTokenURL(t *testing.T) {
	url := serve(t, func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) })
	location := web(url)
	location.HTTP.Auth = &spec.HTTPAuth{OAuth2: spec.OAuth2{TokenURLSecret: buckettest.Secret(url + "/token?key=hush")}}
	err := Get(t.Context(), location, filepath.Join(t.TempDir(), "file"), buckettest.Secrets)
	if err == nil || !strings.Contains(err.Error(), "http.auth.oauth2") || strings.Contains(err.Error(), "hush") {
		t.Errorf("got %v", err)
	}
}

func TestCloneGivesUpOnASilentServer(t *testing.T) {
	gitTransport.ResponseHeaderTimeout = time.Millisecond
	t.Cleanup(func() { gitTransport = bucket.Transport() })
	url := serve(t, func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() })
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	err := Get(ctx, &spec.ArtifactLocation{Git: &spec.GitArtifact{Repo: url}}, filepath.Join(t.TempDir(), "copy"), buckettest.Secrets)
	if err == nil || !strings.Contains(err.Error(), "timeout awaiting response headers") {
		t.Errorf("got %v", err)
	}
}
