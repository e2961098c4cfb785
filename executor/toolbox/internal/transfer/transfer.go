// Package transfer moves bytes between local files and the locations of the named drivers: s3, gcs,
// azure, http, artifactory and git. It packs and unpacks nothing, and retries passing faults.
package transfer

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"time"

	"github.com/landfall-workflows/landfall/pkg/artifact/bucket"
	"github.com/landfall-workflows/landfall/pkg/spec"
)

// ErrNotFound says that a location holds nothing.
var ErrNotFound = errors.New("not found")

var errNoDriver = errors.New("the artifact has none of the drivers s3, gcs, azure, http, artifactory and git")

// Get makes path, which must not exist, the file or folder at a location.
func Get(ctx context.Context, location *spec.ArtifactLocation, path string, secrets bucket.Secrets) error {
	if _, err := os.Lstat(path); err == nil {
		return fmt.Errorf("%s exists already", path)
	}
	err := get(ctx, location, path, secrets)
	if err != nil {
		_ = os.RemoveAll(path) // The error that matters is the first.
	}
	return err
}

func get(ctx context.Context, location *spec.ArtifactLocation, path string, secrets bucket.Secrets) error {
	switch {
	case location.Git != nil:
		return clone(ctx, location.Git, path, secrets)
	case location.HTTP != nil || location.Artifactory != nil:
		file, err := openWebFile(ctx, location, secrets)
		if err != nil {
			return err
		}
		return file.get(ctx, path)
	}
	objects, err := openObjects(location, secrets)
	if err != nil {
		return err
	}
	return objects.get(ctx, path)
}

// Put stores the file at path, or each regular file below the folder at path.
func Put(ctx context.Context, location *spec.ArtifactLocation, path string, secrets bucket.Secrets) error {
	switch {
	case location.Git != nil:
		return errors.New("a git artifact can only be an input")
	case location.HTTP != nil || location.Artifactory != nil:
		file, err := openWebFile(ctx, location, secrets)
		if err != nil {
			return err
		}
		return file.put(ctx, path)
	}
	objects, err := openObjects(location, secrets)
	if err != nil {
		return err
	}
	return objects.put(ctx, path)
}

// pauses are those between the tries of one file's transfer.
var pauses = []time.Duration{250 * time.Millisecond, time.Second, 4 * time.Second}

func retry(ctx context.Context, try func() error) error {
	err := try()
	for _, pause := range pauses {
		if !bucket.Passing(err) {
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

// download writes what open gives to a file, and starts afresh after a passing fault.
func download(ctx context.Context, path string, open func() (io.ReadCloser, error)) error {
	return retry(ctx, func() error {
		content, err := open()
		if err != nil {
			return err
		}
		defer content.Close()
		file, err := os.Create(path)
		if err != nil {
			return err
		}
		_, err = io.Copy(file, content)
		return errors.Join(err, file.Close())
	})
}

// upload hands a file to send, and again after a passing fault. What the file gains meanwhile is left out.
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

func absent(err error) bool {
	refusal, ok := errors.AsType[*bucket.Refusal](err)
	return ok && refusal.Absent
}
