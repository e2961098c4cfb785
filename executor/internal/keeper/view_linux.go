package keeper

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/landfall-workflows/landfall/executor/internal/writeback"
	"github.com/landfall-workflows/landfall/executor/startup"
)

// hostRoot is where an isolated container finds the machine's files as they are.
const hostRoot = "/.landfall/host"

// view is how a container's file system differs from the machine's.
type view struct {
	// shadows are the folders to replace by private ones, each with the names to leave out.
	// Their other entries are the machine's own, and new ones are written back.
	shadows map[string][]string
	// own are the paths in those that stay private.
	own []string
	// mounts have sources with no symbolic link in them.
	mounts []startup.Mount
	// covered are the machine's folders that a mount hides.
	covered []string

	// Once it has been entered, folders are the shadows, and loose the entries in them that may be deleted.
	folders []*writeback.Folder
	loose   []string
}

// planView shadows as little as it can: the root, and the nearest folder to each declared path.
func planView(c startup.Container) (*view, error) {
	v := &view{shadows: map[string][]string{"/": {".landfall"}}, own: []string{"/.landfall"}}
	for _, m := range outermostFirst(c.Mounts) {
		m.Source = resolve(m.Source)
		source, err := os.Stat(m.Source)
		if err != nil {
			return nil, err
		}
		if target, err := os.Stat(m.Target); err == nil && target.IsDir() && source.IsDir() {
			v.covered = append(v.covered, resolve(m.Target))
		} else if !mounted(m.Target, v.mounts) {
			v.hide(m.Target)
		}
		v.mounts = append(v.mounts, m)
	}
	for _, path := range looseOutputs(c) {
		v.hide(path)
	}
	if c.WorkingDir != "" && !mounted(c.WorkingDir, v.mounts) && !isDir(c.WorkingDir) {
		v.hide(c.WorkingDir)
	}
	// One declared path may lie in another, of which nothing is to be shown.
	maps.DeleteFunc(v.shadows, func(dir string, _ []string) bool {
		return slices.ContainsFunc(v.own, func(own string) bool { return within(dir, own) })
	})
	return v, nil
}

// hide makes path absent, and whatever is created there private.
func (v *view) hide(path string) {
	top := path
	for !isDir(filepath.Dir(top)) {
		top = filepath.Dir(top)
	}
	dir := resolve(filepath.Dir(top))
	v.shadows[dir] = append(v.shadows[dir], filepath.Base(top))
	v.own = append(v.own, filepath.Join(dir, strings.TrimPrefix(path, filepath.Dir(top))))
}

// holdsDeclared reports whether one of the machine's folders has a declared path in it, or is one.
func (v *view) holdsDeclared(dir string) bool {
	return slices.ContainsFunc(slices.Concat(v.own, v.covered), func(path string) bool { return within(path, dir) })
}

// reach returns where the container finds a path of the machine's.
func (v *view) reach(path string) string {
	resolved := resolve(path)
	if slices.ContainsFunc(v.covered, func(dir string) bool { return within(resolved, dir) }) {
		return hostRoot + resolved
	}
	return path
}

// adapt keeps the executor, the user's folder and the user's programs usable under any mount.
func (v *view) adapt(l *launch) error {
	l.argv[0], l.scratch = v.reach(l.argv[0]), v.reach(l.scratch)
	if l.dir == "" {
		here, err := os.Getwd()
		if err != nil {
			return err
		}
		l.dir = v.reach(here)
	}
	for i, variable := range l.env {
		if folders, ok := strings.CutPrefix(variable, "PATH="); ok {
			l.env[i] = "PATH=" + v.searchPath(folders)
		}
	}
	return nil
}

func (v *view) searchPath(list string) string {
	var folders []string
	for _, folder := range filepath.SplitList(list) {
		folders = append(folders, folder, v.reach(folder))
	}
	return strings.Join(slices.Compact(folders), ":")
}

// resolve follows the symbolic links in a path, if it exists.
func resolve(path string) string {
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		return resolved
	}
	return path
}

func isDir(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}
