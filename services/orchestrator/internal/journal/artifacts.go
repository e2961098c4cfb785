package journal

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"sync"

	"github.com/landfall-workflows/landfall/pkg/artifact/archive"
	"github.com/landfall-workflows/landfall/pkg/artifact/storekey"
	"github.com/landfall-workflows/landfall/pkg/spec"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/engine/fingerprint"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/engine/values"
)

// store reads and links the files of Landfall's own store, in the directories of this run and of earlier ones.
type store struct {
	dir string
	// digests has a function for each storedFile, so that none is read twice.
	digests *sync.Map
	// borrowed is for a rehearsal, which links nothing. It has the directory of each key that would have been linked.
	borrowed *sync.Map
}

// storedFile is the same for a file and its links.
type storedFile struct {
	key            string
	size, modified int64
	format         archive.Format
}

func newStore(dir string) *store { return &store{dir: dir, digests: &sync.Map{}} }

func (s *store) borrower() *store { return &store{s.dir, s.digests, &sync.Map{}} }

func pathOf(dir, namespace, key string) string {
	return filepath.Join(dir, storekey.Root, namespace, filepath.FromSlash(key))
}

// commitID matches a revision that can only ever mean one tree.
var commitID = regexp.MustCompile(`^([0-9a-f]{40}|[0-9a-f]{64})$`)

// addInputs adds a step's input artifacts to its fingerprint. One in Landfall's own store counts by its content,
// and not by its key.
func (s *store) addInputs(namespace string, inputs []*landfallv1.Artifact, f fingerprint.Fingerprint) error {
	for _, value := range inputs {
		input, err := values.ParseArtifact(value.Definition)
		content := ""
		switch {
		case err != nil:
			return err
		case input.Stored != nil:
			// Nor is an optional one known to be absent, since the store may be a configured one.
			if content, err = s.digest(s.holder(input.Stored.Key), namespace, input); err != nil {
				return fmt.Errorf("its input artifact %s is not in the kept run", input.Name)
			}
			input.Stored, input.Archive = nil, nil
		case input.Raw == nil && (input.Git == nil || !commitID.MatchString(input.Git.Revision)):
			return fmt.Errorf("its input artifact %s comes from outside, and may have changed", input.Name)
		}
		f.Set("the input artifact "+input.Name, content+values.JSON(input))
	}
	return nil
}

// holder gives the directory that has a key for this run.
func (s *store) holder(key string) string {
	if clean, _ := storekey.Clean(key); s.borrowed != nil {
		for _, outer := range storekey.Lineage(clean) {
			if dir, found := s.borrowed.Load(outer); found {
				return dir.(string) //nolint:forcetypeassert // takeOver has stored it.
			}
		}
	}
	return s.dir
}

// contents gives a digest of each output artifact, as a run's directory has it now.
func (s *store) contents(dir, namespace string, outputs *landfallv1.Values) (map[string]string, error) {
	contents := map[string]string{}
	for _, value := range outputs.GetArtifacts() {
		output, err := values.ParseArtifact(value.Definition)
		switch {
		case err != nil || output.Raw != nil:
		case output.Stored == nil:
			return nil, fmt.Errorf("its output artifact %s is stored outside, and may have changed", value.Name)
		default:
			if contents[value.Name], err = s.digest(dir, namespace, output); err != nil {
				return nil, fmt.Errorf("its output artifact %s is not kept", value.Name)
			}
		}
	}
	return contents, nil
}

// takeOver links an earlier step's artifacts into this run's store, under the same keys, if they are as they were.
func (s *store) takeOver(from, namespace string, outputs *landfallv1.Values, were map[string]string) error {
	are, err := s.contents(from, namespace, outputs)
	if err != nil {
		return err
	}
	if changed := fingerprint.Differences(are, were); len(changed) > 0 {
		return fmt.Errorf("its output artifact %s has changed in the store", changed[0])
	}
	for _, value := range outputs.GetArtifacts() {
		output, _ := values.ParseArtifact(value.Definition)
		if output.Stored == nil {
			continue
		}
		if key, _ := storekey.Clean(output.Stored.Key); s.borrowed != nil {
			s.borrowed.Store(key, from)
		} else if err := linkAll(pathOf(from, namespace, key), pathOf(s.dir, namespace, key)); err != nil {
			return fmt.Errorf("its output artifact %s could not be linked: %w", value.Name, err)
		}
	}
	return nil
}

// linkAll is safe because the store replaces a file, and never writes into one.
func linkAll(from, to string) error {
	return filepath.WalkDir(from, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		target := to + path[len(from):]
		if err := errors.Join(os.MkdirAll(filepath.Dir(target), 0o700), os.RemoveAll(target)); err != nil {
			return err
		}
		return os.Link(path, target)
	})
}

// digest is of what a step would get of an artifact: a file, unpacked as its `archive` says, or the files below a key.
func (s *store) digest(dir, namespace string, artifact spec.Artifact) (string, error) {
	key, ok := storekey.Clean(artifact.Stored.Key)
	if !ok {
		return "", fs.ErrInvalid
	}
	top, whole := pathOf(dir, namespace, key), sha256.New()
	err := filepath.WalkDir(top, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		info, err := entry.Info()
		if err != nil {
			return err
		}
		below := filepath.ToSlash(path[len(top):])
		file := storedFile{key + below, info.Size(), info.ModTime().UnixNano(), archive.Plain}
		if below == "" {
			file.format = formatOf(artifact)
		}
		read, _ := s.digests.LoadOrStore(file, sync.OnceValues(func() ([]byte, error) { return archive.Digest(path, file.format) }))
		sum, err := read.(func() ([]byte, error))() //nolint:forcetypeassert // It is stored just above.
		fmt.Fprintf(whole, "%q %x\n", below, sum)
		return err
	})
	if err != nil {
		return "", err
	}
	return fmt.Sprintf("%x", whole.Sum(nil)[:16]), nil
}

func formatOf(artifact spec.Artifact) archive.Format {
	switch packing := cmp.Or(artifact.Archive, &spec.Archive{}); {
	case packing.None != nil:
		return archive.Plain
	case packing.Zip != nil:
		return archive.Zipped
	}
	return archive.MaybeTar
}
