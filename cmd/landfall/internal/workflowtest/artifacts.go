package workflowtest

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"iter"
	"maps"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"k8s.io/utils/ptr"

	"github.com/landfall-workflows/landfall/cmd/landfall/internal/testfile"
	"github.com/landfall-workflows/landfall/executor"
	"github.com/landfall-workflows/landfall/pkg/artifact/filestream"
	"github.com/landfall-workflows/landfall/pkg/artifact/storekey"
	"github.com/landfall-workflows/landfall/pkg/spec"
	executorv1 "github.com/landfall-workflows/landfall/proto/landfall/executor/v1"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
	"github.com/landfall-workflows/landfall/services/podmanager"
)

// artifactStore stands in for every store. What mocks give stays in memory until a real step or an assertion needs it.
type artifactStore struct {
	file *testfile.File
	real *realPods
	// dir is a temporary directory, once one is needed.
	dir string
	// stored is by key, and above has the directories that those keys are in.
	stored map[string]*storedArtifact
	above  map[string]bool
	// waiting are the keys that the real store has yet to get.
	waiting []string
}

type storedArtifact struct {
	// content is nil for what a real step has stored.
	content *testfile.Content
	// output says how it is packed. It is nil for an input of the workflow's, which is packed only if it is a directory.
	output *landfallv1.Artifact
}

func definitionOf(artifact *landfallv1.Artifact) (definition spec.Artifact) {
	_ = json.Unmarshal([]byte(artifact.GetDefinition()), &definition) // The engine wrote it.
	return definition
}

func locationOf(artifact *landfallv1.Artifact) spec.ArtifactLocation {
	return definitionOf(artifact).ArtifactLocation
}

// keyOf gives a location its key in the test's store. It is empty for one to which nothing can be written.
func keyOf(l spec.ArtifactLocation) string {
	var store string
	switch {
	case l.S3 != nil:
		store = "s3/" + l.S3.Bucket
	case l.GCS != nil:
		store = "gcs/" + l.GCS.Bucket
	case l.Azure != nil:
		store = "azure/" + l.Azure.Container
	case l.HTTP != nil || l.Artifactory != nil:
		return "elsewhere/web/" + url.QueryEscape(l.Key())
	case l.Stored != nil:
		return path.Clean("/" + l.Stored.Key)[1:]
	default:
		return ""
	}
	return path.Join("elsewhere", store, path.Clean("/"+l.Key()))
}

func (s *artifactStore) add(location spec.ArtifactLocation, artifact *storedArtifact) {
	if s.stored == nil {
		s.stored, s.above = map[string]*storedArtifact{}, map[string]bool{}
	}
	key := keyOf(location)
	s.stored[key], s.waiting = artifact, append(s.waiting, key)
	for _, dir := range storekey.Lineage(key) {
		s.above[dir] = dir != ""
	}
}

// find returns what was stored at a key or above it, and the rest of the key.
func (s *artifactStore) find(key string) (_ *storedArtifact, rest string) {
	for _, dir := range storekey.Lineage(key) {
		if artifact := s.stored[dir]; artifact != nil && dir != "" {
			return artifact, strings.TrimPrefix(key, dir)
		}
	}
	return nil, ""
}

// has reports whether a step has stored something at, above or below a key.
func (s *artifactStore) has(key string) bool {
	artifact, _ := s.find(key)
	return artifact != nil || s.above[key]
}

// lacks says why an executor could not fetch an input that is inside what a step has stored, as by a subPath. An
// artifact that is given as empty text may have held anything.
func (s *artifactStore) lacks(input *landfallv1.Artifact) error {
	stored, rest := s.find(keyOf(locationOf(input)))
	if stored == nil || rest == "" || stored.output == nil || definitionOf(input).Optional {
		return nil
	}
	found := true
	inside := strings.TrimPrefix(rest, "/")
	switch transfer, _ := podmanager.Transfer(stored.output); { // Its pod was built with it.
	case transfer.GetPacking() != executorv1.Packing_PACKING_NONE:
		return fmt.Errorf("input artifact %q: a subPath finds nothing in the packed artifact %q: give that \"archive: {none: {}}\"", input.Name, stored.output.Name)
	case stored.content == nil:
	case stored.content.Path != "":
		_, err := os.Stat(filepath.Join(s.file.Resolve(stored.content.Path), inside))
		found = err == nil
	case stored.content.Files != nil:
		found = slices.ContainsFunc(slices.Collect(maps.Keys(stored.content.Files)), func(name string) bool { return strings.HasPrefix(name+"/", inside+"/") })
	default:
		found = ptr.Deref(stored.content.Text, "") == ""
	}
	if !found {
		return fmt.Errorf("input artifact %q: the artifact %q has nothing at %q", input.Name, stored.output.Name, inside)
	}
	return nil
}

