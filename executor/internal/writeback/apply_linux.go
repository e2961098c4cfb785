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

// maxNotes bounds what a step's log is told.
const maxNotes = 20

// NewServer returns the server for a container's directories.
func NewServer(dirs []*Dir) *Server {
	return &Server{apply: func() Result { return apply(dirs) }}
}

// apply does to the real directories what was done to the private ones. It goes on after an error.
func apply(dirs []*Dir) (result Result) {
	for _, d := range dirs {
		m := merge{Dir: d, result: &result, kept: map[string]bool{}, moved: map[string]string{}}
		if err := m.scan(); err != nil {
			// A placeholder that was not found must not be taken for a deletion.
			result.Changed, result.Failure = true, cmp.Or(result.Failure, fmt.Sprintf("cannot keep its files in %s: %v", d.dir, err))
			continue
		}
		m.removeDeleted()
		m.addChanges()
	}
	return result
}

// merge is one write-back of a Dir.
type merge struct {
	*Dir

	result *Result
	// kept are the shown names that are as they were.
	kept map[string]bool
	// moved holds, for each shown name whose placeholder is elsewhere, the temporary path of its real entry.
	moved map[string]string
	// changes are the private entries that are new or have moved, each directory before what it holds.
	changes []change
}

type change struct {
	path string // within the directory
	info fs.FileInfo
	// from is the shown name that it had, if it has moved.
	from string
}

func (m *merge) scan() error {
	return filepath.WalkDir(m.private, func(private string, entry fs.DirEntry, err error) error {
		if err != nil || private == m.private {
			return err
		}
		path := strings.TrimPrefix(private, m.private+"/")
		info, err := entry.Info()
		if err != nil {
			return err
		}
		switch from, isPlaceholder := m.placeholderOf(info); {
		case slices.Contains(m.declared, filepath.Join(m.dir, path)):
		case isPlaceholder && from == path, m.isSameLink(path, info):
			m.kept[path] = true
		case isPlaceholder:
			m.moved[from], m.changes = tempPath(filepath.Join(m.dir, from)), append(m.changes, change{path, info, from})
		case info.IsDir():
			m.changes = append(m.changes, change{path: path, info: info})
			return os.Chmod(private, info.Mode()|0o700) // so that what it holds can be moved out
		default:
			m.changes = append(m.changes, change{path: path, info: info})
		}
		if info.IsDir() {
			return fs.SkipDir
		}
		return nil
	})
}

// isSameLink reports whether a private entry is a symbolic link that the step has left as it was shown.
func (m *merge) isSameLink(path string, info fs.FileInfo) bool {
	if m.shown[path] == nil || info.Mode().Type() != fs.ModeSymlink {
		return false
	}
	target, _ := os.Readlink(filepath.Join(m.private, path))
	return target == m.links[path]
}

// removeDeleted removes the real entries that the step has deleted or moved. One that it has replaced
// stays until the new entry replaces it atomically.
func (m *merge) removeDeleted() {
	replaced := map[string]bool{}
	for _, c := range m.changes {
		replaced[c.path] = !c.info.IsDir()
	}
	for name, shown := range m.shown {
		path := filepath.Join(m.dir, name)
		switch temp, moved := m.moved[name]; {
		case m.kept[name]:
		case !isSameFile(path, shown), !moved && !m.unchangedSinceRemoval(name): // Somebody else has changed it too, and later.
			m.result.Changed = true
			delete(m.moved, name)
		case moved:
			if !m.check("move", path, os.Rename(path, temp)) {
				delete(m.moved, name)
			}
		case !replaced[name] || shown.IsDir():
			// A recursive removal has emptied a directory through its mount. Nothing else may.
			m.check("delete", path, os.Remove(path))
		}
	}
}

func isSameFile(path string, was fs.FileInfo) bool {
	info, err := os.Lstat(path)
	return err == nil && os.SameFile(info, was)
}

// addChanges puts the new and the moved entries in the real directory.
func (m *merge) addChanges() {
	wanted := m.wanted()
	// targets says where each directory's entries go. One that could not be made has none.
	targets, made := map[string]string{".": m.dir}, []change(nil)
	for _, c := range m.changes {
		parent, placed := targets[filepath.Dir(c.path)]
		target := filepath.Join(parent, filepath.Base(c.path))
		switch {
		case c.from != "":
			m.finishMove(c, target, placed)
		case !placed || !wanted[c.path]:
		case c.info.IsDir():
			if at, isNew, err := makeDir(target); m.check("keep", target, err) {
				if targets[c.path] = m.noteConflict(target, at); isNew {
					made = append(made, c)
				}
			}
		default:
			temp := tempPath(target)
			if m.check("keep", target, moveFile(filepath.Join(m.private, c.path), temp, c.info)) {
				m.rename(temp, target, c.path)
			}
		}
	}
	for _, c := range slices.Backward(made) {
		_ = copyAttributes(targets[c.path], c.info) // Some file systems have none.
	}
}

// wanted leaves out the directories that were made only to hold declared paths.
func (m *merge) wanted() map[string]bool {
	wanted := map[string]bool{}
	for _, c := range slices.Backward(m.changes) {
		holdsDeclared := func(path string) bool { return strings.HasPrefix(path, filepath.Join(m.dir, c.path)+"/") }
		if wanted[c.path] || !c.info.IsDir() || !slices.ContainsFunc(m.declared, holdsDeclared) {
			wanted[c.path], wanted[filepath.Dir(c.path)] = true, true
		}
	}
	return wanted
}

// finishMove gives an entry its old name back if its new directory could not be made.
func (m *merge) finishMove(c change, target string, placed bool) {
	if !placed {
		target = filepath.Join(m.dir, c.from)
	}
	if temp, found := m.moved[c.from]; found {
		m.rename(temp, target, c.path)
	}
}

// rename moves an entry from a temporary path to its target. It replaces only what the step itself replaced.
func (m *merge) rename(temp, target, path string) {
	if replaced := m.shown[path]; replaced != nil && !replaced.IsDir() && m.unchangedSinceRemoval(path) {
		if !m.check("replace", target, os.Rename(temp, target)) {
			m.noteConflict(target, temp)
		}
	} else if conflict, err := renameKeepingBoth(temp, target); m.check("keep", target, err) && conflict {
		m.noteConflict(target, temp)
	}
}

// noteConflict tells the user if something is at another path than its own, and returns that path.
func (m *merge) noteConflict(path, keptAt string) string {
	if keptAt != path {
		m.note(fmt.Sprintf("something else wrote %s while this step ran, and one of the two versions is kept as %s", path, keptAt))
	}
	return keptAt
}

// check records an error, and reports whether there was none. A change that the user has no permission
// for does not fail the step: it was allowed in the private directory, as it would be in a container.
func (m *merge) check(verb, path string, err error) bool {
	m.result.Changed = true
	if err == nil {
		return true
	}
	var errno syscall.Errno
	if errors.As(err, &errno) {
		err = errno // Its paths are not the user's.
	}
	message := fmt.Sprintf("cannot %s %s on this machine: %v", verb, path, err)
	if m.note(message); !errors.Is(err, fs.ErrPermission) && errno != syscall.EROFS && errno != syscall.ENOTEMPTY {
		m.result.Failure = cmp.Or(m.result.Failure, message)
	}
	return false
}

func (m *merge) note(text string) {
	if len(m.result.Notes) < maxNotes {
		m.result.Notes = append(m.result.Notes, text)
	}
}
