// Package bucket gives S3, Google Cloud Storage and Azure Blob Storage one small interface.
// Everything streams, in bounded memory. Keys are separated by "/" on every system.
//
// It does not use gocloud.dev/blob, which would double the size of the toolbox, and which escapes
// characters such as % and # in Azure's keys, so that it would miss objects that others have stored.
package bucket

import (
	"context"
	"errors"
	"io"
	"iter"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/landfall-workflows/landfall/pkg/spec"
)

// UnknownSize is the size to give Put for a stream whose length is not known.
const UnknownSize = -1

// Bucket holds objects by key. It is safe for concurrent use.
type Bucket interface {
	// Get fails with an error that is fs.ErrNotExist if the bucket has no such object.
	Get(ctx context.Context, key string) (io.ReadCloser, error)
	// Put replaces an object atomically. If reading content fails, nothing is stored.
	Put(ctx context.Context, key string, content io.Reader, size int64) error
	// Delete succeeds if there is no such object.
	Delete(ctx context.Context, key string) error
	// List yields the objects whose keys begin with prefix, at any depth. An error ends it.
	List(ctx context.Context, prefix string) iter.Seq2[Object, error]
}

// Object is what a listing says of one object.
type Object struct {
	Key      string
	Size     int64
	Modified time.Time
}

// Secrets looks up a value that a location refers to.
type Secrets func(*corev1.SecretKeySelector) ([]byte, error)

// Text returns the values of secrets in order, with "" for those that name none.
func (s Secrets) Text(refs ...*corev1.SecretKeySelector) ([]string, error) {
	values := make([]string, len(refs))
	for i, ref := range refs {
		if ref == nil || ref.Name == "" {
			continue
		}
		value, err := s(ref)
		if err != nil {
			return nil, err
		}
		values[i] = string(value)
	}
	return values, nil
}

// Key returns a location's key within its bucket, and whether it is in a bucket at all.
func Key(location *spec.ArtifactLocation) (string, bool) {
	if location.S3 == nil && location.GCS == nil && location.Azure == nil {
		return "", false
	}
	return location.Key(), true
}

// Open returns the bucket that a location is in, whatever its key. It does not contact the store.
// A location that names no secret gets the cloud identity of the process.
func Open(location *spec.ArtifactLocation, secrets Secrets) (Bucket, error) {
	switch {
	case location.S3 != nil:
		return openS3(location.S3, secrets)
	case location.GCS != nil:
		return openGCS(location.GCS, secrets)
	case location.Azure != nil:
		return openAzure(location.Azure, secrets)
	}
	return nil, errors.New("the location is not in an s3, gcs or azure bucket")
}
