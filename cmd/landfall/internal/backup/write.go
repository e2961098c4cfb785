// Package backup owns the file that `landfall backup` writes and `landfall restore` reads: a tar of the
// SQLite database and then the artifacts, with the names that they have in a data directory.
//
// It is compressed with gzip, whose checksum shows a backup that is damaged or cut short.
package backup

import (
	"archive/tar"
	"bufio"
	"cmp"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"

	"github.com/landfall-workflows/landfall/pkg/platform/database"
)

const (
	databaseName = "landfall.db"
	artifactsDir = "landfall-artifacts"
	// partialsFolder, among the artifacts, holds uploads that are not whole.
	partialsDir = ".partial"
	bufferSize  = 256 << 10
)

// State is where a server keeps what a backup holds.
type State struct{ Database, DataDir string }

func (s State) artifacts() string { return filepath.Join(s.DataDir, artifactsDir) }

// Write streams a backup, while a server runs or not. It needs room in scratchDir for a copy of the database.
func Write(ctx context.Context, out io.Writer, state State, scratchDir string) error {
	buffered := bufio.NewWriterSize(out, bufferSize)
	compressed, err := gzip.NewWriterLevel(buffered, gzip.BestSpeed)
	if err != nil {
		return err
	}
	archive := tar.NewWriter(compressed)
	// A file is stored before anything refers to it, so in this order the database names none that came too late.
	if err := addDatabase(ctx, archive, state.Database, scratchDir); err != nil {
		return err
	}
	if err := addArtifacts(ctx, archive, state.artifacts()); err != nil {
		return fmt.Errorf("back up the artifacts: %w", err)
	}
	return cmp.Or(archive.Close(), compressed.Close(), buffered.Flush())
}

func addDatabase(ctx context.Context, archive *tar.Writer, path, scratchDir string) error {
	scratchDir, err := filepath.Abs(scratchDir)
	if err != nil {
		return err
	}
	snapshot, err := os.CreateTemp(scratchDir, ".landfall-backup-")
	if err != nil {
		return err
	}
	defer os.Remove(snapshot.Name())
	defer snapshot.Close()
	if err := database.Backup(ctx, path, snapshot.Name()); err != nil {
		return err
	}
	return addFile(ctx, archive, databaseName, snapshot)
}

// addArtifacts skips what the server deletes meanwhile.
func addArtifacts(ctx context.Context, archive *tar.Writer, dir string) error {
	files := os.DirFS(dir)
	return fs.WalkDir(files, ".", func(name string, entry fs.DirEntry, err error) error {
		var file fs.File
		switch {
		case err != nil:
		case name == partialsDir:
			return fs.SkipDir
		case entry.IsDir():
			return nil
		default:
			file, err = files.Open(name)
		}
		if errors.Is(err, fs.ErrNotExist) {
			return nil
		} else if err != nil {
			return err
		}
		defer file.Close()
		return addFile(ctx, archive, path.Join(artifactsDir, name), file)
	})
}

// addFile may trust the size, since the server replaces a file whole and never changes one.
func addFile(ctx context.Context, archive *tar.Writer, name string, file fs.File) error {
	info, err := file.Stat()
	if err != nil {
		return err
	}
	if !info.Mode().IsRegular() {
		return fmt.Errorf("%s is neither a plain file nor a directory", name)
	}
	if err := archive.WriteHeader(&tar.Header{Name: name, Mode: 0o600, Size: info.Size(), ModTime: info.ModTime()}); err != nil {
		return err
	}
	_, err = io.Copy(archive, interruptible(ctx, file))
	return err
}

type readerFunc func([]byte) (int, error)

func (read readerFunc) Read(p []byte) (int, error) { return read(p) }

// interruptible lets a signal end the copy of a large file.
func interruptible(ctx context.Context, r io.Reader) io.Reader {
	return readerFunc(func(p []byte) (int, error) {
		if err := ctx.Err(); err != nil {
			return 0, err
		}
		return r.Read(p)
	})
}
