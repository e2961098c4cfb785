package docker

import (
	"encoding/json"
	"errors"
	"net/http"
	"net/http/httptest"
	"path"
	"strings"
	"sync"
	"testing"

	"github.com/moby/moby/api/types/volume"
	"github.com/moby/moby/client"
	corev1 "k8s.io/api/core/v1"

	"github.com/landfall-workflows/landfall/pkg/platform/containers"
	"github.com/landfall-workflows/landfall/services/podmanager/internal/podruntime"
	"github.com/landfall-workflows/landfall/services/podmanager/internal/podruntime/grant"
)

// engineOfVolumes has nothing else.
func engineOfVolumes(t *testing.T) *containers.Engine {
	var volumes sync.Map
	return fakeEngine(t, func(w http.ResponseWriter, r *http.Request) {
		found, exists := volumes.Load(path.Base(r.URL.Path))
		switch {
		case r.Method == http.MethodPost:
			var made volume.Volume
			_ = json.NewDecoder(r.Body).Decode(&made)
			found, _ = volumes.LoadOrStore(made.Name, made)
		case !exists:
			w.WriteHeader(http.StatusNotFound)
		case r.Method == http.MethodDelete:
			volumes.Delete(path.Base(r.URL.Path))
		}
		_ = json.NewEncoder(w).Encode(found)
	})
}

func fakeEngine(t *testing.T, handler http.HandlerFunc) *containers.Engine {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	api, err := client.New(client.WithHost("tcp://"+server.Listener.Addr().String()), client.WithAPIVersion("1.41"))
	if err != nil {
		t.Fatal(err)
	}
	return &containers.Engine{Client: api}
}

func TestAClaimGoesOnlyForItsOwnRunAndItsLastRetry(t *testing.T) {
	used, engine := false, engineOfVolumes(t)
	claims := &Claims{node: newNode(Options{Engine: engine, InstallationID: "one"}, t.TempDir(), ""), inUse: func(string, string) bool { return used }}
	ofCopy := &Claims{node: newNode(Options{Engine: engine, InstallationID: "copy"}, t.TempDir(), "")}
	objects := podruntime.Objects{Claims: []*corev1.PersistentVolumeClaim{{}}}
	objects.Claims[0].Name = "work"
	first, retried, other := podruntime.Run{RunUID: "a"}, podruntime.Run{RunUID: "a", Retries: 1}, podruntime.Run{RunUID: "b", Retries: 2}
	expect := func(what string, err, want error, exists bool) {
		t.Helper()
		if _, missing := claims.node.findClaim(t.Context(), "", "work"); !errors.Is(err, want) || exists != (missing == nil) {
			t.Fatalf("%s: got %v, and then %v", what, err, missing)
		}
	}
	expect("a run", claims.Provision(t.Context(), first, objects), nil, true)
	expect("its retry", claims.Provision(t.Context(), retried, objects), nil, true)
	expect("a late repeat", claims.Provision(t.Context(), first, objects), nil, true)
	expect("another run", claims.Provision(t.Context(), other, objects), podruntime.TakenError{RunUID: "a"}, true)
	expect("that one's end", claims.Deprovision(t.Context(), other, objects), nil, true)
	expect("the first end, late", claims.Deprovision(t.Context(), first, objects), nil, true)
	expect("an end in a copy of the database", ofCopy.Deprovision(t.Context(), retried, objects), nil, true)
	used = true
	expect("the end, with a pod left", claims.Deprovision(t.Context(), retried, objects), podruntime.ErrStillThere, true)
	used = false
	expect("the end", claims.Deprovision(t.Context(), retried, objects), nil, false)
	expect("its repeat", claims.Deprovision(t.Context(), retried, objects), nil, false)
}

func TestTheUsersOwnVolumeNeedsTheFlag(t *testing.T) {
	n := newNode(Options{Engine: engineOfVolumes(t)}, "", "")
	if _, err := n.Engine.VolumeCreate(t.Context(), client.VolumeCreateOptions{Name: "data"}); err != nil {
		t.Fatal(err)
	}
	for flag, want := range map[string]bool{"volume=data": true, "volume=dat": false, "hostPath=/": false} {
		n.Grants.Allowed, _ = grant.Allow([]string{flag})
		_, err := n.findClaim(t.Context(), "default", "data")
		if want != (err == nil) || err != nil && !strings.HasSuffix(err.Error(), "--allow volume=data") {
			t.Errorf("with %s: got %v", flag, err)
		}
	}
}
