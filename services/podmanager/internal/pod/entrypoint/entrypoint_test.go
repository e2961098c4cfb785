package entrypoint

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/google/go-containerregistry/pkg/authn"
	"github.com/google/go-containerregistry/pkg/name"
	"github.com/google/go-containerregistry/pkg/registry"
	containerv1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	corev1 "k8s.io/api/core/v1"

	"github.com/landfall-workflows/landfall/services/podmanager/internal/podruntime"
)

func fill(t *testing.T, finder Finder, namespace string, container corev1.Container) (string, error) {
	t.Helper()
	pod := &corev1.Pod{Spec: corev1.PodSpec{Containers: []corev1.Container{container}}}
	pod.Namespace = namespace
	err := finder.Fill(t.Context(), pod)
	return fmt.Sprint(pod.Spec.Containers[0].Command, pod.Spec.Containers[0].Args), err
}

func isRefusal(err error) bool {
	_, ok := errors.AsType[*podruntime.Refusal](err)
	return ok
}

func TestCommandFollowsKubernetesRules(t *testing.T) {
	finder := Finder{Images: map[string]Image{
		"both":   {Entrypoint: []string{"e", "f"}, Cmd: []string{"c"}},
		"cmd":    {Cmd: []string{"c", "d"}},
		"dollar": {Cmd: []string{"sh", "echo $(date) $$"}},
	}}
	for want, container := range map[string]corev1.Container{
		"[own] []":                  {Image: "both", Command: []string{"own"}},
		"[e f] [c]":                 {Image: "both"},
		"[e f] [$(A)]":              {Image: "both", Args: []string{"$(A)"}},
		"[c] [d]":                   {Image: "cmd"},
		"[a] [b]":                   {Image: "cmd", Args: []string{"a", "b"}},
		"[sh] [echo $$(date) $$$$]": {Image: "dollar"},
		"[echo] []":                 {Image: "unlisted", Args: []string{"echo"}},
	} {
		if got, err := fill(t, finder, "", container); got != want || err != nil {
			t.Errorf("got %s, %v; want %s", got, err, want)
		}
	}
	if _, err := fill(t, finder, "", corev1.Container{Image: "unlisted"}); !isRefusal(err) {
		t.Errorf("with nothing to run: %v", err)
	}
}

// privateRegistry serves "library/app" to the user "me", and counts its requests.
func privateRegistry(t *testing.T) (host string, requests *atomic.Int64) {
	t.Helper()
	requests = new(atomic.Int64)
	handler := registry.New(registry.Logger(slog.NewLogLogger(slog.DiscardHandler, slog.LevelInfo)))
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		requests.Add(1)
		if user, password, _ := r.BasicAuth(); user != "me" || password != "pw" {
			w.Header().Set("WWW-Authenticate", `Basic realm="test"`)
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		handler.ServeHTTP(w, r)
	}))
	t.Cleanup(server.Close)
	host = strings.TrimPrefix(server.URL, "http://")
	image, err := mutate.Config(empty.Image, containerv1.Config{Entrypoint: []string{"/app"}, Cmd: []string{"serve"}})
	ref, refErr := name.ParseReference(host + "/library/app")
	if err := errors.Join(err, refErr); err != nil {
		t.Fatal(err)
	}
	if err := remote.Write(ref, image, remote.WithAuth(&authn.Basic{Username: "me", Password: "pw"})); err != nil {
		t.Fatal(err)
	}
	return host, requests
}

func TestRegistryIsAskedOnceWithThePodsOwnSecrets(t *testing.T) {
	host, requests := privateRegistry(t)
	mirror, _ := privateRegistry(t)
	lookUps, err := NewRegistry(Hosts{Mirrors: map[string][]string{"127.0.0.1:1": {mirror}}}, func(_ context.Context, pod *corev1.Pod) ([]corev1.Secret, error) {
		if pod.Namespace != "trusted" {
			return nil, nil
		}
		return []corev1.Secret{
			{Data: map[string][]byte{corev1.DockerConfigKey: fmt.Appendf(nil, `{%q: {"username": "me", "password": "old"}}`, host)}},
			{Data: map[string][]byte{corev1.DockerConfigJsonKey: fmt.Appendf(nil, `{"auths": {%q: {"auth": "bWU6cHc="}, %q: {"auth": "bWU6cHc="}}}`, host, mirror)}},
		}, nil
	})
	if err != nil {
		t.Fatal(err)
	}
	finder, app := Finder{Registry: lookUps}, corev1.Container{Image: host + "/library/app"}
	for _, container := range []corev1.Container{app, {Image: "127.0.0.1:1/library/app"}} {
		if got, err := fill(t, finder, "trusted", container); got != "[/app] [serve]" || err != nil {
			t.Errorf("%s: got %s, %v", container.Image, got, err)
		}
	}
	before := requests.Load()
	if _, err := fill(t, finder, "trusted", app); err != nil || requests.Load() != before {
		t.Errorf("a second lookup made %d requests: %v", requests.Load()-before, err)
	}
	if _, err := fill(t, finder, "other", app); err == nil || isRefusal(err) {
		t.Errorf("with no secret: %v, want an error that may pass", err)
	}
	if _, err := fill(t, finder, "trusted", corev1.Container{Image: "Not An Image"}); !isRefusal(err) {
		t.Errorf("with an invalid name: %v", err)
	}
}

func TestMirrorsComeBeforeTheImagesOwnRegistry(t *testing.T) {
	hosts := Hosts{Mirrors: map[string][]string{"docker.io": {"hub.test"}, "*": {"all.test"}}, Insecure: []string{"all.test"}}
	var got []string
	for _, source := range hosts.sources(name.MustParseReference("alpine:3")) {
		got = append(got, source.Context().Scheme()+"://"+source.Name())
	}
	want := "[https://hub.test/library/alpine:3 http://all.test/library/alpine:3 https://index.docker.io/library/alpine:3]"
	if fmt.Sprint(got) != want {
		t.Errorf("got %s, want %s", got, want)
	}
}
