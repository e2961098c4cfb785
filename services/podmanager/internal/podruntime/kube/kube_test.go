package kube

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/rest"

	"github.com/landfall-workflows/landfall/services/podmanager/internal/podruntime/kube/kubeapi"
)

// listing returns a runtime whose API server has a page with one pod for each collector's address, and fails at "down".
func listing(t *testing.T, addresses ...string) *Runtime {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if limit := r.FormValue("limit"); limit != "500" {
			t.Errorf("a page has the limit %q", limit)
		}
		var page corev1.PodList
		i, _ := strconv.Atoi(r.FormValue("continue"))
		if i < len(addresses) {
			if addresses[i] == "down" {
				w.WriteHeader(http.StatusInternalServerError)
				return
			}
			launch := launchOf(t, "containers: [{name: main}]", "name: init")
			launch.AttemptID, launch.CollectorAddress = strconv.Itoa(i), addresses[i]
			page.Items = append(page.Items, *manifest(launch, Options{}))
		}
		if i+1 < len(addresses) {
			page.Continue = strconv.Itoa(i + 1)
		}
		w.Header().Set("Content-Type", "application/json")
		_ = json.NewEncoder(w).Encode(page)
	}))
	t.Cleanup(server.Close)
	client, err := kubeapi.New(&rest.Config{Host: server.URL, QPS: -1})
	if err != nil {
		t.Fatal(err)
	}
	return &Runtime{client: client, watcher: newWatcher(client, Options{})}
}

func TestListReadsEveryPageOrFails(t *testing.T) {
	if pods, err := listing(t, "a", "b", "c").List(t.Context(), false); err != nil || len(pods) != 3 || pods[2].AttemptID != "2" {
		t.Errorf("got %v, %v", pods, err)
	}
	if pods, err := listing(t, "a", "down").List(t.Context(), false); err == nil || pods != nil {
		t.Errorf("got %v, %v", pods, err)
	}
}

func TestPodsReportElsewhereOnlyIfAllAreKnownTo(t *testing.T) {
	for addresses, want := range map[string]bool{"": false, "there there": true, "there here there": false, "there down": false} {
		if got := listing(t, strings.Fields(addresses)...).ReportsElsewhere(t.Context(), "here"); got != want {
			t.Errorf("%q: got %t", addresses, got)
		}
	}
}
