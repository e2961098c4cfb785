package writeback

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
	"time"
)

// placeholderMode tells a placeholder from a new file that has taken a deleted one's inode. A directory
// must be writable to be moved.
const placeholderMode = 0o200

// Dir is a real directory and the private one that stands in for it.
type Dir struct {
	dir, private string
	// declared are the real paths that the step has declared. They, and all inside them, stay private.
	declared []string

	// shown are the real directory's entries as they were at the start, by name.
	shown map[string]fs.FileInfo
	// placeholders give, by inode, the name that each was made for.
	placeholders map[uint64]string
	// links are the targets of the shown entries that are symbolic links, which are copied instead.
	links map[string]string
}

// NewDir returns a Dir in which nothing is shown yet.
func NewDir(dir, private string, declared []string) *Dir {
	return &Dir{
		dir: dir, private: private, declared: declared,
		shown: map[string]fs.FileInfo{}, placeholders: map[uint64]string{}, links: map[string]string{},
	}
}

// Show adds a stand-in for one of the real directory's entries, and reports whether that is a placeholder,
// on which the entry must be mounted. Both directories are reached under root.
func (d *Dir) Show(root, name string) (mount bool, err error) {
	source, target := filepath.Join(root, d.dir, name), filepath.Join(root, d.private, name)
	info, err := os.Lstat(source)
	if err != nil {
		return false, err
	}
	if info.Mode().Type() == fs.ModeSymlink {
		if d.links[name], err = os.Readlink(source); err != nil {
			return false, err
		}
		d.shown[name] = info
		return false, os.Symlink(d.links[name], target)
	}
	if info.IsDir() {
		err = os.Mkdir(target, placeholderMode)
	} else {
		err = makeFilePlaceholder(target, filepath.Join(root, d.hardLink(name)))
	}
	if err != nil {
		return false, err
	}
	made, err := os.Lstat(target)
	if err != nil {
		return false, err
	}
	if made.Mode().Perm() != placeholderMode {
		return false, errors.New("the data directory's file system does not keep files' modes")
	}
	d.shown[name], d.placeholders[statOf(made).Ino] = info, name
	return true, nil
}

// hardLink is the path of a second name for a file's placeholder. Its ctime tells when the step removed the first.
func (d *Dir) hardLink(name string) string {
	return filepath.Join(d.private+".placeholders", name)
}

func makeFilePlaceholder(path, hardLink string) error {
	err := os.WriteFile(path, nil, placeholderMode)
	if err == nil && os.MkdirAll(filepath.Dir(hardLink), 0o700) == nil {
		_ = os.Link(path, hardLink) // Some file systems have no hard links.
	}
	return err
}

// unchangedSinceRemoval reports whether a real entry that the step has deleted or replaced is still what the
// step saw then. What somebody else has written since is not the step's to remove.
func (d *Dir) unchangedSinceRemoval(name string) bool {
	shown := d.shown[name]
	current, err := os.Lstat(filepath.Join(d.dir, name))
	if err != nil || !os.SameFile(current, shown) {
		return false
	}
	placeholder, err := os.Lstat(d.hardLink(name))
	return err != nil || current.ModTime().Equal(shown.ModTime()) || !current.ModTime().After(time.Unix(statOf(placeholder).Ctim.Unix()))
}

// Hide removes a placeholder on which nothing could be mounted.
func (d *Dir) Hide(root, name string) error {
	delete(d.shown, name)
	return os.Remove(filepath.Join(root, d.private, name))
}

func statOf(info fs.FileInfo) *syscall.Stat_t { return info.Sys().(*syscall.Stat_t) } // Linux has no other kind

// placeholderOf returns the name of the real entry that a private one is the placeholder of, if it is one.
func (d *Dir) placeholderOf(info fs.FileInfo) (name string, found bool) {
	name = d.placeholders[statOf(info).Ino]
	shown := d.shown[name]
	return name, shown != nil && info.Mode().Perm() == placeholderMode && info.IsDir() == shown.IsDir()
}
