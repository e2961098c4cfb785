package writeback

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
)

// mostNotes bounds what a step's log is told.
const mostNotes = 20

// Apply does to the real folders what was done to the private ones. It goes on after an error.
func Apply(folders []*Folder) (result Result) {
	for _, f := range folders {
		w := walk{Folder: f, result: &result, kept: map[string]bool{}, moved: map[string]string{}}
		if err := w.survey(); err != nil {
			// A placeholder that was not found must not pass for a deletion.
			result.Changed, result.Failure = true, cmp.Or(result.Failure, fmt.Sprintf("cannot keep its files in %s: %v", f.dir, err))
			continue
		}
		w.clear()
		w.place()
	}
	return result
}

// walk is one write-back of a Folder.
type walk struct {
	*Folder

	result *Result
	// kept are the shown names that are as they were.
	kept map[string]bool
	// moved holds, for each shown name whose placeholder is elsewhere, where its real entry waits meanwhile.
	moved map[string]string
	// changes are the private entries that are new or have moved, each folder before what it holds.
	changes []change
}

type change struct {
	path string // within the folder
	info fs.FileInfo
	// from is the shown name that it had, if it has moved.
	from string
}

func (w *walk) survey() error {
	return filepath.WalkDir(w.private, func(private string, entry fs.DirEntry, err error) error {
		if err != nil || private == w.private {
			return err
		}
		path := strings.TrimPrefix(private, w.private+"/")
		info, err := entry.Info()
		if err != nil {
			return err
		}
		switch from, isPlaceholder := w.standsFor(info); {
		case slices.Contains(w.own, filepath.Join(w.dir, path)):
		case isPlaceholder && from == path, w.isSameLink(path, info):
			w.kept[path] = true
		case isPlaceholder:
			w.moved[from], w.changes = sparePath(filepath.Join(w.dir, from)), append(w.changes, change{path, info, from})
		case info.IsDir():
			w.changes = append(w.changes, change{path: path, info: info})
			return os.Chmod(private, info.Mode()|0o700) // so that what it holds can be moved out
		default:
			w.changes = append(w.changes, change{path: path, info: info})
		}
		if info.IsDir() {
			return fs.SkipDir
		}
		return nil
	})
}

// isSameLink reports whether a private entry is a symbolic link that the step has left as it was shown.
func (w *walk) isSameLink(path string, info fs.FileInfo) bool {
	if w.shown[path] == nil || info.Mode().Type() != fs.ModeSymlink {
		return false
	}
	target, _ := os.Readlink(filepath.Join(w.private, path))
	return target == w.links[path]
}

// clear takes away the real entries that the step has deleted or moved. One that it has replaced
// stays until its successor can take its place in one step.
func (w *walk) clear() {
	replaced := map[string]bool{}
	for _, c := range w.changes {
		replaced[c.path] = !c.info.IsDir()
	}
	for name, shown := range w.shown {
		path := filepath.Join(w.dir, name)
		switch waitsAt, moved := w.moved[name]; {
		case w.kept[name]:
		case !isStill(path, shown), !moved && !w.isAsRemoved(name): // Somebody else has changed it too, and later.
			w.result.Changed = true
			delete(w.moved, name)
		case moved:
			if !w.did("move", path, os.Rename(path, waitsAt)) {
				delete(w.moved, name)
			}
		case !replaced[name] || shown.IsDir():
			// A recursive removal has emptied a folder through its mount. Nothing else may.
			w.did("delete", path, os.Remove(path))
		}
	}
}

func isStill(path string, was fs.FileInfo) bool {
	info, err := os.Lstat(path)
	return err == nil && os.SameFile(info, was)
}

// place puts the new and the moved entries in the real folder.
func (w *walk) place() {
	wanted := w.wanted()
	// places says where each folder's entries go. One that could not be made has none.
	places, made := map[string]string{".": w.dir}, []change(nil)
	for _, c := range w.changes {
		parent, placed := places[filepath.Dir(c.path)]
		target := filepath.Join(parent, filepath.Base(c.path))
		switch {
		case c.from != "":
			w.finishMove(c, target, placed)
		case !placed || !wanted[c.path]:
		case c.info.IsDir():
			if at, isNew, err := makeFolder(target); w.did("keep", target, err) {
				if places[c.path] = w.noteClash(target, at); isNew {
					made = append(made, c)
				}
			}
		default:
			spare := sparePath(target)
			if w.did("keep", target, moveFile(filepath.Join(w.private, c.path), spare, c.info)) {
				w.name(spare, target, c.path)
			}
		}
	}
	for _, c := range slices.Backward(made) {
		_ = copyAttributes(places[c.path], c.info) // Some file systems have none.
	}
}

// wanted leaves out the folders that were made only to hold declared paths.
func (w *walk) wanted() map[string]bool {
	wanted := map[string]bool{}
	for _, c := range slices.Backward(w.changes) {
		holdsOwn := func(own string) bool { return strings.HasPrefix(own, filepath.Join(w.dir, c.path)+"/") }
		if wanted[c.path] || !c.info.IsDir() || !slices.ContainsFunc(w.own, holdsOwn) {
			wanted[c.path], wanted[filepath.Dir(c.path)] = true, true
		}
	}
	return wanted
}

// finishMove gives an entry its old name back if its new folder could not be made.
func (w *walk) finishMove(c change, target string, placed bool) {
	if !placed {
		target = filepath.Join(w.dir, c.from)
	}
	if waitsAt, waits := w.moved[c.from]; waits {
		w.name(waitsAt, target, c.path)
	}
}

// name gives an entry that waits at a spare path its name. It replaces only what the step itself replaced.
func (w *walk) name(spare, target, path string) {
	if replaced := w.shown[path]; replaced != nil && !replaced.IsDir() && w.isAsRemoved(path) {
		if !w.did("replace", target, os.Rename(spare, target)) {
			w.noteClash(target, spare)
		}
	} else if clashed, err := takeName(spare, target); w.did("keep", target, err) && clashed {
		w.noteClash(target, spare)
	}
}

// noteClash tells the user if something is at another path than its own, and returns that path.
func (w *walk) noteClash(path, keptAt string) string {
	if keptAt != path {
		w.note(fmt.Sprintf("something else wrote %s while this step ran, and one of the two versions is kept as %s", path, keptAt))
	}
	return keptAt
}

// did reports whether there was no error. What the user may not do at all fails no step: in its
// view it was allowed, as it would be in a container.
func (w *walk) did(verb, path string, err error) bool {
	w.result.Changed = true
	if err == nil {
		return true
	}
	var errno syscall.Errno
	if errors.As(err, &errno) {
		err = errno // Its paths are not the user's.
	}
	message := fmt.Sprintf("cannot %s %s on this machine: %v", verb, path, err)
	if w.note(message); !errors.Is(err, fs.ErrPermission) && errno != syscall.EROFS && errno != syscall.ENOTEMPTY {
		w.result.Failure = cmp.Or(w.result.Failure, message)
	}
	return false
}

func (w *walk) note(text string) {
	if len(w.result.Notes) < mostNotes {
		w.result.Notes = append(w.result.Notes, text)
	}
}
