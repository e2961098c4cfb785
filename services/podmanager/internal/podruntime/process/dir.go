package process

import (
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"strings"

	"github.com/rogpeppe/go-internal/robustio"

	"github.com/landfall-workflows/landfall/services/podmanager/internal/podruntime"
)

// The files in a pod's folder, beside those that package startup names.
const (
	lockFile = "lock"
	// refFile is written once the rest is in place: a folder without it is no pod.
	refFile    = "pod.json"
	keptFile   = "kept"
	labelsFile = "labels.json"
	// stderrFile has what the supervisor, the executors and the commands wrote to standard error.
	stderrFile = "stderr.log"
)

// The prefixes of the folders' names.
const (
	podPrefix   = "attempt-"
	scrapPrefix = "scrap-"
)

// folder is the path of a pod's folder.
type folder string

func (r *Runtime) folder(attemptID string) folder {
	return folder(filepath.Join(r.root, podPrefix+url.QueryEscape(attemptID)))
}

func (r *Runtime) find(ref podruntime.Ref) (folder, error) {
	f := r.folder(ref.AttemptID)
	found, err := f.ref()
	if err == nil && found.UID != ref.UID {
		err = podruntime.ErrGone
	}
	return f, err
}

func (r *Runtime) folders() ([]folder, error) {
	return r.foldersNamed(podPrefix)
}

func (r *Runtime) foldersNamed(prefix string) ([]folder, error) {
	entries, err := os.ReadDir(r.root)
	var folders []folder
	for _, entry := range entries {
		if strings.HasPrefix(entry.Name(), prefix) {
			folders = append(folders, folder(filepath.Join(r.root, entry.Name())))
		}
	}
	return folders, err
}

// removeDebris clears away the creations and removals that a crash cut short.
func (r *Runtime) removeDebris() error {
	unlock, err := r.lockRoot()
	if err != nil {
		return err
	}
	defer unlock()
	scraps, err := r.foldersNamed(scrapPrefix)
	if err != nil {
		return err
	}
	for _, f := range scraps {
		discard(string(f))
	}
	folders, err := r.folders()
	for _, f := range folders {
		if _, err := f.ref(); errors.Is(err, podruntime.ErrGone) {
			discard(string(f))
		}
	}
	return err
}

func (f folder) path(names ...string) string {
	return filepath.Join(string(f), filepath.Join(names...))
}

// create makes the folder afresh, and returns its locked lock file.
func (f folder) create() (*os.File, error) {
	if err := f.remove(); err != nil {
		return nil, err
	}
	if err := os.Mkdir(string(f), 0o700); err != nil {
		return nil, err
	}
	return holdLock(f.path(lockFile))
}

// remove makes the pod vanish in one step, and then frees its space.
func (f folder) remove() error {
	if !f.has(".") {
		return nil
	}
	scrap := filepath.Join(filepath.Dir(string(f)), scrapPrefix+rand.Text())
	// Windows refuses while anybody reads a file in it.
	if err := robustio.Rename(string(f), scrap); err != nil {
		return unlessGone(goneIfMissing(err))
	}
	discard(scrap)
	return nil
}

// record is the content of refFile.
type record struct {
	podruntime.Ref
	// Folder is where the pod was started.
	Folder string
}

func (f folder) ref() (podruntime.Ref, error) {
	stored, err := f.record()
	return stored.Ref, err
}

// isCopy reports whether the pod was started in another folder that still exists. Its processes are that one's.
func (f folder) isCopy() bool {
	stored, _ := f.record() // Without one, nothing is found below.
	original, originalErr := os.Stat(stored.Folder)
	own, ownErr := os.Stat(string(f))
	return originalErr == nil && ownErr == nil && !os.SameFile(original, own)
}

func (f folder) record() (stored record, _ error) {
	data, err := os.ReadFile(f.path(refFile))
	if err != nil {
		return stored, goneIfMissing(err)
	}
	if err := json.Unmarshal(data, &stored); err != nil {
		// It is still being written, or a crash cut that short: either way no supervisor runs.
		return stored, fmt.Errorf("%w: %s is damaged", podruntime.ErrGone, f.path(refFile))
	}
	return stored, nil
}

func (f folder) setRef(ref podruntime.Ref) error {
	data, err := json.Marshal(record{ref, string(f)})
	if err != nil {
		return err
	}
	return os.WriteFile(f.path(refFile), data, 0o600)
}

func (f folder) setLabels(labels map[string]string) error {
	data, err := json.Marshal(labels)
	if err != nil {
		return err
	}
	return os.WriteFile(f.path(labelsFile), data, 0o600)
}

// labels are none if they cannot be read, and then no selector that asks for one removes the pod.
func (f folder) labels() (labels map[string]string) {
	if data, err := os.ReadFile(f.path(labelsFile)); err == nil {
		_ = json.Unmarshal(data, &labels)
	}
	return labels
}

func (f folder) mark(name string) error {
	return goneIfMissing(os.WriteFile(f.path(name), nil, 0o600))
}

func (f folder) has(name string) bool {
	_, err := os.Lstat(f.path(name))
	return err == nil
}

func goneIfMissing(err error) error {
	if errors.Is(err, fs.ErrNotExist) {
		return podruntime.ErrGone
	}
	return err
}

// discard removes as much of a tree as it can, even if a step made folders in it read-only.
// Mounts exist only in the pods' own namespaces, so it never reaches a file of the user's.
func discard(root string) {
	if os.RemoveAll(root) == nil {
		return
	}
	_ = filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() {
			_ = os.Chmod(path, 0o700)
		}
		return nil
	})
	_ = os.RemoveAll(root)
}
