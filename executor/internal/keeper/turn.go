package keeper

import (
	"context"
	"crypto/sha256"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/gofrs/flock"

	"github.com/landfall-workflows/landfall/executor/startup"
)

// turn is a pod's use of paths on the machine itself, for where there are no mount namespaces.
// Mounts become symbolic links. It only ever removes what did not exist when it began.
type turn struct {
	locks   map[string]*flock.Flock
	links   []startup.Mount
	outputs []string
	folders []string
}

// begin waits until no other pod of this user's has the paths, and then puts them in place.
func (t *turn) begin(ctx context.Context, containers []startup.Container, waiting func(path string)) error {
	t.locks = make(map[string]*flock.Flock)
	wanted := locksFor(containers)
	// Every pod locks in the same order, so none waits for another that waits for it.
	for _, path := range slices.Sorted(maps.Keys(wanted)) {
		if err := t.lock(ctx, path, wanted[path], waiting); err != nil {
			return fmt.Errorf("wait for a turn at %s: %w", path, err)
		}
	}
	for _, c := range containers {
		if err := t.stage(c); err != nil {
			return fmt.Errorf("container %q cannot be given private paths on this machine, and %w", c.Name, err)
		}
	}
	return nil
}

// locksFor says of each path whether the pod needs it to itself. The folders above it are shared.
func locksFor(containers []startup.Container) map[string]bool {
	exclusive := make(map[string]bool)
	add := func(path string, alone bool) {
		for ; path != filepath.Dir(path); path, alone = filepath.Dir(path), false {
			exclusive[path] = exclusive[path] || alone
		}
	}
	for _, c := range containers {
		for _, m := range c.Mounts {
			add(m.Target, m.Source != m.Target)
		}
		for _, path := range looseOutputs(c) {
			add(path, true)
		}
		if c.WorkingDir != "" {
			add(c.WorkingDir, false)
		}
	}
	return exclusive
}

func (t *turn) lock(ctx context.Context, path string, exclusive bool, waiting func(string)) error {
	dir := filepath.Join(os.TempDir(), fmt.Sprintf("landfall-turns-%d", os.Getuid()))
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	// Windows and macOS ignore case in paths.
	lock := flock.New(filepath.Join(dir, fmt.Sprintf("%x", sha256.Sum256([]byte(strings.ToLower(path))))))
	try, wait := lock.TryRLock, lock.RLock
	if exclusive {
		try, wait = lock.TryLock, lock.Lock
	}
	locked, err := try()
	if err == nil && !locked {
		waiting(path)
		got := make(chan error, 1)
		go func() { got <- wait() }()
		select {
		case err = <-got:
		case <-ctx.Done():
			err = ctx.Err()
		}
	}
	if err == nil {
		t.locks[path] = lock
	}
	return err
}

func (t *turn) stage(c startup.Container) error {
	for _, path := range looseOutputs(c) {
		if exists(path) {
			return fmt.Errorf("its output or input %s exists already: move that away, or declare another path", path)
		}
		t.outputs = append(t.outputs, path)
		t.noteMissing(filepath.Dir(path))
	}
	for _, m := range outermostFirst(c.Mounts) {
		if err := t.link(startup.Mount{Source: m.Source, Target: m.Target}); err != nil {
			return err
		}
	}
	if c.WorkingDir == "" {
		return nil
	}
	if err := t.makeFolder(c.WorkingDir); err != nil {
		return fmt.Errorf("its workingDir cannot be made: %w", err)
	}
	return nil
}

func (t *turn) link(m startup.Mount) error {
	switch {
	case m.Source == m.Target || slices.Contains(t.links, m):
		return nil
	case slices.ContainsFunc(t.links, func(other startup.Mount) bool { return other.Target == m.Target }):
		return fmt.Errorf("another container mounts something else at %s", m.Target)
	case exists(m.Target):
		return fmt.Errorf("its mount path %s exists already: move that away, or mount the volume elsewhere", m.Target)
	}
	err := t.makeFolder(filepath.Dir(m.Target))
	if err == nil {
		err = symlink(m.Source, m.Target)
	}
	if err != nil {
		return fmt.Errorf("its mount path %s cannot be made (%s): %w", m.Target, symlinkAdvice, err)
	}
	t.links = append(t.links, m)
	return nil
}

// symlink checks the result, since Wine reports success without making a link.
func symlink(source, target string) error {
	if err := os.Symlink(source, target); err != nil {
		return err
	}
	_, err := os.Readlink(target)
	return err
}

func (t *turn) makeFolder(path string) error {
	t.noteMissing(path)
	return os.MkdirAll(path, 0o755)
}

// noteMissing remembers the folders on the way to dir that will be the pod's own making.
func (t *turn) noteMissing(dir string) {
	for ; !exists(dir); dir = filepath.Dir(dir) {
		t.folders = append(t.folders, dir)
	}
}

// end clears the paths for the next pod. What cannot be removed gets that pod a clear refusal.
func (t *turn) end() {
	for _, path := range t.outputs {
		if !t.isBehindLink(path) {
			_ = os.RemoveAll(path)
		}
	}
	for _, m := range slices.Backward(t.links) {
		if source, _ := os.Readlink(m.Target); source == m.Source {
			_ = os.Remove(m.Target)
		}
	}
	slices.Sort(t.folders)
	for _, dir := range slices.Backward(t.folders) {
		// It goes only if it is empty and no other pod has a path in it.
		_ = t.locks[dir].Unlock() // Windows cannot turn a shared lock into an exclusive one.
		if alone, _ := t.locks[dir].TryLock(); alone && !t.isBehindLink(dir) {
			_ = os.Remove(dir)
		}
	}
	for _, lock := range t.locks {
		_ = lock.Close()
	}
}

// isBehindLink reports whether a folder above path, which was missing, has become a link: by another
// container's mount, or by the command. What is behind that may have been there all along.
func (t *turn) isBehindLink(path string) bool {
	return slices.ContainsFunc(t.folders, func(dir string) bool {
		_, err := os.Readlink(dir)
		return err == nil && within(filepath.Dir(path), dir)
	})
}
