package docker

import (
	"io"
	"net/http"
	"sync/atomic"
	"testing"
)

func TestRemovalWaitsForOneThatIsInProgress(t *testing.T) {
	var waited atomic.Bool
	engine := fakeEngine(t, func(w http.ResponseWriter, r *http.Request) {
		if r.Method == http.MethodDelete {
			http.Error(w, "removal of container step is already in progress", http.StatusConflict)
			return
		}
		waited.Store(r.URL.Query().Get("condition") == "removed")
		_, _ = io.WriteString(w, `{"StatusCode": 137}`)
	})
	if err := newNode(Options{Engine: engine}, t.TempDir(), "").removeContainer(t.Context(), "step", true); err != nil || !waited.Load() {
		t.Errorf("got %v, and it has waited: %v", err, waited.Load())
	}
}
