package transfer

import (
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/landfall-workflows/landfall/pkg/artifact/bucket"
	"github.com/landfall-workflows/landfall/pkg/artifact/bucket/buckettest"
	"github.com/landfall-workflows/landfall/pkg/spec"
)

func TestMain(m *testing.M) {
	clear(pauses)
	m.Run()
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantError(t *testing.T, err error, want string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("got %v, want an error with %q", err, want)
	}
}

// directory makes files that each hold their own name.
func directory(t *testing.T, names ...string) string {
	files, dir := fstest.MapFS{}, t.TempDir()
	for _, name := range names {
		files[name] = &fstest.MapFile{Data: []byte(name)}
	}
	check(t, os.CopyFS(dir, files))
	return dir
}

// fetch returns the content of each file that Get makes. A lone file is ".".
func fetch(t *testing.T, location *spec.ArtifactLocation) (map[string]string, error) {
	path, files := filepath.Join(t.TempDir(), "got"), map[string]string{}
	if err := Get(t.Context(), location, path, buckettest.Secrets); err != nil {
		if left, _ := os.ReadDir(filepath.Dir(path)); len(left) > 0 {
			t.Errorf("a failed Get left %v", left)
		}
		return nil, err
	}
	return files, filepath.WalkDir(path, func(file string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		name, _ := filepath.Rel(path, file)
		content, err := os.ReadFile(file)
		files[filepath.ToSlash(name)] = string(content)
		return err
	})
}

func wantFiles(t *testing.T, location *spec.ArtifactLocation, want map[string]string) {
	t.Helper()
	if got, err := fetch(t, location); err != nil || !maps.Equal(got, want) {
		t.Errorf("got %q (%v), want %q", got, err, want)
	}
}

// store starts a bucket whose objects each hold their own key, and returns a way to name its keys.
func store(t *testing.T, keys ...string) func(key string) *spec.ArtifactLocation {
	fake := *buckettest.GCS(t)
	at := func(key string) *spec.ArtifactLocation {
		return &spec.ArtifactLocation{GCS: &spec.GCSArtifact{Bucket: fake.Bucket, Key: key}}
	}
	b, err := bucket.Open(at(""), buckettest.Secrets)
	check(t, err)
	for _, key := range keys {
		check(t, b.Put(t.Context(), key, strings.NewReader(key), bucket.UnknownSize))
	}
	return at
}

func TestADirectoryKeepsItsShapeAndLeavesItsNeighboursAlone(t *testing.T) {
	at := store(t, "out-2/other", "out/marker/")
	check(t, Put(t.Context(), at("out"), directory(t, "a", "deep/er/b"), nil))
	for _, key := range []string{"out", "out/"} {
		wantFiles(t, at(key), map[string]string{"a": "a", "deep/er/b": "deep/er/b"})
	}
	wantFiles(t, at("out/deep/er/b"), map[string]string{".": "deep/er/b"})
}

func TestAKeyThatHoldsNothingIsNotFound(t *testing.T) {
	at := store(t, "outer")
	_, getErr := fetch(t, at("out"))
	_, listErr := List(t.Context(), at("out"), nil)
	if !errors.Is(getErr, ErrNotFound) || !errors.Is(listErr, ErrNotFound) {
		t.Errorf("got %v and %v", getErr, listErr)
	}
}

func TestAMissingBucketIsNotAMissingArtifact(t *testing.T) {
	location := store(t)("key")
	location.GCS.Bucket = "misspelt"
	if _, err := fetch(t, location); err == nil || errors.Is(err, ErrNotFound) {
		t.Errorf("got %v", err)
	}
}

func TestNoKeyLeadsOutOfTheDirectory(t *testing.T) {
	_, err := fetch(t, store(t, "in/fine", "in/../escaped")("in"))
	wantError(t, err, "outside the artifact's directory")
}

func TestGetReplacesNothing(t *testing.T) {
	dir := directory(t, "mine")
	wantError(t, Get(t.Context(), store(t)("absent"), dir, nil), "exists already")
	_, err := os.Stat(filepath.Join(dir, "mine"))
	check(t, err)
}

func TestDeleteTakesOnlyWhatTheArtifactStored(t *testing.T) {
	at := store(t, "packed", "packed/other", "loose/a", "loose/b/c", "loose-2", "file")
	unpacked := &spec.Archive{None: &struct{}{}}
	for range 2 {
		check(t, Delete(t.Context(), &spec.Artifact{ArtifactLocation: *at("packed")}, nil))
		check(t, Delete(t.Context(), &spec.Artifact{ArtifactLocation: *at("loose"), Archive: unpacked}, nil))
		check(t, Delete(t.Context(), &spec.Artifact{ArtifactLocation: *at("file"), Archive: unpacked}, nil))
	}
	wantError(t, Delete(t.Context(), &spec.Artifact{ArtifactLocation: *at("/")}, nil), "whole bucket")
	if left, err := List(t.Context(), at(""), nil); err != nil || !slices.Equal(left, []string{"loose-2", "packed/other"}) {
		t.Errorf("what is left is %q (%v)", left, err)
	}
}
