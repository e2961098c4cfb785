package mountns

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/landfall-workflows/landfall/executor/internal/files"
	"github.com/landfall-workflows/landfall/executor/internal/writeback"
	"github.com/landfall-workflows/landfall/executor/startup"
)

// hostRoot is where an isolated container finds the host's files as they are.
const hostRoot = "/.landfall/host"

// layout is how a container's file system differs from the host's.
type layout struct {
	// shadows are the directories to replace by private ones, each with the names to leave out.
	// Their other entries are the host's own, and new ones are written back.
	shadows map[string][]string
	// declared are the paths in those that stay private.
	declared []string
	// mounts have sources with no symbolic link in them.
	mounts []startup.Mount
	// covered are the host's directories that a mount hides.
	covered []string

	// Once it has been entered, dirs are the shadows, and removable are the entries in them that may be deleted.
	dirs      []*writeback.Dir
	removable []string
}

// newLayout shadows as little as it can: the root, and the nearest directory to each declared path.
func newLayout(c startup.Container) (*layout, error) {
	l := &layout{shadows: map[string][]string{"/": {".landfall"}}, declared: []string{"/.landfall"}}
	var targets []string
	for _, m := range c.Mounts {
		m.Source = files.Resolve(m.Source)
		source, err := os.Stat(m.Source)
		if err != nil {
			return nil, err
		}
		if source.IsDir() && files.IsDir(m.Target) {
			l.covered = append(l.covered, files.Resolve(m.Target))
		} else if !files.Within(m.Target, targets...) {
			l.hide(m.Target)
		}
		l.mounts, targets = append(l.mounts, m), append(targets, m.Target)
	}
	for _, path := range c.Outputs {
		l.hide(path)
	}
	if c.WorkingDir != "" && !files.Within(c.WorkingDir, targets...) && !files.IsDir(c.WorkingDir) {
		l.hide(c.WorkingDir)
	}
	// One declared path may lie in another, of which nothing is to be shown.
	maps.DeleteFunc(l.shadows, func(dir string, _ []string) bool { return files.Within(dir, l.declared...) })
	return l, nil
}

// hide makes path absent, and whatever is created there private.
func (l *layout) hide(path string) {
	top := path
	for !files.IsDir(filepath.Dir(top)) {
		top = filepath.Dir(top)
	}
	dir := files.Resolve(filepath.Dir(top))
	l.shadows[dir] = append(l.shadows[dir], filepath.Base(top))
	l.declared = append(l.declared, filepath.Join(dir, strings.TrimPrefix(path, filepath.Dir(top))))
}

// holdsDeclared reports whether one of the host's directories has a declared path in it, or is one.
func (l *layout) holdsDeclared(dir string) bool {
	return slices.ContainsFunc(slices.Concat(l.declared, l.covered), func(path string) bool { return files.Within(path, dir) })
}

// translate returns where the container finds one of the host's paths.
func (l *layout) translate(path string) string {
	if resolved := files.Resolve(path); files.Within(resolved, l.covered...) {
		return hostRoot + resolved
	}
	return path
}

// adapt keeps the executor, the user's directory and the user's programs usable under any mount.
func (l *layout) adapt(p *Process) error {
	p.Argv[0], p.Scratch = l.translate(p.Argv[0]), l.translate(p.Scratch)
	if p.Dir == "" {
		wd, err := os.Getwd()
		if err != nil {
			return err
		}
		p.Dir = l.translate(wd)
	}
	p.extendPath(l.translate)
	return nil
}
