//go:build unix

package server

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"mime/multipart"
	"net/http"
	"path/filepath"
	"strings"
	"testing"
	"testing/iotest"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/landfall-workflows/landfall/pkg/client"
)

// upload posts a form, and gives the reply's status and key.
func (a argo) upload(path, field, fileName, content string) (code int, key string) {
	a.Helper()
	var body strings.Builder
	form := multipart.NewWriter(&body)
	check(a.T, form.WriteField("comment", "before the file"))
	file, err := form.CreateFormFile(field, fileName)
	check(a.T, err)
	_, err = io.WriteString(file, content)
	check(a.T, errors.Join(err, form.Close()))
	_, code, reply := a.open("POST /upload-artifacts/team/"+path, body.String(), "Content-Type", form.FormDataContentType())
	var result struct{ Key string }
	check(a.T, json.NewDecoder(reply).Decode(&result))
	return code, result.Key
}

func TestArgoClientUploadsAnArgumentOfATemplate(t *testing.T) {
	a := startArgoWith(t, `workflowRestrictions: {templateReferencing: Strict}`)
	in := filepath.Join(t.TempDir(), "in")
	a.ok("POST /api/v1/workflow-templates/team", `{"template": `+object("sum", `{"entrypoint": "main",
		"arguments": {"artifacts": [{"name": "data", "raw": {"data": "default"}}]},
		"templates": [{"name": "main", "inputs": {"artifacts": [{"name": "data", "path": "`+in+`"}]}, `+shell(`sha256sum < `+in)+`}]}`)+`}`)
	content := strings.Repeat("more than one request may hold\n", 1<<20)
	code, key := a.upload("sum/data", "file", `C:\my files\big.txt`, content)
	if code != http.StatusOK || !strings.HasSuffix(key, "/big.txt") {
		t.Fatalf("got %d and the key %q", code, key)
	}
	submit := func(pair string) string {
		return `{"resourceKind": "WorkflowTemplate", "resourceName": "sum", "submitOptions": {"name": "run", "artifacts": ["` + pair + `"]}}`
	}
	a.want(http.StatusNotFound, "POST"+workflows+"/submit", submit("dada="+key), `no artifact \"dada\"`)
	a.want(http.StatusBadRequest, "POST"+workflows+"/submit", submit("data=s3://bucket/key"), "not the key of an upload")
	a.ok("POST"+workflows+"/submit", submit("data="+key))
	a.awaitEnd("run", "Succeeded")
	a.ok("GET"+workflows+"/run/log", "", fmt.Sprintf("%x", sha256.Sum256([]byte(content))))

	for _, bad := range []struct {
		path, field, fileName string
		want                  int
	}{
		{"sum/dada", "file", "a", http.StatusNotFound},
		{"product/data", "file", "a", http.StatusNotFound},
		{"sum/data", "picture", "a", http.StatusBadRequest},
		{"sum/data", "file", "..", http.StatusBadRequest},
		{"sum/data", "file", "caf\xe9", http.StatusBadRequest},
		{"sum/data", "file", "", http.StatusBadRequest},
	} {
		if code, _ := a.upload(bad.path, bad.field, bad.fileName, "text"); code != bad.want {
			t.Errorf("%+v gave %d", bad, code)
		}
	}
	a.want(http.StatusBadRequest, "POST /upload-artifacts/team/sum/data", "no form", "multipart")
}

func TestUploadIsKeptWholeOrNotAtAll(t *testing.T) {
	store := t.TempDir()
	a := startArgoWith(t, fmt.Sprintf(`artifactStore: {folder: %q}`, store))
	cut := errors.New("the disk failed")
	broken := io.MultiReader(strings.NewReader(strings.Repeat("x", 8<<20)), iotest.ErrReader(cut))
	if _, err := a.api.UploadArtifact(t.Context(), "team", "cut", broken); !errors.Is(err, cut) {
		t.Errorf("got %v", err)
	}
	outside, err := client.Dial(strings.TrimPrefix(a.base, "http://"))
	check(t, err)
	defer outside.Close()
	for size, want := range map[int]codes.Code{20 << 20: codes.OK, 20<<20 + 1: codes.ResourceExhausted, 100 << 20: codes.ResourceExhausted} {
		if _, err := outside.UploadArtifact(t.Context(), "team", "zeros", bytes.NewReader(make([]byte, size))); status.Code(err) != want {
			t.Errorf("%d bytes over gRPC gave %v", size, err)
		}
	}
	for _, content := range []string{"", "text"} {
		var result struct{ Key string }
		check(t, json.Unmarshal([]byte(a.ok("POST /v1/namespaces/team/uploads/a%20b.txt", content)), &result))
		a.exactly("GET /v1/namespaces/team/artifacts/"+result.Key, content)
		a.want(http.StatusNotFound, "GET /v1/namespaces/other/artifacts/"+result.Key, "")
	}
	a.want(http.StatusBadRequest, "POST /v1/namespaces/team/uploads/..%2Fescape", "text", "no directory")
	if kept, _ := filepath.Glob(filepath.Join(store, "*", "team", "uploads", "team", "*", "*")); len(kept) != 3 {
		t.Errorf("the store has %q", kept)
	}
}
