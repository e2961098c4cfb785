package artifacts

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"iter"
	"os"
	"path"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/landfall-workflows/landfall/pkg/artifact/bucket"
)

var errFileAndDir = fmt.Errorf("one key cannot be both a file and a directory: %w", fs.ErrInvalid)

// Folder is a bucket on this machine, which several processes may share.
type Folder string

func (f Folder) path(key string) (string, error) {
	local, err := filepath.Localize(key)
	if err != nil {
		return "", fmt.Errorf("this system has no file name for %q: %w", key, fs.ErrInvalid)
	}
	return filepath.Join(string(f), local), nil
}

func isAbsent(err error) bool {
	return errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR)
}

// Get implements bucket.Bucket.
func (f Folder) Get(_ context.Context, key string) (io.ReadCloser, error) {
	name, err := f.path(key)
	if err != nil {
		return nil, err
	}
	if info, err := os.Stat(name); isAbsent(err) || err == nil && info.IsDir() {
		return nil, fmt.Errorf("%s: %w", key, fs.ErrNotExist)
	}
	return os.Open(name)
}

// Put implements bucket.Bucket. The file is on disk when it returns.
func (f Folder) Put(_ context.Context, key string, content io.Reader, _ int64) error {
	name, err := f.path(key)
	if err != nil {
		return err
	}
	if info, err := os.Stat(name); err == nil && info.IsDir() {
		return errFileAndDir
	}
	var partial *os.File
	dir := filepath.Join(string(f), partials)
	err = inDir(dir, func() (err error) {
		partial, err = os.CreateTemp(dir, "")
		return err
	})
	if err != nil {
		return err
	}
	defer os.Remove(partial.Name())
	defer keepTouching(partial.Name())()
	if _, err = io.Copy(partial, content); err == nil {
		err = partial.Sync()
	}
	if closeErr := partial.Close(); err == nil {
		err = closeErr
	}
	if err != nil {
		return err
	}
	return keep(partial.Name(), name)
}

func keep(partial, name string) error {
	if err := inDir(filepath.Dir(name), func() error { return os.Rename(partial, name) }); errors.Is(err, syscall.ENOTDIR) {
		return errFileAndDir
	} else if err != nil {
		return err
	}
	if parent, err := os.Open(filepath.Dir(name)); err == nil {
		_ = parent.Sync() // Not every system can.
		_ = parent.Close()
	}
	return nil
}

// inFolder makes dir for do, and again if a Delete has just removed it for being empty.
func inDir(dir string, do func() error) (err error) {
	for range 10 {
		if err = os.MkdirAll(dir, 0o700); err == nil {
			err = do()
		}
		if !errors.Is(err, fs.ErrNotExist) {
			break
		}
	}
	return err
}

// Delete implements bucket.Bucket. It also removes the directories that it leaves empty.
func (f Folder) Delete(_ context.Context, key string) error {
	name, err := f.path(key)
	if err != nil {
		return err
	}
	if err := os.Remove(name); err != nil && !isAbsent(err) {
		return err
	}
	for ; strings.Contains(key, "/"); key = path.Dir(key) {
		if name = filepath.Dir(name); syscall.Rmdir(name) != nil {
			break
		}
	}
	return nil
}

// List implements bucket.Bucket.
func (f Folder) List(ctx context.Context, prefix string) iter.Seq2[bucket.Object, error] {
	return func(yield func(bucket.Object, error) bool) {
		start := path.Dir(prefix)
		err := fs.WalkDir(os.DirFS(string(f)), start, func(key string, entry fs.DirEntry, err error) error {
			var info fs.FileInfo
			switch wanted := strings.HasPrefix(key, prefix); {
			case err != nil:
			case entry.IsDir() && !wanted && key != start:
				return fs.SkipDir
			case entry.IsDir() || !wanted:
				return ctx.Err()
			default:
				info, err = entry.Info()
			}
			switch {
			case isAbsent(err):
				return nil
			case err == nil && !yield(bucket.Object{Key: key, Size: info.Size(), Modified: info.ModTime()}, nil):
				return fs.SkipAll
			}
			return err
		})
		if err != nil {
			yield(bucket.Object{}, err)
		}
	}
}
