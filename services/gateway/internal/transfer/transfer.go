// Package transfer owns how an artifact's bytes come and go over HTTP. A user or a step chose them,
// so no browser may show them as a page of ours.
package transfer

import (
	"archive/zip"
	"errors"
	"io"
	"mime"
	"net/http"
	"time"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/landfall-workflows/landfall/pkg/artifact/filestream"
)

// Artifact sends a file as it is, and a directory as a zip file. It returns an error only if it has written nothing.
func Artifact(w http.ResponseWriter, name string, files *filestream.Reader) error {
	isFile, err := files.IsFile()
	if err != nil {
		return err
	}
	if !isFile {
		attach(w, name+".zip")
		abortIf(writeZip(w, files))
		return nil
	}
	if _, err := files.Next(); err != nil {
		return err
	}
	File(w, name, files)
	return nil
}

// File sends one file.
func File(w http.ResponseWriter, name string, content io.Reader) {
	attach(w, name)
	_, err := io.Copy(w, content)
	abortIf(err)
}

func attach(w http.ResponseWriter, name string) {
	w.Header().Set("Content-Type", "application/octet-stream")
	w.Header().Set("X-Content-Type-Options", "nosniff")
	w.Header().Set("Content-Security-Policy", "sandbox; default-src 'none'")
	w.Header().Set("Content-Disposition", mime.FormatMediaType("attachment", map[string]string{"filename": name}))
}

// abortIf breaks the connection: once the status has gone out, nothing else can say that bytes are missing.
func abortIf(err error) {
	if err != nil {
		panic(http.ErrAbortHandler)
	}
}

func writeZip(w io.Writer, files *filestream.Reader) error {
	out := zip.NewWriter(w)
	for {
		name, err := files.Next()
		if errors.Is(err, io.EOF) {
			return out.Close()
		} else if err != nil {
			return err
		}
		content, err := out.CreateHeader(&zip.FileHeader{Name: name, Method: zip.Deflate, Modified: time.Now()})
		if err != nil {
			return err
		}
		if _, err := io.Copy(content, files); err != nil {
			return err
		}
	}
}

// BodyFailure gives a status to an error in reading a request's body. One that has a status keeps it.
func BodyFailure(err error) error {
	if tooLarge, ok := errors.AsType[*http.MaxBytesError](err); ok {
		return status.Errorf(codes.InvalidArgument, "the request is over the limit of %d MiB", tooLarge.Limit>>20)
	}
	if _, isStatus := status.FromError(err); isStatus {
		return err
	}
	return status.Errorf(codes.InvalidArgument, "the request's body: %v", err)
}
