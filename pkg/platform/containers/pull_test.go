package containers

import (
	"testing"

	"github.com/moby/moby/api/types/jsonstream"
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
