package writeback

import (
	"bytes"
	"cmp"
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"golang.org/x/sys/unix"

	"github.com/landfall-workflows/landfall/executor/internal/files"
)

// maxBase leaves room in a file's name for what tempPath adds.
const maxBase = 200

// tempPath is an unused path beside another, whose name says what it belongs to.
func tempPath(path string) string {
	dir, base := filepath.Split(path)
	return dir + base[:min(len(base), maxBase)] + ".landfall-" + rand.Text()[:8]
}

// makeDir returns where a directory's entries go: into one that is there already, or else into a new
// one, which is beside the path if a file has that.
func makeDir(path string) (at string, isNew bool, err error) {
	if err = os.Mkdir(path, 0o700); !errors.Is(err, fs.ErrExist) {
		return path, true, err
	}
	if files.IsDir(path) {
		return path, false, nil
	}
	at = tempPath(path)
	return at, true, os.Mkdir(at, 0o700)
}

// moveFile moves anything but a directory, also to another file system.
func moveFile(from, to string, info fs.FileInfo) error {
	if err := os.Rename(from, to); !errors.Is(err, unix.EXDEV) {
		return err
	}
	switch info.Mode().Type() {
	case fs.ModeSymlink:
		target, err := os.Readlink(from)
		return cmp.Or(err, os.Symlink(target, to))
	case 0:
		if err := copyFile(from, to); err != nil {
			_ = os.Remove(to)
			return err
		}
	default:
		stat := statOf(info)
		if err := unix.Mknod(to, stat.Mode, int(stat.Rdev)); err != nil { // a device number fits
			return err
		}
	}
	_ = copyAttributes(to, info) // Some file systems have none.
	return nil
}

func copyFile(from, to string) error {
	if err := os.Chmod(from, 0o600); err != nil {
		return err
	}
	source, err := os.Open(from)
	if err != nil {
		return err
	}
	defer source.Close()
	target, err := os.OpenFile(to, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	_, err = io.Copy(target, source)
	return cmp.Or(err, target.Close())
}

func copyAttributes(path string, info fs.FileInfo) error {
	stat := statOf(info)
	return errors.Join(os.Lchown(path, int(stat.Uid), int(stat.Gid)), os.Chmod(path, info.Mode()), os.Chtimes(path, time.Time{}, info.ModTime()))
}

// renameKeepingBoth renames temp to target. If something different has that name, both are kept and it says
// so: of two files, the one written last gets the name, and the other is left at temp.
func renameKeepingBoth(temp, target string) (conflict bool, err error) {
	err = unix.Renameat2(unix.AT_FDCWD, temp, unix.AT_FDCWD, target, unix.RENAME_NOREPLACE)
	theirs, statErr := os.Lstat(target)
	switch {
	case errors.Is(err, unix.EINVAL) && statErr != nil: // The file system lacks the flag.
		return false, os.Rename(temp, target)
	case !errors.Is(err, unix.EEXIST) && !errors.Is(err, unix.EINVAL):
		return false, err
	case sameContent(temp, target):
		return false, os.Remove(temp)
	}
	if ours, err := os.Lstat(temp); cmp.Or(err, statErr) == nil && ours.Mode().IsRegular() && theirs.Mode().IsRegular() && !ours.ModTime().Before(theirs.ModTime()) {
		_ = unix.Renameat2(unix.AT_FDCWD, temp, unix.AT_FDCWD, target, unix.RENAME_EXCHANGE) // Either way both are kept.
	}
	return true, nil
}

func sameContent(a, b string) bool {
	content := contentOf(a)
	return content != nil && bytes.Equal(content, contentOf(b))
}

// contentOf is a link's target or a file's hash, and otherwise nil.
func contentOf(path string) []byte {
	if target, err := os.Readlink(path); err == nil {
		return []byte(target)
	}
	file, err := files.OpenRegular(path)
	if err != nil {
		return nil
	}
	defer file.Close()
	hash := sha256.New()
	if _, err := io.Copy(hash, file); err != nil {
		return nil
	}
	return hash.Sum(nil)
}
