package mountns

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"

	"golang.org/x/sys/unix"

	"github.com/landfall-workflows/landfall/executor/internal/files"
)

// machineAttributes are those of every mount that shows the machine's files to a confined container.
const machineAttributes = unix.MOUNT_ATTR_RDONLY | unix.MOUNT_ATTR_NODEV

// view is the file system of a confined container, while this thread builds it. It deletes nothing.
//
// To add an entry to a read-only directory, it covers that with a shadow: a private directory in which
// the old entries are mounted.
type view struct {
	// private holds the directories that the view makes, of which there are so many.
	private string
	made    int
	// omitted are left out of shadows.
	omitted []string
	// readOnly are the shadows that only the view may write to, by their paths.
	readOnly map[string]fs.FileInfo
}

func (v *view) showRoot() error {
	root, err := os.Stat("/")
	v.readOnly = map[string]fs.FileInfo{"/": root}
	return cmp.Or(err, v.showEntries(hostRoot, "/", "/", machineAttributes))
}

// showEntries fills the shadow of dir with what is in from.
func (v *view) showEntries(from, shadow, dir string, attributes uint64) error {
	entries, err := os.ReadDir(from)
	if err != nil {
		return err
	}
	for _, entry := range entries {
		if slices.Contains(v.omitted, filepath.Join(dir, entry.Name())) {
			continue
		}
		err := showEntry(filepath.Join(from, entry.Name()), filepath.Join(shadow, entry.Name()), attributes)
		// An entry may be gone by now, or be unreadable by this user anyway.
		if err != nil && !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, fs.ErrPermission) && !errors.Is(err, unix.ENOTCONN) {
			return err
		}
	}
	return nil
}

func showEntry(source, target string, attributes uint64) error {
	if link, err := os.Readlink(source); err == nil {
		return os.Symlink(link, target)
	}
	return bindWith(source, target, attributes)
}

// bindWith sets the attributes on all the mounts below source too. No mount ever appears without them.
func bindWith(source, target string, attributes uint64) error {
	info, err := os.Stat(source)
	if err != nil {
		return err
	}
	tree, err := unix.OpenTree(unix.AT_FDCWD, source, unix.OPEN_TREE_CLONE|unix.OPEN_TREE_CLOEXEC|unix.AT_RECURSIVE)
	if err != nil {
		return os.NewSyscallError("open_tree", err)
	}
	defer unix.Close(tree)
	if err := unix.MountSetattr(tree, "", unix.AT_EMPTY_PATH|unix.AT_RECURSIVE, &unix.MountAttr{Attr_set: attributes}); err != nil {
		return os.NewSyscallError("mount_setattr", err)
	}
	if !files.Exists(target) {
		if err := makeMountPoint(target, info.IsDir()); err != nil {
			return err
		}
	}
	return os.NewSyscallError("move_mount", unix.MoveMount(tree, "", unix.AT_FDCWD, target, unix.MOVE_MOUNT_F_EMPTY_PATH|unix.MOVE_MOUNT_T_SYMLINKS))
}

// mount first makes room for the mount point.
func (v *view) mount(source, target string, attributes uint64) error {
	if _, err := os.Stat(target); err != nil || files.IsDir(target) != files.IsDir(source) {
		if _, err := v.writableDirFor(target); err != nil {
			return err
		}
	}
	return bindWith(source, target, attributes)
}

// allowCreation lets the container create path, and so anything beside it.
func (v *view) allowCreation(path string) error {
	dir, err := v.writableDirFor(path)
	delete(v.readOnly, dir)
	return err
}

// writableDirFor returns the innermost existing directory above path, having shadowed it if it was read-only.
func (v *view) writableDirFor(path string) (string, error) {
	dir := filepath.Dir(entryOnTheWay(path))
	var stat unix.Statfs_t
	if err := unix.Statfs(dir, &stat); err != nil || stat.Flags&unix.ST_RDONLY == 0 {
		return dir, os.NewSyscallError("statfs", err)
	}
	shadow, err := v.newDir(0o755)
	if err == nil {
		err = v.showEntries(dir, shadow, dir, 0)
	}
	if err == nil {
		err = v.cover(dir, shadow)
	}
	return dir, err
}

// cover puts a private directory over dir, and has it made read-only in the end.
func (v *view) cover(dir, shadow string) (err error) {
	if v.readOnly[dir], err = os.Stat(shadow); err != nil {
		return err
	}
	return bindWith(shadow, dir, 0)
}

func (v *view) newDir(mode fs.FileMode) (string, error) {
	v.made++
	dir := filepath.Join(v.private, strconv.Itoa(v.made))
	return dir, cmp.Or(os.Mkdir(dir, 0o700), os.Chmod(dir, mode))
}

// mountEmpty gives the container a directory like /tmp.
func (v *view) mountEmpty(target string) error {
	dir, err := v.newDir(fs.ModeSticky | fs.ModePerm)
	if err != nil {
		return err
	}
	return v.mount(dir, target, 0)
}

func (v *view) hide(path string) error {
	if !files.IsDir(path) {
		return bindWith("/dev/null", path, unix.MOUNT_ATTR_RDONLY)
	}
	empty, err := v.newDir(0o755)
	if err != nil {
		return err
	}
	return v.cover(path, empty)
}

// makeDev gives the container the devices that a container runtime would.
func (v *view) makeDev() error {
	if err := cmp.Or(v.hide("/dev"), os.Mkdir("/dev/pts", 0o755), os.Mkdir("/dev/shm", 0o755)); err != nil {
		return err
	}
	var err error
	for _, name := range []string{"null", "zero", "full", "random", "urandom", "tty"} {
		// That keeps a device's owner and mode from being changed, and leaves it writable.
		err = cmp.Or(err, bindWith(hostRoot+"/dev/"+name, "/dev/"+name, unix.MOUNT_ATTR_RDONLY))
	}
	for name, to := range map[string]string{
		"fd": "/proc/self/fd", "stdin": "/proc/self/fd/0", "stdout": "/proc/self/fd/1", "stderr": "/proc/self/fd/2", "ptmx": "pts/ptmx",
	} {
		err = cmp.Or(err, os.Symlink(to, "/dev/"+name))
	}
	return cmp.Or(err,
		os.NewSyscallError("mount /dev/pts", unix.Mount("devpts", "/dev/pts", "devpts", unix.MS_NOSUID|unix.MS_NOEXEC, "newinstance,ptmxmode=0666")),
		os.NewSyscallError("mount /dev/shm", unix.Mount("shm", "/dev/shm", "tmpfs", unix.MS_NOSUID|unix.MS_NODEV, "mode=1777")))
}

// seal lets go of the machine's own tree, and makes the shadows read-only.
func (v *view) seal() error {
	if err := cmp.Or(os.Chdir("/"), os.NewSyscallError("umount", unix.Unmount(hostRoot, unix.MNT_DETACH))); err != nil {
		return err
	}
	for dir, shadow := range v.readOnly {
		if top, err := os.Stat(dir); err != nil || !os.SameFile(top, shadow) {
			continue // A volume has covered it.
		}
		if err := unix.MountSetattr(unix.AT_FDCWD, dir, 0, &unix.MountAttr{Attr_set: unix.MOUNT_ATTR_RDONLY}); err != nil {
			return &fs.PathError{Op: "make read-only", Path: dir, Err: err}
		}
	}
	return nil
}
