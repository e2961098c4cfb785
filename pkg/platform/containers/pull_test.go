package containers

import (
	"errors"
	"net/http"
	"testing/synctest"

	"testing"

	"github.com/moby/moby/api/types/jsonstream"
	"github.com/moby/moby/client"
)

func TestProgressCountsLayersAndBytes(t *testing.T) {
	layers := progress{}
	for _, step := range []struct {
		message jsonstream.Message
		want    string
	}{
		{jsonstream.Message{ID: "3.12", Status: "Pulling from library/python"}, ""},
		{jsonstream.Message{ID: "a", Status: "Already exists"}, ": 1 of 1 layers"},
		{jsonstream.Message{ID: "b", Status: "Pulling fs layer"}, ": 1 of 2 layers"},
		{jsonstream.Message{ID: "b", Status: "Downloading", Progress: &jsonstream.Progress{Current: 1_250_000, Total: 30e6}}, ": 1 of 2 layers, 1.25MB"},
		{jsonstream.Message{ID: "b", Status: "Download complete"}, ": 2 of 2 layers, 30MB"},
		{jsonstream.Message{ID: "b", Status: "Extracting", Progress: &jsonstream.Progress{Current: 1, Total: 30e6}}, ": 2 of 2 layers, 30MB"},
	} {
		layers.update(step.message)
		if got := layers.describe("python"); got != `pulling image "python"`+step.want {
			t.Errorf("after %+v: %s", step.message, got)
		}
	}
}

// hungEngine takes calls, and answers none of them.
type hungEngine struct{}

func (hungEngine) RoundTrip(r *http.Request) (*http.Response, error) {
	<-r.Context().Done()
	return nil, r.Context().Err()
}

func TestAPullFromAnEngineThatHangsEnds(t *testing.T) {
	t.Setenv("DOCKER_CONFIG", t.TempDir())
	t.Setenv("HOME", t.TempDir())
	for _, podman := range []bool{false, true} {
		synctest.Test(t, func(t *testing.T) {
			api, err := client.New(client.WithHTTPClient(&http.Client{Transport: hungEngine{}}), client.WithAPIVersion("1.41"))
			if err != nil {
				t.Fatal(err)
			}
			engine, request := &Engine{Client: api, Podman: podman}, ImageRequest{Name: "app"}
			_, inspectErr := engine.EnsureImage(t.Context(), request)
			for _, err := range []error{inspectErr, engine.pull(t.Context(), request)} {
				if err == nil || errors.As(err, new(ImageError)) {
					t.Errorf("got %v, and not an outage", err)
				}
			}
		})
	}
}
