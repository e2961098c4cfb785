package docker

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"path"
	"testing"

	"github.com/moby/moby/api/types/container"
	corev1 "k8s.io/api/core/v1"

	"github.com/landfall-workflows/landfall/services/podmanager/internal/podruntime"
	"github.com/landfall-workflows/landfall/services/podmanager/internal/podruntime/docker/manifest"
)

func TestAContainerThatAnEarlierCallMadeStartsAtMostOnce(t *testing.T) {
	const taken = "that name is already in use"
	for _, c := range []struct{ createError, startedAt, want string }{
		{taken, "0001-01-01T00:00:00Z", "started"},
		{taken, "2030-01-01T00:00:00Z", "left alone"},
		{taken, "", "tried again"},
		{"invalid mount", "", "refused"},
	} {
		calls := make(chan string, 1)
		n := newNode(Options{Engine: fakeEngine(t, func(w http.ResponseWriter, r *http.Request) {
			switch call := path.Base(r.URL.Path); {
			case call == "create":
				http.Error(w, c.createError, http.StatusInternalServerError)
			case call == "json" && c.startedAt == "":
				w.WriteHeader(http.StatusNotFound)
			case call == "json":
				fmt.Fprintf(w, `{"State": {"StartedAt": %q}}`, c.startedAt)
			case call == "start":
				calls <- "started"
			}
		})}, "", "")
		err := n.run(t.Context(), "name", manifest.Request{Config: &container.Config{Image: "any"}})
		close(calls)
		got := cmp.Or(<-calls, "left alone")
		if err != nil {
			if got = "tried again"; errors.As(n.refusalOrOutage(t.Context(), err), new(*podruntime.Refusal)) {
				got = "refused"
			}
		}
		if got != c.want {
			t.Errorf("%+v: %s (%v)", c, got, err)
		}
	}
}

func TestADeletedPodMakesRoomWhileTheEngineIsDown(t *testing.T) {
	n := newNode(Options{Engine: fakeEngine(t, func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusBadGateway) })}, "", "")
	launch := podruntime.Launch{Pod: &corev1.Pod{Spec: corev1.PodSpec{Containers: []corev1.Container{{Name: "main"}}}}}
	j := job{pod: newPod("", manifest.NewPod(launch, "")), node: n}
	j.takeSlot(t.Context())
	j.progress.Started["main"] = status{Running: true}
	if err := j.run(t.Context(), true); err == nil || len(n.slots) > 0 {
		t.Errorf("got %v, and %d pods have room", err, len(n.slots))
	}
}
