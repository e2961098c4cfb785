package backup

import (
	"archive/tar"
	"bufio"
	"bytes"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/landfall-workflows/landfall/pkg/platform/database"
)

var gzipMagic = []byte{0x1f, 0x8b}

// Replaced has the new names of what a restore has set aside. Each is empty if there was none.
type Replaced struct{ Database, Artifacts string }

// Restore puts a backup in the place of a stopped server's state. It changes nothing until all of the
// backup has arrived and is known to be whole. If it is killed, it may be run again.
//
// A bare SQLite file is a backup too, and leaves the artifacts as they are.
func Restore(ctx context.Context, in io.Reader, state State) (replaced Replaced, err error) {
	buffered := bufio.NewReaderSize(in, bufferSize)
	// This also waits for the backup before any lock is tried: the chart starts a restore while the server is still stopping.
	start, _ := buffered.Peek(len(gzipMagic)) // The next read meets the same error.
	restore, err := database.BeginRestore(state.Database)
	if err != nil {
		return replaced, err
	}
	defer restore.Close()
	suffix := ".replaced-" + time.Now().UTC().Format("20060102T150405.000000Z")
	if bytes.Equal(start, gzipMagic) {
		replaced.Artifacts, err = unpack(ctx, buffered, restore, state.artifacts(), suffix)
	} else {
		err = restore.Receive(ctx, buffered)
	}
	if err == nil {
		replaced.Database, err = restore.Commit(suffix)
	}
	return replaced, err
}

// unpack hands the database to its restore, and puts the artifacts in place.
func unpack(ctx context.Context, in io.Reader, restore *database.Restore, dir, suffix string) (replaced string, err error) {
	compressed, err := gzip.NewReader(in)
	if err != nil {
		return "", damaged(err)
	}
	archive := tar.NewReader(compressed)
	content := readerFunc(func(p []byte) (int, error) {
		n, err := archive.Read(p)
		return n, damaged(err)
	})
	if header, err := archive.Next(); err != nil || header.Name != databaseName {
		return "", errors.New("the backup cannot be used: it is damaged, or is no backup of Landfall's")
	}
	if err := restore.Receive(ctx, content); err != nil {
		return "", err
	}
	staging, err := newStaging(dir)
	if err != nil {
		return "", err
	}
	defer staging.discard()
	for {
		header, err := archive.Next()
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return "", damaged(err)
		}
		if err := staging.add(header, content); err != nil {
			return "", err
		}
	}
	// The checksum comes after the tar's end.
	if _, err := io.Copy(io.Discard, compressed); err != nil {
		return "", damaged(err)
	}
	return staging.commit(suffix)
}

// damaged explains an error in reading the backup. It leaves nil and io.EOF as they are.
func damaged(err error) error {
	if err == nil || errors.Is(err, io.EOF) {
		return err
	}
	return fmt.Errorf("the backup is damaged or cut short: %w", err)
}