func (s *artifactStore) newDir() (_ string, err error) {
	if s.dir == "" {
		if s.dir, err = os.MkdirTemp("", "landfall-test-"); err != nil {
			return "", err
		}
	}
	return os.MkdirTemp(s.dir, "")
}

func (s *artifactStore) close() error { return os.RemoveAll(s.dir) }

// check refuses content that names a path where there is nothing.
func (s *artifactStore) check(content testfile.Content) (err error) {
	if content.Path != "" {
		_, err = os.Stat(s.file.Resolve(content.Path))
	}
	return err
}

// place returns a file or a directory that has some content.
func (s *artifactStore) place(content testfile.Content) (string, error) {
	if content.Path != "" {
		return s.file.Resolve(content.Path), s.check(content)
	}
	dir, err := s.newDir()
	if err != nil {
		return "", err
	}
	top := filepath.Join(dir, "artifact")
	if content.Files == nil {
		return top, os.WriteFile(top, []byte(ptr.Deref(content.Text, "")), 0o644)
	}
	err = os.Mkdir(top, 0o755)
	for name, text := range content.Files {
		file := filepath.Join(top, name)
		err = errors.Join(err, os.MkdirAll(filepath.Dir(file), 0o755), os.WriteFile(file, []byte(text), 0o644))
	}
	return top, err
}

// upload gives the real store what mocks have stored since the last time, packed as their executors would have.
func (s *artifactStore) upload(ctx context.Context) error {
	for _, key := range slices.Compact(slices.Sorted(slices.Values(s.waiting))) {
		if artifact := s.stored[key]; artifact.content != nil {
			if err := s.put(ctx, key, artifact); err != nil {
				return fmt.Errorf("store the artifact %s: %w", key, err)
			}
		}
	}
	s.waiting = nil
	return nil
}

func (s *artifactStore) put(ctx context.Context, key string, artifact *storedArtifact) error {
	source, err := s.place(*artifact.content)
	if err != nil {
		return err
	}
	output := &executorv1.Transfer{Packing: executorv1.Packing_PACKING_NONE}
	if artifact.output != nil {
		if output, err = podmanager.Transfer(artifact.output); err != nil {
			return err
		}
	} else if info, err := os.Stat(source); err == nil && info.IsDir() {
		output.Packing = executorv1.Packing_PACKING_TAR
	}
	next, stop := iter.Pull2(func(yield func(*landfallv1.ArtifactPiece, error) bool) {
		wanted := true
		err := executor.Pack(output, source, func(piece *landfallv1.ArtifactPiece) error {
			if wanted = wanted && yield(piece, nil); !wanted {
				return io.ErrClosedPipe
			}
			return nil
		})
		if wanted && err != nil {
			yield(nil, err)
		}
	})
	defer stop()
	return s.real.PutArtifact(ctx, s.real.workflow.Namespace, key, filestream.NewReader(func() (*landfallv1.ArtifactPiece, error) {
		piece, err, more := next()
		if !more {
			return nil, io.EOF
		}
		return piece, err
	}))
}

// read returns the text of an artifact that is a file, or of the file at a path inside one.
func (s *artifactStore) read(ctx context.Context, artifact *landfallv1.Artifact, inside string) (string, error) {
	location := locationOf(artifact)
	if location.Raw != nil && inside == "" {
		return location.Raw.Data, nil
	}
	top, err := s.fetch(ctx, artifact)
	if err != nil {
		return "", err
	}
	name := filepath.Join(top, filepath.FromSlash(path.Clean("/"+inside)))
	switch info, err := os.Stat(name); {
	case err != nil:
		return "", errors.New("no such file in the artifact")
	case !info.Mode().IsRegular():
		return "", errors.New("a directory: name a file in it, as in NAME/PATH")
	case info.Size() > spec.MaxFileSize:
		return "", fmt.Errorf("a file of more than %d MiB, which is too large to compare", spec.MaxFileSize>>20)
	}
	text, err := os.ReadFile(name)
	return string(text), err
}

// fetch returns where an artifact's content is on this machine.
func (s *artifactStore) fetch(ctx context.Context, artifact *landfallv1.Artifact) (string, error) {
	key := keyOf(locationOf(artifact))
	switch stored, rest := s.find(key); {
	case stored != nil && stored.content != nil:
		top, err := s.place(*stored.content)
		return filepath.Join(top, filepath.FromSlash(rest)), err
	case !s.has(key) || s.real.Pods == nil:
		return "", errors.New("an artifact that no step of this test has stored")
	}
	transfer, err := podmanager.Transfer(artifact)
	if err != nil {
		return "", err
	}
	dir, err := s.newDir()
	if err != nil {
		return "", err
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	stream, err := s.real.Artifacts.DownloadArtifact(ctx, &landfallv1.DownloadArtifactRequest{Namespace: s.real.workflow.Namespace, Key: key})
	if err != nil {
		return "", err
	}
	return executor.Unpack(transfer, filestream.From(stream), dir)
}
