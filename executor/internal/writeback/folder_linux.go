package writeback

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
	"time"
)

// placeholderMode tells a placeholder from a new file that has taken a deleted one's inode. A folder
// must be writable to be moved.
const placeholderMode = 0o200

// Folder is a real folder and the private one that stands in for it.
type Folder struct {
	dir, private string
	// own are the real paths that the step has declared. They, and all inside them, stay private.
	own []string

	// shown are the real folder's entries as they were, by name.
	shown map[string]fs.FileInfo
	// placeholders give, by inode, the name that each was made for.
	placeholders map[uint64]string
	// links are the targets of the shown entries that are symbolic links, which are copied instead.
	links map[string]string
}

// NewFolder returns a Folder in which nothing is shown yet.
func NewFolder(dir, private string, own []string) *Folder {
	return &Folder{
		dir: dir, private: private, own: own,
		shown: map[string]fs.FileInfo{}, placeholders: map[uint64]string{}, links: map[string]string{},
	}
}

// Show adds a stand-in for one of the real folder's entries, and reports whether that is a placeholder,
// on which the entry must be mounted. Both folders are reached under root.
func (f *Folder) Show(root, name string) (mount bool, err error) {
	source, target := filepath.Join(root, f.dir, name), filepath.Join(root, f.private, name)
	info, err := os.Lstat(source)
	if err != nil {
		return false, err
	}
	if info.Mode().Type() == fs.ModeSymlink {
		if f.links[name], err = os.Readlink(source); err != nil {
			return false, err
		}
		f.shown[name] = info
		return false, os.Symlink(f.links[name], target)
	}
	if info.IsDir() {
		err = os.Mkdir(target, placeholderMode)
	} else {
		err = makeFilePlaceholder(target, filepath.Join(root, f.secondName(name)))
	}
	if err != nil {
		return false, err
	}
	made, err := os.Lstat(target)
	if err != nil {
		return false, err
	}
	if made.Mode().Perm() != placeholderMode {
		return false, errors.New("the data folder's file system does not keep files' modes")
	}
	f.shown[name], f.placeholders[statOf(made).Ino] = info, name
	return true, nil
}

// secondName is a hard link to a file's placeholder, by which to tell when the step removed that.
func (f *Folder) secondName(name string) string {
	return filepath.Join(f.private+".placeholders", name)
}

func makeFilePlaceholder(path, secondName string) error {
	err := os.WriteFile(path, nil, placeholderMode)
	if err == nil && os.MkdirAll(filepath.Dir(secondName), 0o700) == nil {
		_ = os.Link(path, secondName) // Some file systems have no hard links.
	}
	return err
}

// isAsRemoved reports whether a real entry that the step has deleted or replaced is still what the
// step saw then. What somebody else has written since is not the step's to remove.
func (f *Folder) isAsRemoved(name string) bool {
	shown := f.shown[name]
	current, err := os.Lstat(filepath.Join(f.dir, name))
	if err != nil || !os.SameFile(current, shown) {
		return false
	}
	placeholder, err := os.Lstat(f.secondName(name))
	return err != nil || current.ModTime().Equal(shown.ModTime()) || !current.ModTime().After(time.Unix(statOf(placeholder).Ctim.Unix()))
}

// Unshow takes back a placeholder on which nothing could be mounted.
func (f *Folder) Unshow(root, name string) error {
	delete(f.shown, name)
	return os.Remove(filepath.Join(root, f.private, name))
}

func statOf(info fs.FileInfo) *syscall.Stat_t { return info.Sys().(*syscall.Stat_t) } // Linux has no other kind

// standsFor returns the name of the real entry that a private one is the placeholder of, if it is one.
func (f *Folder) standsFor(info fs.FileInfo) (name string, found bool) {
	name = f.placeholders[statOf(info).Ino]
	shown := f.shown[name]
	return name, shown != nil && info.Mode().Perm() == placeholderMode && info.IsDir() == shown.IsDir()
}
