package docker_test

import (
	"archive/tar"
	"crypto/rand"
	"fmt"
	"io"
	"log/slog"
	"maps"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/google/go-containerregistry/pkg/crane"
	"github.com/google/go-containerregistry/pkg/registry"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/tarball"

	"github.com/landfall-workflows/landfall/test/harness"
)

const registryUser, registryPassword = "ada", "pass:word"

// privateRegistry is one in an engine's network that serves only registryUser.
type privateRegistry struct {
	host string
	// backDoor is where the test pushes.
	backDoor string
	engine   *harness.Engine
	// held, while it is locked, stops the download of each large layer before its last byte.
	held           sync.RWMutex
	largeDownloads atomic.Int32
}

func startRegistry(t *testing.T, engine *harness.Engine) *privateRegistry {
	store := registry.New(registry.Logger(slog.NewLogLogger(slog.DiscardHandler, slog.LevelInfo)))
	backDoor, listener := httptest.NewServer(store), engine.Listen(t)
	t.Cleanup(backDoor.Close)
	r := &privateRegistry{host: fmt.Sprint("127.0.0.1:", listener.Addr().(*net.TCPAddr).Port), backDoor: backDoor.Listener.Addr().String(), engine: engine}
	go func() {
		_ = http.Serve(listener, http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
			if user, password, _ := request.BasicAuth(); user != registryUser || password != registryPassword {
				w.Header().Set("WWW-Authenticate", `Basic realm="test"`)
				http.Error(w, `{"errors": [{"code": "UNAUTHORIZED", "message": "authentication required"}]}`, http.StatusUnauthorized)
				return
			}
			r.serve(w, store, request)
		}))
	}()
	return r
}

func (r *privateRegistry) serve(w http.ResponseWriter, store http.Handler, request *http.Request) {
	answer := httptest.NewRecorder()
	store.ServeHTTP(answer, request)
	maps.Copy(w.Header(), answer.Header())
	w.WriteHeader(answer.Code)
	if answer.Body.Len() > 100_000 {
		r.largeDownloads.Add(1)
		_, _ = io.CopyN(w, answer.Body, int64(answer.Body.Len()-1))
		_ = http.NewResponseController(w).Flush()
		r.held.RLock()
		defer r.held.RUnlock()
	}
	_, _ = io.Copy(w, answer.Body)
}

// push returns the name of a new image that prints a word.
func (r *privateRegistry) push(t *testing.T, repository, word string) string {
	harness.Check(t, crane.Push(imageThatSays(t, word), r.backDoor+"/"+repository))
	name := r.host + "/" + repository
	forget(t, r.engine, name)
	return name
}

func forget(t *testing.T, engine *harness.Engine, image string) {
	remove := engine.Command(t, "docker", "rmi", "--force", image)
	t.Cleanup(func() { _ = remove.Run() }) // It may never have been pulled.
}

// imageThatSays prints its user's ID and a word. It has only the testbed's static busybox, in a layer that no other image has.
func imageThatSays(t *testing.T, word string) v1.Image {
	busybox, err := os.ReadFile("/bin/busybox")
	harness.Check(t, err)
	layer, err := tarball.LayerFromOpener(layerOf(t, map[string]string{"busybox": string(busybox), "unique": rand.Text()}))
	harness.Check(t, err)
	image, err := mutate.ConfigFile(empty.Image, &v1.ConfigFile{
		OS: "linux", Architecture: runtime.GOARCH, RootFS: v1.RootFS{Type: "layers"},
		Config: v1.Config{User: "1234", Entrypoint: []string{"/busybox", "sh", "-c", `echo "$(/busybox id -u) says $0"`}, Cmd: []string{word}},
	})
	harness.Check(t, err)
	image, err = mutate.AppendLayers(image, layer)
	harness.Check(t, err)
	return image
}

func layerOf(t *testing.T, programs map[string]string) tarball.Opener {
	var archive strings.Builder
	writer := tar.NewWriter(&archive)
	for name, content := range programs {
		harness.Check(t, writer.WriteHeader(&tar.Header{Name: name, Mode: 0o755, Size: int64(len(content))}))
		_, err := io.WriteString(writer, content)
		harness.Check(t, err)
	}
	harness.Check(t, writer.Close())
	return func() (io.ReadCloser, error) { return io.NopCloser(strings.NewReader(archive.String())), nil }
}
