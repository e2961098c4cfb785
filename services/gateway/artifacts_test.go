package gateway_test

import (
	"archive/zip"
	"bytes"
	"errors"
	"io"
	"io/fs"
	"net/http"
	"strings"
	"testing"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/landfall-workflows/landfall/pkg/artifact/filestream"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
)

var page = strings.Repeat("<html>", 200_000)

// artifactStore plays the collector's.
type artifactStore struct {
	landfallv1.UnimplementedArtifactServiceServer
}

func (artifactStore) DownloadArtifact(request *landfallv1.DownloadArtifactRequest, stream landfallv1.ArtifactService_DownloadArtifactServer) error {
	send := filestream.Sender(func(piece *landfallv1.ArtifactPiece) error {
		return stream.Send(&landfallv1.DownloadArtifactResponse{Piece: piece})
	})
	switch request.GetNamespace() + ":" + request.GetKey() {
	case "team:run/page.html":
		return send.Copy(filestream.Whole, strings.NewReader(page))
	case "team:run":
		return errors.Join(send.Copy("a", strings.NewReader("A")), send.Copy("b/c", strings.NewReader(page)))
	case "team:damaged":
		return errors.Join(send.Copy(filestream.Whole, strings.NewReader(page)), errors.New("the disk failed"))
	}
	return status.Error(codes.NotFound, "nothing there")
}

func TestArtifactsAreDownloadedOverHTTP(t *testing.T) {
	f := start(t)
	get := func(key string, wantStatus int, wantDisposition string) ([]byte, error) {
		response, err := http.Get("http://" + f.address + "/v1/namespaces/team/artifacts/" + key)
		check(t, err)
		defer response.Body.Close()
		if response.StatusCode != wantStatus || response.Header.Get("Content-Disposition") != wantDisposition {
			t.Errorf("%s: got %s and %v", key, response.Status, response.Header)
		}
		return io.ReadAll(response.Body)
	}
	if body, err := get("run/page.html", http.StatusOK, "attachment; filename=page.html"); err != nil || string(body) != page {
		t.Errorf("the file came as %d bytes (error: %v)", len(body), err)
	}
	body, err := get("run", http.StatusOK, "attachment; filename=run.zip")
	check(t, err)
	dir, err := zip.NewReader(bytes.NewReader(body), int64(len(body)))
	check(t, err)
	if content, err := fs.ReadFile(dir, "b/c"); err != nil || string(content) != page || len(dir.File) != 2 {
		t.Errorf("the directory has %d files, and b/c has %d bytes (error: %v)", len(dir.File), len(content), err)
	}
	if body, _ := get("absent", http.StatusNotFound, ""); !strings.Contains(string(body), "nothing there") {
		t.Errorf("got %s", body)
	}
	if _, err := get("damaged", http.StatusOK, "attachment; filename=damaged"); err == nil {
		t.Error("a download that broke off looked whole")
	}
}
