package mountns

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"

	"golang.org/x/sys/unix"

	"github.com/landfall-workflows/landfall/executor/internal/files"
	"github.com/landfall-workflows/landfall/executor/internal/writeback"
	"github.com/landfall-workflows/landfall/executor/startup"
)

// Enter moves this thread into a mount namespace with the container's paths, and adapts p to it. Each
// mount must come before those inside it, and no output may be in a mount.
//
// What the container creates at its paths is kept in the directory called private. So is what it creates
// beside them, until the returned server writes that back.
func Enter(c startup.Container, private string, p *Process) (*writeback.Server, error) {
	l, err := newLayout(c)
	if err != nil {
		return nil, err
	}
	if err := l.adapt(p); err != nil {
		return nil, err
	}
	if err := os.MkdirAll(private, 0o700); err != nil {
		return nil, err
	}
	if err := l.enter(files.Resolve(private)); err != nil {
		return nil, err
	}
	if c.WorkingDir != "" {
		if err := os.MkdirAll(c.WorkingDir, 0o755); err != nil {
			return nil, fmt.Errorf("make its workingDir: %w", err)
		}
	}
	if err := allowRemoval(l.removable); err != nil {
		return nil, err
	}
	// In a user namespace the supervisor has the capability to mount, which the command must not inherit.
	return writeback.NewServer(l.dirs), unix.Prctl(unix.PR_CAP_AMBIENT, unix.PR_CAP_AMBIENT_CLEAR_ALL, 0, 0, 0)
}

func (l *layout) enter(private string) error {
	root := filepath.Join(private, "root")
	if err := enterEmptyRoot(root); err != nil {
		return fmt.Errorf("make a mount namespace: %w", err)
	}
	for i, dir := range slices.Sorted(maps.Keys(l.shadows)) {
		backing := filepath.Join(private, strconv.Itoa(i))
		if dir == "/" {
			backing = root
		}
		if err := l.shadow(dir, backing); err != nil {
			return fmt.Errorf("make a private view of %s: %w", dir, err)
		}
	}
	for _, m := range l.mounts {
		if err := bind(hostRoot+m.Source, m.Target); err != nil {
			return fmt.Errorf("mount a volume at %s: %w", m.Target, err)
		}
	}
	// This comes last, since a read-only volume may hold the mount point of another.
	for _, m := range l.mounts {
		if !m.ReadOnly {
			continue
		}
		if err := makeReadOnly(m.Target); err != nil {
			return fmt.Errorf("make %s read-only: %w", m.Target, err)
		}
	}
	return nil
}

// enterEmptyRoot makes root the root, with nothing in it but the old one at hostRoot.
func enterEmptyRoot(root string) error {
	if err := os.MkdirAll(root+hostRoot, 0o755); err != nil {
		return err
	}
	if err := unix.Unshare(unix.CLONE_NEWNS); err != nil {
		return os.NewSyscallError("unshare", err)
	}
	// No mount made here may show on the host.
	if err := unix.Mount("", "/", "", unix.MS_REC|unix.MS_SLAVE, ""); err != nil {
		return os.NewSyscallError("mount", err)
	}
	if err := bind(root, root); err != nil {
		return err
	}
	return os.NewSyscallError("pivot_root", unix.PivotRoot(root, root+hostRoot))
}

// shadow covers dir with the directory backing, and shows the host's entries in it, except the hidden ones.
func (l *layout) shadow(dir, backing string) error {
	entries, err := os.ReadDir(hostRoot + dir)
	if err != nil {
		return err
	}
	if dir != "/" {
		if err := cover(dir, hostRoot+backing); err != nil {
			return err
		}
	}
	shadow, writable := writeback.NewDir(dir, backing, l.declared), unix.Access(hostRoot+dir, unix.W_OK) == nil
	l.dirs = append(l.dirs, shadow)
	for _, entry := range entries {
		if slices.Contains(l.shadows[dir], entry.Name()) {
			continue
		}
		path := filepath.Join(dir, entry.Name())
		switch mounted, err := show(shadow, path); {
		case errors.Is(err, fs.ErrNotExist), errors.Is(err, fs.ErrPermission), errors.Is(err, unix.ENOTCONN):
			// An entry may be gone by now, or be unreadable by this user anyway.
		case err != nil:
			return err
		case mounted && writable && !l.holdsDeclared(path):
			l.removable = append(l.removable, path)
		}
	}
	return nil
}

func cover(dir, backing string) error {
	info, err := os.Stat(hostRoot + dir)
	if err != nil {
		return err
	}
	if err := os.Mkdir(backing, 0o700); err != nil {
		return err
	}
	if err := os.Chmod(backing, info.Mode()|0o700); err != nil {
		return err
	}
	return bind(backing, dir)
}

// show makes one of the host's entries appear in its directory's shadow.
func show(shadow *writeback.Dir, path string) (mounted bool, err error) {
	if mount, err := shadow.Show(hostRoot, filepath.Base(path)); err != nil || !mount {
		return false, err
	}
	if err := mountAt(hostRoot+path, path); err != nil {
		return false, cmp.Or(shadow.Hide(hostRoot, filepath.Base(path)), err)
	}
	return true, nil
}

func bind(source, target string) error {
	info, err := os.Stat(source)
	if err != nil {
		return err
	}
	if err := makeMountPoint(target, info.IsDir()); err != nil {
		return err
	}
	return mountAt(source, target)
}

func mountAt(source, target string) error {
	return os.NewSyscallError("mount "+target, unix.Mount(source, target, "", unix.MS_BIND|unix.MS_REC, ""))
}

func makeMountPoint(path string, dir bool) error {
	if dir {
		return os.MkdirAll(path, 0o755)
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	file, err := os.OpenFile(path, os.O_RDONLY|os.O_CREATE, 0o644)
	if err != nil {
		return err
	}
	return file.Close()
}

func makeReadOnly(target string) error {
	var stat unix.Statfs_t
	if err := unix.Statfs(target, &stat); err != nil {
		return err
	}
	// A user namespace may not clear these.
	kept := uintptr(stat.Flags) & (unix.MS_NOSUID | unix.MS_NODEV | unix.MS_NOEXEC)
	return unix.Mount("", target, "", unix.MS_BIND|unix.MS_REMOUNT|unix.MS_RDONLY|kept, "")
}
