package containers

import (
	"io"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"

	"github.com/moby/moby/client"
)

// heldCalls answers each call once it is released.
type heldCalls struct {
	begun    atomic.Int32
	released chan struct{}
}

func (h *heldCalls) RoundTrip(*http.Request) (*http.Response, error) {
	h.begun.Add(1)
	<-h.released
	return &http.Response{StatusCode: http.StatusCreated, Body: io.NopCloser(strings.NewReader("{}"))}, nil
}

func TestOnlyPodmanCreatesOneContainerAtATime(t *testing.T) {
	shared := creating
	defer func() { creating = shared }()
	for podman, want := range map[bool]int32{true: 1, false: 3} {
		synctest.Test(t, func(t *testing.T) {
			creating = make(chan struct{}, 1) // Wait counts only the channels of its bubble.
			calls := &heldCalls{released: make(chan struct{})}
			api, err := client.New(client.WithHost("tcp://engine.invalid:1"), client.WithHTTPClient(&http.Client{Transport: calls}), client.WithAPIVersion("1.41"))
			if err != nil {
				t.Fatal(err)
			}
			engine := &Engine{Client: api, Podman: podman}
			for range 3 {
				go func() { _, _ = engine.ContainerCreate(t.Context(), client.ContainerCreateOptions{Image: "any"}) }()
			}
			synctest.Wait()
			atOnce := calls.begun.Load()
			close(calls.released)
			synctest.Wait()
			if atOnce != want || calls.begun.Load() != 3 {
				t.Errorf("Podman: %v: %d calls at once, and %d in all", podman, atOnce, calls.begun.Load())
			}
		})
	}
}
