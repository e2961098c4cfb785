// Package pathlock gives a pod of the process runtime its paths on the host itself, where there are no
// mount namespaces. Pods that declare the same path run one at a time, and mounts become symbolic links.
package pathlock

import (
	"context"
	"crypto/sha256"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/gofrs/flock"

	"github.com/landfall-workflows/landfall/executor/internal/files"
	"github.com/landfall-workflows/landfall/executor/startup"
)

// Set is one pod's paths. Its zero value holds none.
type Set struct {
	locks map[string]*flock.Flock
	// These did not exist before Acquire. Nothing else is ever removed.
	links   []startup.Mount
	outputs []string
	dirs    []string
}

// Acquire waits until no other pod of this user's has the paths, and then puts them in place.
// Each mount must come before those inside it, and no output may be in a mount.
func (s *Set) Acquire(ctx context.Context, containers []startup.Container, waiting func(path string)) error {
	s.locks = make(map[string]*flock.Flock)
	wanted := locksFor(containers)
	// Every pod locks in the same order, so none waits for another that waits for it.
	for _, path := range slices.Sorted(maps.Keys(wanted)) {
		if err := s.lock(ctx, path, wanted[path], waiting); err != nil {
			return fmt.Errorf("lock %s: %w", path, err)
		}
	}
	for _, c := range containers {
		if err := s.prepare(c); err != nil {
			return fmt.Errorf("container %q cannot be given private paths on this machine, and %w", c.Name, err)
		}
	}
	return nil
}

// locksFor says of each path whether the pod needs it to itself. The directories above it are shared.
func locksFor(containers []startup.Container) map[string]bool {
	exclusive := make(map[string]bool)
	add := func(path string, only bool) {
		for ; path != filepath.Dir(path); path, only = filepath.Dir(path), false {
			exclusive[path] = exclusive[path] || only
		}
	}
	for _, c := range containers {
		for _, m := range c.Mounts {
			add(m.Target, m.Source != m.Target)
		}
		for _, path := range c.Outputs {
			add(path, true)
		}
		if c.WorkingDir != "" {
			add(c.WorkingDir, false)
		}
	}
	return exclusive
}

func (s *Set) lock(ctx context.Context, path string, exclusive bool, waiting func(string)) error {
	// Supervisors of other releases look for the locks under this name.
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
		s.locks[path] = lock
	}
	return err
}

func (s *Set) prepare(c startup.Container) error {
	for _, path := range c.Outputs {
		if files.Exists(path) {
			return fmt.Errorf("its output or input %s exists already: move that away, or declare another path", path)
		}
		s.outputs = append(s.outputs, path)
		s.noteMissing(filepath.Dir(path))
	}
	for _, m := range c.Mounts {
		if err := s.link(startup.Mount{Source: m.Source, Target: m.Target}); err != nil { // A link cannot be read-only.
			return err
		}
	}
	if c.WorkingDir == "" {
		return nil
	}
	if err := s.makeDir(c.WorkingDir); err != nil {
		return fmt.Errorf("its workingDir cannot be made: %w", err)
	}
	return nil
}

func (s *Set) link(m startup.Mount) error {
	switch {
	case m.Source == m.Target || slices.Contains(s.links, m):
		return nil
	case slices.ContainsFunc(s.links, func(other startup.Mount) bool { return other.Target == m.Target }):
		return fmt.Errorf("another container mounts something else at %s", m.Target)
	case files.Exists(m.Target):
		return fmt.Errorf("its path %s exists already: move that away, or declare another path", m.Target)
	}
	err := s.makeDir(filepath.Dir(m.Target))
	if err == nil {
		err = symlink(m.Source, m.Target)
	}
	if err != nil {
		return fmt.Errorf("its path %s cannot be made (%s): %w", m.Target, symlinkAdvice(), err)
	}
	s.links = append(s.links, m)
	return nil
}

func symlinkAdvice() string {
	if runtime.GOOS == "windows" {
		return "it is a symbolic link, for which Windows wants Developer Mode or an administrator"
	}
	return "declare one where you may write, such as under /tmp"
}

// symlink checks the result, since Wine reports success without making a link.
func symlink(source, target string) error {
	if err := os.Symlink(source, target); err != nil {
		return err
	}
	_, err := os.Readlink(target)
	return err
}

func (s *Set) makeDir(path string) error {
	s.noteMissing(path)
	return os.MkdirAll(path, 0o755)
}

// noteMissing remembers the directories on the way to dir that do not exist yet.
func (s *Set) noteMissing(dir string) {
	for ; !files.Exists(dir); dir = filepath.Dir(dir) {
		s.dirs = append(s.dirs, dir)
	}
}

// Release clears the paths for the next pod, which fails with a clear message if something cannot be removed.
func (s *Set) Release() {
	for _, path := range s.outputs {
		if !s.isBehindLink(path) {
			_ = os.RemoveAll(path)
		}
	}
	for _, m := range slices.Backward(s.links) {
		if source, _ := os.Readlink(m.Target); source == m.Source {
			_ = os.Remove(m.Target)
		}
	}
	slices.Sort(s.dirs)
	for _, dir := range slices.Backward(s.dirs) {
		// It goes only if it is empty and no other pod has a path in it.
		_ = s.locks[dir].Unlock() // Windows cannot turn a shared lock into an exclusive one.
		if alone, _ := s.locks[dir].TryLock(); alone && !s.isBehindLink(dir) {
			_ = os.Remove(dir)
		}
	}
	for _, lock := range s.locks {
		_ = lock.Close()
	}
}

// isBehindLink reports whether a directory above path, which was missing, has become a link: by another
// container's mount, or by the command. What is behind that may have been there all along.
func (s *Set) isBehindLink(path string) bool {
	return slices.ContainsFunc(s.dirs, func(dir string) bool {
		_, err := os.Readlink(dir)
		return err == nil && files.Within(filepath.Dir(path), dir)
	})
}
