package entrypoint

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/google/go-containerregistry/pkg/name"
	"github.com/google/go-containerregistry/pkg/registry"
	containerv1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	corev1 "k8s.io/api/core/v1"
)

// inMemory answers every request with a handler, whatever its host, and opens no connection.
type inMemory struct{ http.Handler }

func (m inMemory) RoundTrip(request *http.Request) (*http.Response, error) {
	served, recorder := request.Clone(request.Context()), httptest.NewRecorder()
	if served.Host = served.URL.Host; served.Body == nil {
		served.Body = http.NoBody
	}
	served.URL.Path = cmp.Or(served.URL.Path, "/")
	m.ServeHTTP(recorder, served)
	if recorder.Code == hangUp {
		return nil, errors.New("no route to host")
	}
	response := recorder.Result()
	response.Request = request
	return response, nil
}

// hangUp is a status with which a handler plays a host that is down.
const hangUp = 999

// replaceInternet has a handler take the place of every host for the rest of a test.
func replaceInternet(t *testing.T, handler http.HandlerFunc) {
	t.Helper()
	forRegistries, forOthers := remote.DefaultTransport, http.DefaultTransport
	remote.DefaultTransport, http.DefaultTransport = inMemory{handler}, inMemory{handler}
	t.Cleanup(func() { remote.DefaultTransport, http.DefaultTransport = forRegistries, forOthers })
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// shelf is a registry that asks for no login.
type shelf struct{ http.Handler }

func newShelf() shelf {
	return shelf{registry.New(registry.Logger(slog.NewLogLogger(slog.DiscardHandler, slog.LevelInfo)))}
}

func (s shelf) push(t *testing.T, repository string, image remote.Taggable) {
	t.Helper()
	if err := remote.Push(must(name.ParseReference("shelf.test/"+repository)), image, remote.WithTransport(inMemory{s})); err != nil {
		t.Fatal(err)
	}
}

// serveTo serves the shelf to one login.
func (s shelf) serveTo(w http.ResponseWriter, r *http.Request, user, password string) {
	if gotUser, gotPassword, _ := r.BasicAuth(); gotUser != user || gotPassword != password {
		w.Header().Set("WWW-Authenticate", `Basic realm="test"`)
		w.WriteHeader(http.StatusUnauthorized)
		return
	}
	s.ServeHTTP(w, r)
}

func imageThatRuns(program string) containerv1.Image {
	return must(mutate.Config(empty.Image, containerv1.Config{Entrypoint: []string{program}}))
}

// finderWith gives the pods of some namespaces a pull secret for a host, with the login me:pw.
func finderWith(host string, namespaces ...string) Finder {
	secrets := map[string][]corev1.Secret{}
	for _, namespace := range namespaces {
		secrets[namespace] = []corev1.Secret{{Data: map[string][]byte{corev1.DockerConfigKey: []byte(`{"` + host + `": {"auth": "bWU6cHc="}}`)}}}
	}
	return Finder{Registry: must(NewRegistry(Hosts{}, func(_ context.Context, pod *corev1.Pod) ([]corev1.Secret, error) {
		return secrets[pod.Namespace], nil
	}))}
}

func wantProgram(t *testing.T, finder Finder, namespace, image, program string) {
	t.Helper()
	if got, err := fill(t, finder, namespace, corev1.Container{Image: image}); got != "["+program+"] []" || err != nil {
		t.Errorf("%s in %q: got %s, %v; want %s", image, namespace, got, err, program)
	}
}
