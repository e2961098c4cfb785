package relay

import (
	"context"
	"errors"
	"net/http"
	"net/http/httptest"
	"runtime"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/moby/moby/api/types/volume"
	"github.com/moby/moby/client"

	"github.com/landfall-workflows/landfall/pkg/platform/containers"
	"github.com/landfall-workflows/landfall/services/podmanager/internal/podruntime"
)

func TestStepsEndIfAnEngineThatIsUpKeepsRefusingTheRelay(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("only on Linux is a program its own executor")
	}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		if !strings.HasSuffix(request.URL.Path, "/_ping") {
			http.Error(w, "no space left on device", http.StatusInternalServerError)
		}
	}))
	defer server.Close()
	api, err := client.New(client.WithHost("tcp://" + server.Listener.Addr().String()))
	if err != nil {
		t.Fatal(err)
	}
	r, err := New(&containers.Engine{Client: api, Arch: runtime.GOARCH}, "id", nil, nil)
	if err != nil {
		t.Fatal(err)
	}
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	var running sync.WaitGroup
	defer running.Wait()
	defer cancel()
	running.Go(func() { r.Run(ctx) })
	for tick := time.Tick(10 * time.Millisecond); !errors.As(err, new(*podruntime.Refusal)); <-tick {
		if err = r.Ready(ctx); err == nil || !strings.Contains(err.Error(), "no space left on device") || ctx.Err() != nil {
			t.Fatalf("got %v", err)
		}
	}
}

func TestOnlyOlderExecutorsVolumesAreSurplus(t *testing.T) {
	ours := map[string]string{executorLabel: "true"}
	got := surplus([]volume.Volume{
		{Name: executorVolumePrefix + "old", CreatedAt: "2026-01-02T00:00:00Z", Labels: ours},
		{Name: executorVolumePrefix + "last", CreatedAt: "2026-01-03T00:00:00Z", Labels: ours},
		{Name: executorVolumePrefix + "of-the-user", CreatedAt: "2026-01-01T00:00:00Z"},
		{Name: "data", CreatedAt: "2026-01-01T00:00:00Z"},
	})
	if len(got) != 1 || got[0].Name != executorVolumePrefix+"old" {
		t.Errorf("got %+v", got)
	}
}
