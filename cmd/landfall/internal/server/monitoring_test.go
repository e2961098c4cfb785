//go:build unix

package server

import (
	"context"
	"net/http"
	"path/filepath"
	"testing"
	"testing/fstest"
	"testing/synctest"
	"time"

	"github.com/landfall-workflows/landfall/pkg/platform/database"
	"github.com/landfall-workflows/landfall/pkg/platform/rpc/rpctest"
)

func probe(t *testing.T, url string) int {
	t.Helper()
	response, err := http.Get(url)
	check(t, err)
	defer response.Body.Close()
	return response.StatusCode
}

func TestServerIsAliveAtOnceAndReadyOnceItRuns(t *testing.T) {
	address := rpctest.FreeAddress(t)
	s, err := New(t.Context(), Options{Services: []Service{Scheduler}, RuntimeOptions: asProcesses, DataDir: t.TempDir(), PeerListen: "127.0.0.1:0",
		PeerAddresses: map[Service]string{Orchestrator: rpctest.FreeAddress(t)}, HealthListen: address})
	check(t, err)
	if live, ready := probe(t, "http://"+address+"/livez"), probe(t, "http://"+address+"/readyz"); live != http.StatusOK || ready != http.StatusServiceUnavailable {
		t.Errorf("before it runs, /livez gives %d and /readyz %d", live, ready)
	}
	ctx, stop := context.WithTimeout(t.Context(), time.Minute)
	stopped := make(chan error)
	go func() { stopped <- s.Run(ctx) }()
	for probe(t, "http://"+address+"/readyz") != http.StatusOK {
		time.Sleep(10 * time.Millisecond)
	}
	stop()
	check(t, <-stopped)
}

func TestServerStopsBeingReadyAndWorksOnForTheShutdownDelay(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := &Server{options: Options{ShutdownDelay: 5 * time.Second}}
		var stoppedAt time.Time
		s.frontends = []task{func(ctx context.Context) error {
			<-ctx.Done()
			stoppedAt = time.Now()
			return nil
		}}
		ctx, stop := context.WithCancel(t.Context())
		stopped := make(chan error)
		go func() { stopped <- s.Run(ctx) }()
		synctest.Wait()
		wasReady, toldAt := s.ready.Load(), time.Now()
		stop()
		synctest.Wait()
		if !wasReady || s.ready.Load() {
			t.Errorf("ready before the signal: %t, and after it: %t", wasReady, s.ready.Load())
		}
		check(t, <-stopped)
		if served := stoppedAt.Sub(toldAt); served != 5*time.Second {
			t.Errorf("it served for %v more", served)
		}
	})
}

func TestDatabaseOfANewerReleaseIsRefused(t *testing.T) {
	options := Options{Services: []Service{Scheduler}, RuntimeOptions: asProcesses, DataDir: t.TempDir()}
	db, err := database.Open(t.Context(), database.Options{URL: filepath.Join(options.DataDir, "landfall.db")})
	check(t, err)
	check(t, db.Migrate(t.Context(), "scheduler", fstest.MapFS{"migrations/999_future.sql": {Data: []byte("-- +goose Up\nSELECT 1;")}}))
	check(t, db.Close())
	_, err = New(t.Context(), options)
	wantError(t, err, "scheduler tables", "version 999", "run a newer landfall")
}
