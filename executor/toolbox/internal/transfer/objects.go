package transfer

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/landfall-workflows/landfall/pkg/artifact/bucket"
	"github.com/landfall-workflows/landfall/pkg/spec"
)

// objects is a key in a bucket: one object, or else a directory of those whose keys begin with it.
type objects struct {
	bucket bucket.Bucket
	key    string
}

// openObjects fails with the message notInBucket for a location under any other driver.
func openObjects(location *spec.ArtifactLocation, secrets bucket.Secrets, notInBucket string) (objects, error) {
	key, ok := bucket.Key(location)
	if !ok {
		return objects{}, errors.New(notInBucket)
	}
	b, err := bucket.Open(location, secrets)
	return objects{bucket: b, key: key}, err
}

func (o objects) prefix() string {
	if dir := strings.TrimRight(o.key, "/"); dir != "" {
		return dir + "/"
	}
	return ""
}

func (o objects) onlyDir() bool {
	return o.key == "" || strings.HasSuffix(o.key, "/")
}

// list returns the keys below o. It leaves out the empty objects with which consoles mark directories.
func (o objects) list(ctx context.Context) (keys []string, err error) {
	err = retry(ctx, func() error {
		keys = []string{}
		for object, err := range o.bucket.List(ctx, o.prefix()) {
			if err != nil {
				return err
			}
			if !strings.HasSuffix(object.Key, "/") {
				keys = append(keys, object.Key)
			}
		}
		return nil
	})
	return keys, err
}

func (o objects) get(ctx context.Context, path string) error {
	if !o.onlyDir() {
		if err := o.download(ctx, o.key, path); !bucket.IsNotFound(err) {
			return err
		}
	}
	keys, err := o.list(ctx)
	if err != nil {
		return err
	}
	if len(keys) == 0 {
		return o.notFound()
	}
	return forEach(ctx, keys, 8, func(ctx context.Context, key string) error {
		name := filepath.FromSlash(strings.TrimLeft(strings.TrimPrefix(key, o.prefix()), "/"))
		if !filepath.IsLocal(name) {
			return fmt.Errorf("the key %q would be written outside the artifact's directory", key)
		}
		file := filepath.Join(path, name)
		if err := os.MkdirAll(filepath.Dir(file), 0o777); err != nil {
			return err
		}
		return o.download(ctx, key, file)
	})
}

func (o objects) notFound() error {
	return fmt.Errorf("%w: the bucket has no object or folder %q", ErrNotFound, o.key)
}

func (o objects) download(ctx context.Context, key, path string) error {
	return download(ctx, path, func() (io.ReadCloser, error) { return o.bucket.Get(ctx, key) })
}

func (o objects) put(ctx context.Context, path string) error {
	info, err := os.Stat(path)
	switch {
	case err != nil:
		return err
	case !info.IsDir() && o.onlyDir():
		return fmt.Errorf("the key %q names a directory, but the artifact is stored as one file", o.key)
	case !info.IsDir():
		return o.upload(ctx, o.key, path)
	}
	var names []string
	err = fs.WalkDir(os.DirFS(path), ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() {
			names = append(names, name)
		}
		return err
	})
	if err != nil {
		return err
	}
	// Each upload holds a part in memory.
	return forEach(ctx, names, 2, func(ctx context.Context, name string) error {
		return o.upload(ctx, o.prefix()+name, filepath.Join(path, filepath.FromSlash(name)))
	})
}

func (o objects) upload(ctx context.Context, key, path string) error {
	return upload(ctx, path, func(content *io.SectionReader) error { return o.bucket.Put(ctx, key, content, content.Size()) })
}

// List returns the keys below a location in a bucket.
func List(ctx context.Context, location *spec.ArtifactLocation, secrets bucket.Secrets) ([]string, error) {
	o, err := openObjects(location, secrets, "only s3, gcs and azure locations can be listed")
	if err != nil {
		return nil, err
	}
	keys, err := o.list(ctx)
	if err != nil || len(keys) > 0 || o.onlyDir() {
		return keys, err
	}
	// A file has nothing below it, but a key that does not exist is probably a mistake.
	content, err := o.bucket.Get(ctx, o.key)
	if bucket.IsNotFound(err) {
		return nil, o.notFound()
	}
	if err != nil {
		return nil, err
	}
	return keys, content.Close()
}

// Delete removes an output artifact from its bucket. It is not an error if it is missing.
func Delete(ctx context.Context, artifact *spec.Artifact, secrets bucket.Secrets) error {
	o, err := openObjects(&artifact.ArtifactLocation, secrets, "only s3, gcs and azure artifacts can be deleted")
	if err != nil {
		return err
	}
	if o.prefix() == "" {
		return errors.New("the artifact has no key, and a whole bucket is never deleted")
	}
	var keys []string
	// A packed artifact is one object, so whatever is below its key belongs to others.
	if o.onlyDir() || artifact.Archive != nil && artifact.Archive.None != nil {
		if keys, err = o.list(ctx); err != nil {
			return err
		}
	}
	if len(keys) == 0 && !o.onlyDir() {
		keys = []string{o.key}
	}
	return forEach(ctx, keys, 8, func(ctx context.Context, key string) error {
		return retry(ctx, func() error { return o.bucket.Delete(ctx, key) })
	})
}

// forEach works on some items at a time, and stops at the first error.
func forEach(ctx context.Context, items []string, limit int, work func(context.Context, string) error) error {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(limit)
	for _, item := range items {
		group.Go(func() error {
			if err := ctx.Err(); err != nil {
				return err
			}
			return work(ctx, item)
		})
	}
	return group.Wait()
}
