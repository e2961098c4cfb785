// Package transfer moves bytes between local files and the locations of the named drivers: s3, gcs,
// azure, http, artifactory and git. It packs and unpacks nothing, and retries transient errors.
package transfer

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"time"

	"github.com/landfall-workflows/landfall/executor/internal/files"
	"github.com/landfall-workflows/landfall/pkg/artifact/bucket"
	"github.com/landfall-workflows/landfall/pkg/spec"
)

// ErrNotFound says that a location holds nothing.
var ErrNotFound = errors.New("not found")

// driver is one location, ready to be read or written.
type driver interface {
	get(ctx context.Context, path string) error
	put(ctx context.Context, path string) error
}

func open(ctx context.Context, location *spec.ArtifactLocation, secrets bucket.Secrets) (driver, error) {
	switch {
	case location.Git != nil:
		return checkout{GitArtifact: location.Git, secrets: secrets}, nil
	case location.HTTP != nil || location.Artifactory != nil:
		return openWebFile(ctx, location, secrets)
	}
	return openObjects(location, secrets, "the artifact has none of the drivers s3, gcs, azure, http, artifactory and git")
}

// Get makes path, which must not exist, the file or directory at a location.
func Get(ctx context.Context, location *spec.ArtifactLocation, path string, secrets bucket.Secrets) error {
	if _, err := os.Lstat(path); err == nil {
		return fmt.Errorf("%s exists already", path)
	}
	source, err := open(ctx, location, secrets)
	if err != nil {
		return err
	}
	if err = source.get(ctx, path); err != nil {
		_ = os.RemoveAll(path) // The error that matters is the first.
	}
	return err
}

// Put stores the file at path, or each regular file below the directory at path.
func Put(ctx context.Context, location *spec.ArtifactLocation, path string, secrets bucket.Secrets) error {
	target, err := open(ctx, location, secrets)
	if err != nil {
		return err
	}
	return target.put(ctx, path)
}

// pauses are those between the tries of one file's transfer.
var pauses = []time.Duration{250 * time.Millisecond, time.Second, 4 * time.Second}

func retry(ctx context.Context, try func() error) error {
	err := try()
	for _, pause := range pauses {
		if !bucket.IsTransient(err) {
			break
		}
		select {
		case <-ctx.Done():
			return err
		case <-time.After(pause):
		}
		err = try()
	}
	return err
}

// download writes what open gives to a file, and starts over after a transient error.
func download(ctx context.Context, path string, open func() (io.ReadCloser, error)) error {
	return retry(ctx, func() error {
		content, err := open()
		if err != nil {
			return err
		}
		defer content.Close()
		return files.Write(path, content)
	})
}

// upload hands a file to send, and again after a transient error. What the file gains meanwhile is left out.
func upload(ctx context.Context, path string, send func(content *io.SectionReader) error) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return err
	}
	return retry(ctx, func() error { return send(io.NewSectionReader(file, 0, info.Size())) })
}
