package kube

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/cache"
	"k8s.io/client-go/rest"

	"github.com/landfall-workflows/landfall/services/podmanager/internal/podruntime/kube/kubeapi"
)

// namespaceServer answers with a status of the test's choice, or with a namespace that has a new UID each time.
func namespaceServer(t *testing.T, status *atomic.Int32) (*controllers, *atomic.Int32) {
	reads := new(atomic.Int32)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		if n := reads.Add(1); status.Load() != 0 {
			w.WriteHeader(int(status.Load()))
		} else {
			fmt.Fprintf(w, `{"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": "team", "uid": "uid-%d"}}`, n)
		}
	}))
	t.Cleanup(server.Close)
	client, err := kubeapi.New(&rest.Config{Host: server.URL, QPS: -1})
	if err != nil {
		t.Fatal(err)
	}
	return newControllers(client), reads
}

// ownersOf returns a new pod's owners as JSON, or else the error.
func ownersOf(t *testing.T, c *controllers, spec corev1.PodSpec) string {
	pod := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: "team"}, Spec: spec}
	if err := c.assign(t.Context(), pod); err != nil {
		return err.Error()
	}
	text, err := json.Marshal(pod.OwnerReferences)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

type stoppedClock struct{ now time.Time }

func (c *stoppedClock) Now() time.Time { return c.now }

func TestPodsShareALookUpOfTheirControllerUntilItsNamespaceCouldBeAnother(t *testing.T) {
	c, reads := namespaceServer(t, new(atomic.Int32))
	clock := new(stoppedClock)
	c.known = cache.NewLRUExpireCacheWithClock(1, clock)
	const want = `[{"apiVersion":"v1","kind":"Namespace","name":"team","uid":"uid-1","controller":true}]`
	for range 3 {
		if got := ownersOf(t, c, corev1.PodSpec{}); got != want || reads.Load() != 1 {
			t.Fatalf("got %s after %d reads", got, reads.Load())
		}
	}
	if got := ownersOf(t, c, corev1.PodSpec{SchedulerName: "volcano"}); got != "null" {
		t.Errorf("Volcano's pod has the owners %s", got)
	}
	clock.now = clock.now.Add(5 * time.Second)
	if got := ownersOf(t, c, corev1.PodSpec{}); !strings.Contains(got, "uid-2") {
		t.Errorf("a pod in the namespace that was made again got %s", got)
	}
}

func TestAPodWaitsForItsControllerUnlessItCannotHaveOne(t *testing.T) {
	for failure, want := range map[int32]struct{ first, next string }{
		http.StatusForbidden:           {"null", "null"},
		http.StatusNotFound:            {"null", "uid-2"},
		http.StatusInternalServerError: {"read the pod's namespace", "uid-2"},
	} {
		status := new(atomic.Int32)
		status.Store(failure)
		c, _ := namespaceServer(t, status)
		first := ownersOf(t, c, corev1.PodSpec{})
		status.Store(0)
		if next := ownersOf(t, c, corev1.PodSpec{}); !strings.Contains(first, want.first) || !strings.Contains(next, want.next) {
			t.Errorf("%d: got %s, and then %s", failure, first, next)
		}
	}
}
