// Package artifacts is Landfall's own store of artifacts, in a directory or a bucket. Each namespace
// has its own keys. As in S3, a key holds one file, or stands for the files below it.
//
// How long a file is kept is for the orchestrator to say, which knows what refers to it.
package artifacts

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/landfall-workflows/landfall/pkg/artifact/bucket"
	"github.com/landfall-workflows/landfall/pkg/artifact/filestream"
	"github.com/landfall-workflows/landfall/pkg/artifact/storekey"
)

// emptyMarker stands for a directory with no files, which a bucket cannot hold.
const emptyMarker = ".landfall-empty"

// Store fails with fs.ErrInvalid for a key that it cannot have, and fs.ErrNotExist for one that it lacks.
type Store struct {
	bucket bucket.Bucket
	root   string
}

// New keeps artifacts under a prefix of the bucket.
func New(b bucket.Bucket, prefix string) *Store {
	return &Store{bucket: b, root: path.Join(strings.Trim(prefix, "/"), storekey.Root)}
}

// Key is a checked key of a namespace.
type Key struct{ namespace, name string }

// ParseKey ignores needless slashes. The empty key stands for the whole namespace.
func ParseKey(namespace, key string) (Key, error) {
	if !fs.ValidPath(namespace) || strings.ContainsAny(namespace, `./\`) {
		return Key{}, fmt.Errorf("%q is no namespace: %w", namespace, fs.ErrInvalid)
	}
	clean, ok := storekey.Clean(key)
	if !ok {
		return Key{}, fmt.Errorf(`the key %q may have neither ".." nor a NUL in it: %w`, key, fs.ErrInvalid)
	}
	return Key{namespace, clean}, nil
}

func (s *Store) object(key Key) string { return path.Join(s.root, key.namespace, key.name) }

// Get sends the file at key, or else those below it.
func (s *Store) Get(ctx context.Context, key Key, send filestream.Sender) error {
	whole := s.object(key)
	if err := s.send(ctx, whole, filestream.Whole, send); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	found := false
	for object, err := range s.bucket.List(ctx, whole+"/") {
		if err == nil && path.Base(object.Key) != emptyMarker {
			err = s.send(ctx, object.Key, strings.TrimPrefix(object.Key, whole+"/"), send)
		}
		if err != nil {
			return err
		}
		found = true
	}
	if !found {
		return missingError(key)
	}
	return nil
}

func (s *Store) send(ctx context.Context, object, name string, send filestream.Sender) error {
	content, err := s.bucket.Get(ctx, object)
	if err != nil {
		return err
	}
	defer content.Close()
	return send.Copy(name, content)
}

type missingError Key

func (e missingError) Error() string {
	return fmt.Sprintf("Landfall's store has nothing at the key %q in namespace %q: it was never stored, or has gone with its workflow, by artifactGC or by artifactAge", e.name, e.namespace)
}

func (missingError) Unwrap() error { return fs.ErrNotExist }

// Put stores each file of the stream once it is whole.
func (s *Store) Put(ctx context.Context, key Key, files *filestream.Reader) error {
	if key.name == "" {
		return fmt.Errorf("the key is empty: %w", fs.ErrInvalid)
	}
	for empty := true; ; empty = false {
		name, err := files.Next()
		switch {
		case errors.Is(err, io.EOF) && empty:
			return s.bucket.Put(ctx, path.Join(s.object(key), emptyMarker), strings.NewReader(""), 0)
		case errors.Is(err, io.EOF):
			return nil
		case err != nil:
			return err
		}
		if err := s.bucket.Put(ctx, path.Join(s.object(key), name), files, bucket.UnknownSize); err != nil {
			return err
		}
	}
}

// PutFile stores one file that is in memory.
func (s *Store) PutFile(ctx context.Context, key Key, content []byte) error {
	return s.bucket.Put(ctx, s.object(key), bytes.NewReader(content), int64(len(content)))
}

// List returns the keys of the files at and below key, in order.
func (s *Store) List(ctx context.Context, key Key) ([]string, error) {
	var keys []string
	namespace := s.object(Key{namespace: key.namespace}) + "/"
	err := s.each(ctx, key, func(object bucket.Object) error {
		if path.Base(object.Key) != emptyMarker {
			keys = append(keys, strings.TrimPrefix(object.Key, namespace))
		}
		return nil
	})
	slices.Sort(keys)
	return keys, err
}

// Remove deletes the files at and below key, except those stored after a cutoff that is not zero. It
// reports whether it deleted all.
func (s *Store) Remove(ctx context.Context, key Key, cutoff time.Time) (all bool, err error) {
	if key.name == "" {
		return false, fmt.Errorf("the key is empty: %w", fs.ErrInvalid)
	}
	all = true
	err = s.each(ctx, key, func(object bucket.Object) error {
		if !cutoff.IsZero() && object.Modified.After(cutoff) {
			all = false
			return nil
		}
		if err := ctx.Err(); err != nil {
			return err
		}
		return s.bucket.Delete(ctx, object.Key)
	})
	return all && err == nil, err
}

func (s *Store) each(ctx context.Context, key Key, visit func(bucket.Object) error) error {
	whole := s.object(key)
	for object, err := range s.bucket.List(ctx, whole) {
		if err == nil && (object.Key == whole || strings.HasPrefix(object.Key, whole+"/")) {
			err = visit(object)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
