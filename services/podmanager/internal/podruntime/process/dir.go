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
	"runtime"
	"strings"

	"github.com/gofrs/flock"
	"github.com/rogpeppe/go-internal/robustio"

	"github.com/landfall-workflows/landfall/services/podmanager/internal/podruntime"
)

// The files in a pod's directory, beside those that package startup names.
const (
	lockFile = "lock"
	// refFile is written once the rest is in place: a directory without it is no pod.
	refFile = "pod.json"
	// confinedFile marks a pod whose failure may be due to that.
	confinedFile = "confined"
	keptFile     = "kept"
	labelsFile   = "labels.json"
	// stderrFile has what the supervisor, the executors and the commands wrote to standard error.
	stderrFile = "stderr.log"
)

// podsDir is the directory, in the data directory, that holds those of the pods.
const podsDir = "pods"

// The prefixes of the directories' names.
const (
	podPrefix   = "attempt-"
	trashPrefix = "scrap-"
)

// directory is the path of a pod's directory.
type directory string

func (r *Runtime) podDir(attemptID string) directory {
	return directory(filepath.Join(r.root, podPrefix+url.QueryEscape(attemptID)))
}

func (r *Runtime) find(ref podruntime.Ref) (directory, error) {
	d := r.podDir(ref.AttemptID)
	found, err := d.ref()
	if err == nil && found.UID != ref.UID {
		err = podruntime.ErrGone
	}
	return d, err
}

func (r *Runtime) dirsNamed(prefix string) ([]directory, error) {
	entries, err := os.ReadDir(r.root)
	var dirs []directory
	for _, entry := range entries {
		if strings.HasPrefix(entry.Name(), prefix) {
			dirs = append(dirs, directory(filepath.Join(r.root, entry.Name())))
		}
	}
	return dirs, err
}

// lockRoot serializes the creation of pods and claims, also among replicas that share the directory.
func (r *Runtime) lockRoot() (unlock func(), err error) {
	r.creating.Lock() // Otherwise each waiter would take up a thread.
	lock := flock.New(r.root, flock.SetFlag(os.O_RDONLY))
	if runtime.GOOS == "windows" { // It cannot lock a directory.
		lock = flock.New(filepath.Join(r.root, lockFile))
	}
	unlock = func() {
		_ = lock.Close()
		r.creating.Unlock()
	}
	if err := lock.Lock(); err != nil {
		unlock()
		return nil, &os.PathError{Op: "lock", Path: r.root, Err: err}
	}
	return unlock, nil
}

// removeUnfinished removes what is left of the creations and removals that a crash cut short.
func (r *Runtime) removeUnfinished() error {
	unlock, err := r.lockRoot()
	if err != nil {
		return err
	}
	defer unlock()
	trash, err := r.dirsNamed(trashPrefix)
	if err != nil {
		return err
	}
	for _, d := range trash {
		discard(string(d))
	}
	dirs, err := r.dirsNamed(podPrefix)
	for _, d := range dirs {
		if _, err := d.ref(); errors.Is(err, podruntime.ErrGone) {
			discard(string(d))
		}
	}
	return err
}

func (d directory) path(names ...string) string {
	return filepath.Join(string(d), filepath.Join(names...))
}

// create makes the directory afresh, and returns its locked lock file.
func (d directory) create() (*os.File, error) {
	if err := d.remove(); err != nil {
		return nil, err
	}
	if err := os.Mkdir(string(d), 0o700); err != nil {
		return nil, err
	}
	return holdLock(d.path(lockFile))
}

// remove makes the pod vanish in one step, and then frees its space.
func (d directory) remove() error {
	if !d.has(".") {
		return nil
	}
	trash := filepath.Join(filepath.Dir(string(d)), trashPrefix+rand.Text())
	// Windows refuses while anybody reads a file in it.
	if err := robustio.Rename(string(d), trash); err != nil {
		return unlessGone(goneIfMissing(err))
	}
	discard(trash)
	return nil
}

// record is the content of refFile.
type record struct {
	podruntime.Ref
	// Dir is where the pod was started.
	Dir string `json:"Folder"`
}

func (d directory) ref() (podruntime.Ref, error) {
	stored, err := d.record()
	return stored.Ref, err
}

// isCopy reports whether the pod was started in another directory that still exists. Its processes are that one's.
func (d directory) isCopy() bool {
	stored, _ := d.record() // Without one, nothing is found below.
	original, originalErr := os.Stat(stored.Dir)
	own, ownErr := os.Stat(string(d))
	return originalErr == nil && ownErr == nil && !os.SameFile(original, own)
}

func (d directory) record() (stored record, _ error) {
	data, err := os.ReadFile(d.path(refFile))
	if err != nil {
		return stored, goneIfMissing(err)
	}
	if err := json.Unmarshal(data, &stored); err != nil {
		// It is still being written, or a crash cut that short: either way no supervisor runs.
		return stored, fmt.Errorf("%w: %s is damaged", podruntime.ErrGone, d.path(refFile))
	}
	return stored, nil
}

func (d directory) writeJSON(name string, value any) error {
	data, err := json.Marshal(value)
	if err != nil {
		return err
	}
	return os.WriteFile(d.path(name), data, 0o600)
}

// labels are none if they cannot be read, and then no selector that asks for one removes the pod.
func (d directory) labels() (labels map[string]string) {
	if data, err := os.ReadFile(d.path(labelsFile)); err == nil {
		_ = json.Unmarshal(data, &labels)
	}
	return labels
}

func (d directory) mark(name string) error {
	return goneIfMissing(os.WriteFile(d.path(name), nil, 0o600))
}

func (d directory) has(name string) bool {
	_, err := os.Lstat(d.path(name))
	return err == nil
}

func goneIfMissing(err error) error {
	if errors.Is(err, fs.ErrNotExist) {
		return podruntime.ErrGone
	}
	return err
}

// discard removes as much of a tree as it can, even if a step made directories in it read-only.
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
