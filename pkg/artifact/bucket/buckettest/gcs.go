package buckettest

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"strconv"
	"testing"
	"time"

	"github.com/landfall-workflows/landfall/pkg/spec"
)

// GCS starts a fake with one bucket, and points this process and its children at it.
func GCS(t *testing.T) *spec.GCSArtifact {
	server := httptest.NewServer(GCSHandler())
	t.Cleanup(server.Close)
	t.Setenv("STORAGE_EMULATOR_HOST", server.URL)
	return &spec.GCSArtifact{Bucket: "test"}
}

// GCSHandler serves the part of the JSON API that package bucket uses, for the bucket "test".
func GCSHandler() http.Handler {
	var stored objects
	mux := http.NewServeMux()
	mux.HandleFunc("POST /upload/storage/v1/b/test/o", func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Query().Get("uploadType") != "media" || !stored.receive(r.URL.Query().Get("name"), r) {
			w.WriteHeader(http.StatusBadRequest)
		}
	})
	mux.HandleFunc("GET /storage/v1/b/test/o/{key}", func(w http.ResponseWriter, r *http.Request) {
		content, found := stored.get(r.PathValue("key"))
		if !found || r.URL.Query().Get("alt") != "media" {
			w.WriteHeader(http.StatusNotFound)
		}
		_, _ = w.Write(content)
	})
	mux.HandleFunc("DELETE /storage/v1/b/test/o/{key}", func(w http.ResponseWriter, r *http.Request) {
		if !stored.remove(r.PathValue("key")) {
			w.WriteHeader(http.StatusNotFound)
		}
	})
	mux.HandleFunc("GET /storage/v1/b/test/o", func(w http.ResponseWriter, r *http.Request) {
		var page struct {
			Items []map[string]string `json:"items,omitempty"`
			Next  string              `json:"nextPageToken,omitempty"`
		}
		var keys []string
		keys, page.Next = stored.page(r.URL.Query().Get("prefix"), r.URL.Query().Get("pageToken"))
		for _, key := range keys {
			content, _ := stored.get(key)
			page.Items = append(page.Items, map[string]string{"name": key, "size": strconv.Itoa(len(content)), "updated": time.Now().Format(time.RFC3339)})
		}
		_ = json.NewEncoder(w).Encode(page)
	})
	return mux
}
