package workspace

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/landfall-workflows/landfall/executor/internal/files"
	"github.com/landfall-workflows/landfall/executor/startup"
)

// pathState is what is at a path.
type pathState int

const (
	absent pathState = iota
	emptyDir
	occupied
)

// declaredPath is an input's or output's path, as it was before its task.
type declaredPath struct {
	path  string
	state pathState
	// missing are the directories above it that did not exist, from the innermost outwards.
	missing []string
}

// inspect first removes what earlier tasks have left at the path without declaring it.
func (w *Workspace) inspect(path string, firstUsed time.Time) declaredPath {
	if !firstUsed.IsZero() {
		w.removeFilesSince(path, firstUsed)
	}
	p := declaredPath{path: path, state: occupied}
	switch info, err := os.Lstat(path); {
	case errors.Is(err, fs.ErrNotExist):
		p.state = absent
	case err == nil && info.IsDir():
		if entries, err := os.ReadDir(path); err == nil && len(entries) == 0 {
			p.state = emptyDir
		}
	}
	for dir := filepath.Dir(path); !files.Exists(dir) && dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		p.missing = append(p.missing, dir)
	}
	return p
}

// removeFilesSince keeps the image's files, which are older. What it cannot remove counts as one of them.
func (w *Workspace) removeFilesSince(root string, since time.Time) {
	_ = filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
		case within(path, w.kept) && entry.IsDir():
			return fs.SkipDir
		case !within(path, w.kept) && entry.Type().IsRegular():
			if info, err := entry.Info(); err == nil && !info.ModTime().Before(since) {
				_ = os.Remove(path)
			}
		}
		return nil
	})
}

// restore empties a path that was not occupied.
func (p declaredPath) restore() error {
	if resolveParent(p.path) != p.path {
		return errors.New("the step has put a link on the way to " + p.path) // What is behind it may not be the step's.
	}
	if p.state == absent {
		err := os.RemoveAll(p.path)
		for _, dir := range p.missing {
			_ = os.Remove(dir) // It stays if the step has put more in it.
		}
		return err
	}
	if info, err := os.Lstat(p.path); err != nil || !info.IsDir() {
		return errors.New("the step has removed the directory " + p.path)
	}
	entries, err := os.ReadDir(p.path)
	for _, entry := range entries {
		err = errors.Join(err, os.RemoveAll(filepath.Join(p.path, entry.Name())))
	}
	return err
}

// within differs from files.Within in that a directory may be the root, and Windows ignores case.
func within(path string, dirs []string) bool {
	return slices.ContainsFunc(dirs, func(dir string) bool {
		below, err := filepath.Rel(dir, path)
		return err == nil && filepath.IsLocal(below)
	})
}

// resolveParent makes a path absolute, and follows the links on the way to it.
func resolveParent(path string) string {
	if absolute, err := filepath.Abs(path); err == nil {
		path = absolute
	}
	if dir := filepath.Dir(path); dir != path {
		return filepath.Join(resolve(dir), filepath.Base(path))
	}
	return path
}

// resolve also follows a link at the path itself.
func resolve(path string) string {
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		return resolved
	}
	return resolveParent(path)
}

func mountPoints(paths []string) (points []string) {
	for _, path := range paths {
		if !filepath.IsAbs(startup.LocalPath(path)) {
			path = "/" + path // The kubelet does the same.
		}
		points = append(points, resolve(startup.LocalPath(path)))
	}
	return points
}

// unescapeMount undoes the kernel's spelling of a path in mountinfo.
var unescapeMount = strings.NewReplacer(`\040`, " ", `\011`, "\t", `\012`, "\n", `\134`, `\`)

// unknownMounts lists the mount points that are not among the known ones. A webhook may have put a volume
// there that outlives the pod. On systems other than Linux it finds none.
func unknownMounts(known []string) (unknown []string) {
	if len(known) == 0 {
		return nil
	}
	table, _ := os.ReadFile("/proc/self/mountinfo")
	for line := range strings.Lines(string(table)) {
		mount, source, _ := strings.Cut(line, " - ")
		fields := strings.Fields(mount)
		if len(fields) < 5 || strings.HasPrefix(source, "tmpfs ") { // Some runtimes give /tmp one of those.
			continue
		}
		if point := unescapeMount.Replace(fields[4]); !slices.Contains(known, point) {
			unknown = append(unknown, point)
		}
	}
	return unknown
}
