// Package filestream carries a file, or the files below a directory, as a stream of ArtifactPiece messages.
package filestream

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
)

// Whole names the only file of an artifact that is not a directory.
const Whole = "."

const pieceSize = 256 << 10

// Sender sends a piece, and takes ownership of it.
type Sender func(*landfallv1.ArtifactPiece) error

// Send sends one file, which write produces.
func (send Sender) Send(name string, write func(io.Writer) error) error {
	w := &writer{send: send, piece: &landfallv1.ArtifactPiece{Name: name}}
	if err := write(w); err != nil {
		return err
	}
	return send(w.piece)
}

// Copy sends one file.
func (send Sender) Copy(name string, content io.Reader) error {
	return send.Send(name, func(w io.Writer) error {
		_, err := io.Copy(w, content)
		return err
	})
}

type writer struct {
	send  Sender
	piece *landfallv1.ArtifactPiece
}

func (w *writer) Write(p []byte) (written int, err error) {
	for written < len(p) {
		if len(w.piece.Data) == pieceSize {
			if err := w.send(w.piece); err != nil {
				return written, err
			}
			w.piece = &landfallv1.ArtifactPiece{Data: make([]byte, 0, pieceSize)}
		}
		n := min(len(p)-written, pieceSize-len(w.piece.Data))
		w.piece.Data = append(w.piece.Data, p[written:written+n]...)
		written += n
	}
	return written, nil
}

// Reader reads a stream file by file, as a tar.Reader does.
type Reader struct {
	receive func() (*landfallv1.ArtifactPiece, error)
	data    []byte
	// next is the first piece of the next file.
	next *landfallv1.ArtifactPiece
	err  error
}

// NewReader takes a function that returns io.EOF after the last piece.
func NewReader(receive func() (*landfallv1.ArtifactPiece, error)) *Reader {
	return &Reader{receive: receive}
}

// From reads the responses of a call.
func From[R interface {
	GetPiece() *landfallv1.ArtifactPiece
}](stream interface{ Recv() (R, error) }) *Reader {
	return NewReader(func() (*landfallv1.ArtifactPiece, error) {
		response, err := stream.Recv()
		return response.GetPiece(), err
	})
}

// Next goes to the next file and returns its name, or io.EOF.
func (r *Reader) Next() (string, error) {
	if _, err := io.Copy(io.Discard, r); err != nil {
		return "", err
	}
	if r.next == nil {
		return "", io.EOF
	}
	name := r.next.GetName()
	r.data, r.next = r.next.GetData(), nil
	if !fs.ValidPath(name) {
		return "", fmt.Errorf("%q is not a path within a directory: %w", name, fs.ErrInvalid)
	}
	return name, nil
}

// Read gives io.EOF only where the file is whole.
func (r *Reader) Read(p []byte) (int, error) {
	for len(r.data) == 0 {
		if r.next != nil {
			return 0, io.EOF
		}
		if r.err != nil {
			return 0, r.err
		}
		var piece *landfallv1.ArtifactPiece
		if piece, r.err = r.receive(); piece.GetName() != "" {
			r.next = piece
		} else {
			r.data = piece.GetData()
		}
	}
	n := copy(p, r.data)
	r.data = r.data[n:]
	return n, nil
}

// IsFile waits for the stream to begin, and reports whether it holds a file rather than a directory.
func (r *Reader) IsFile() (bool, error) {
	_, err := io.Copy(io.Discard, r)
	return r.next.GetName() == Whole, err
}

// Save writes a whole stream as the file or directory at path.
func (r *Reader) Save(path string) error {
	isFile, err := r.IsFile()
	if err != nil {
		return err
	}
	dir := path
	if isFile {
		dir = filepath.Dir(path)
	}
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return err
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	for {
		name, err := r.Next()
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		if isFile {
			name = filepath.Base(path)
		}
		if err := r.saveFile(root, filepath.FromSlash(name)); err != nil {
			return err
		}
	}
}

func (r *Reader) saveFile(root *os.Root, name string) error {
	if err := root.MkdirAll(filepath.Dir(name), 0o755); err != nil {
		return err
	}
	file, err := root.Create(name)
	if err != nil {
		return err
	}
	_, err = io.Copy(file, r)
	return errors.Join(err, file.Close())
}
