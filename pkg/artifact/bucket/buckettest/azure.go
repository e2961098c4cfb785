package buckettest

import (
	"encoding/xml"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/landfall-workflows/landfall/pkg/spec"
)

// Azure starts a fake with one container, whose key Secrets gives. It takes any request that names
// its account or has a shared access signature, and checks no signature.
func Azure(t *testing.T) *spec.AzureArtifact {
	fake := &azure{}
	mux := http.NewServeMux()
	mux.HandleFunc("GET /account/test", fake.list)
	mux.HandleFunc("GET /account/test/{key...}", fake.get)
	mux.HandleFunc("PUT /account/test/{key...}", fake.put)
	mux.HandleFunc("DELETE /account/test/{key...}", fake.remove)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if strings.HasPrefix(r.Header.Get("Authorization"), "SharedKey account:") || r.URL.Query().Has("sig") {
			mux.ServeHTTP(w, r)
		} else {
			azureError(w, http.StatusForbidden, "AuthenticationFailed")
		}
	}))
	t.Cleanup(server.Close)
	return &spec.AzureArtifact{Endpoint: server.URL + "/account", Container: "test", AccountKeySecret: Secret("a2V5")}
}

type azure struct {
	blobs, blocks objects
}

func azureError(w http.ResponseWriter, status int, code string) {
	w.Header().Set("X-Ms-Error-Code", code)
	w.WriteHeader(status)
}

func (a *azure) get(w http.ResponseWriter, r *http.Request) {
	content, found := a.blobs.get(r.PathValue("key"))
	if !found {
		azureError(w, http.StatusNotFound, "BlobNotFound")
	}
	_, _ = w.Write(content)
}

func (a *azure) put(w http.ResponseWriter, r *http.Request) {
	var ok bool
	switch query := r.URL.Query(); query.Get("comp") {
	case "":
		ok = a.blobs.receive(r.PathValue("key"), r)
	case "block":
		ok = a.blocks.receive(query.Get("blockid"), r)
	case "blocklist":
		ok = a.commit(r)
	}
	if !ok {
		azureError(w, http.StatusBadRequest, "InvalidInput")
		return
	}
	w.WriteHeader(http.StatusCreated)
}

func (a *azure) commit(r *http.Request) bool {
	var list struct{ Latest []string }
	if xml.NewDecoder(r.Body).Decode(&list) != nil {
		return false
	}
	var content []byte
	for _, id := range list.Latest {
		block, _ := a.blocks.get(id)
		content = append(content, block...)
	}
	a.blobs.set(r.PathValue("key"), content)
	return true
}

func (a *azure) remove(w http.ResponseWriter, r *http.Request) {
	if !a.blobs.remove(r.PathValue("key")) {
		azureError(w, http.StatusNotFound, "BlobNotFound")
		return
	}
	w.WriteHeader(http.StatusAccepted)
}

func (a *azure) list(w http.ResponseWriter, r *http.Request) {
	type blob struct {
		Name     string
		Size     int    `xml:"Properties>Content-Length"`
		Modified string `xml:"Properties>Last-Modified"`
	}
	var page struct {
		XMLName    xml.Name `xml:"EnumerationResults"`
		Blobs      struct{ Blob []blob }
		NextMarker string
	}
	var keys []string
	keys, page.NextMarker = a.blobs.page(r.URL.Query().Get("prefix"), r.URL.Query().Get("marker"))
	for _, key := range keys {
		content, _ := a.blobs.get(key)
		page.Blobs.Blob = append(page.Blobs.Blob, blob{key, len(content), time.Now().UTC().Format(http.TimeFormat)})
	}
	_ = xml.NewEncoder(w).Encode(page)
}
