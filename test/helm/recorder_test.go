//go:build unix

package helm_test

import (
	"maps"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"

	"github.com/landfall-workflows/landfall/test/harness"
)

// recorder is a server outside Landfall. Each command calls it once, as it starts, with an ID. The
// call of one that is held returns only once it is released.
type recorder struct {
	url string

	mu     sync.Mutex
	starts map[string]int
	gates  map[string]chan struct{}
}

func startRecorder(t *testing.T) *recorder {
	listener, err := net.Listen("tcp", harness.ClosedAddress(t))
	harness.Check(t, err)
	r := &recorder{starts: map[string]int{}, gates: map[string]chan struct{}{}}
	server := &httptest.Server{Listener: listener, Config: &http.Server{Handler: r}}
	server.Start()
	t.Cleanup(func() {
		server.CloseClientConnections()
		server.Close()
	})
	r.url = server.URL
	return r
}

func (r *recorder) ServeHTTP(_ http.ResponseWriter, request *http.Request) {
	id := strings.TrimPrefix(request.URL.Path, "/")
	r.mu.Lock()
	r.starts[id]++
	gate := r.gates[id]
	r.mu.Unlock()
	if gate != nil {
		select {
		case <-gate:
		case <-request.Context().Done():
		}
	}
}

func (r *recorder) hold(id string) (release func()) {
	r.mu.Lock()
	defer r.mu.Unlock()
	gate := make(chan struct{})
	r.gates[id] = gate
	return sync.OnceFunc(func() { close(gate) })
}

// started counts the starts of each ID that has a prefix.
func (r *recorder) started(prefix string) map[string]int {
	r.mu.Lock()
	defer r.mu.Unlock()
	starts := maps.Clone(r.starts)
	maps.DeleteFunc(starts, func(id string, _ int) bool { return !strings.HasPrefix(id, prefix) })
	return starts
}
