package landlock

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/landfall-workflows/landfall/executor/internal/files"
	"github.com/landfall-workflows/landfall/executor/startup"
)

// The rights that rules give. Listing a directory is never restricted.
const (
	read    = unix.LANDLOCK_ACCESS_FS_READ_FILE
	connect = unix.LANDLOCK_ACCESS_FS_RESOLVE_UNIX
	write   = read | unix.LANDLOCK_ACCESS_FS_WRITE_FILE | unix.LANDLOCK_ACCESS_FS_TRUNCATE
	own     = write | connect | unix.LANDLOCK_ACCESS_FS_MAKE_REG | unix.LANDLOCK_ACCESS_FS_MAKE_DIR | unix.LANDLOCK_ACCESS_FS_MAKE_SYM |
		unix.LANDLOCK_ACCESS_FS_MAKE_SOCK | unix.LANDLOCK_ACCESS_FS_MAKE_FIFO |
		unix.LANDLOCK_ACCESS_FS_REMOVE_DIR | unix.LANDLOCK_ACCESS_FS_REMOVE_FILE | unix.LANDLOCK_ACCESS_FS_REFER
	makeDevices = unix.LANDLOCK_ACCESS_FS_MAKE_BLOCK | unix.LANDLOCK_ACCESS_FS_MAKE_CHAR
)

// The versions of Landlock that brought what the first lacks.
const (
	referVersion    = 2
	truncateVersion = 3
	signalVersion   = 6
	connectVersion  = 9
)

// Restrict lets this thread and its children write only to the container's paths, and read all that is
// not hidden. The thread must have no_new_privs set.
func Restrict(c startup.Container, rules startup.Confinement) error {
	r, err := newRuleset()
	if err != nil {
		return err
	}
	defer unix.Close(r.fd)
	for _, path := range rules.Hidden {
		r.hidden = append(r.hidden, files.Resolve(path))
	}
	r.allowUnlessHidden("/")
	for _, path := range rules.Visible {
		if path = files.Resolve(path); files.IsDir(path) {
			r.allowUnlessHidden(path)
		} else {
			r.allow(path, read|connect)
		}
	}
	for _, name := range []string{"null", "zero", "full", "random", "urandom", "tty", "ptmx", "pts"} {
		r.allow("/dev/"+name, write)
	}
	r.allow("/dev/shm", own)
	for _, m := range c.Mounts {
		if m.ReadOnly {
			r.allow(m.Source, read|connect)
		} else {
			r.allow(m.Source, own)
		}
	}
	if r.err != nil {
		return r.err
	}
	if _, _, errno := unix.Syscall(unix.SYS_LANDLOCK_RESTRICT_SELF, uintptr(r.fd), 0, 0); errno != 0 {
		return os.NewSyscallError("landlock_restrict_self", errno)
	}
	return nil
}

type ruleset struct {
	fd int
	// handled are the rights that this kernel can deny.
	handled uint64
	hidden  []string
	// err is the first rule's that failed.
	err error
}

func newRuleset() (*ruleset, error) {
	version, _, errno := unix.Syscall(unix.SYS_LANDLOCK_CREATE_RULESET, 0, 0, unix.LANDLOCK_CREATE_RULESET_VERSION)
	if errno != 0 {
		return nil, fmt.Errorf("this kernel offers no Landlock: %w", errno)
	}
	attr := unix.LandlockRulesetAttr{Handled_access_fs: own | makeDevices}
	for since, right := range map[uintptr]uint64{
		referVersion: unix.LANDLOCK_ACCESS_FS_REFER, truncateVersion: unix.LANDLOCK_ACCESS_FS_TRUNCATE, connectVersion: connect,
	} {
		if version < since {
			attr.Handled_access_fs &^= right
		}
	}
	if version >= signalVersion {
		attr.Scoped = unix.LANDLOCK_SCOPE_SIGNAL
	}
	fd, _, errno := unix.Syscall(unix.SYS_LANDLOCK_CREATE_RULESET, uintptr(unsafe.Pointer(&attr)), unsafe.Sizeof(attr), 0)
	if errno != 0 {
		return nil, os.NewSyscallError("landlock_create_ruleset", errno)
	}
	return &ruleset{fd: int(fd), handled: attr.Handled_access_fs}, nil
}

// allowUnlessHidden goes around what is hidden, since a rule has no exceptions.
func (r *ruleset) allowUnlessHidden(path string) {
	if path != "/" && !slices.ContainsFunc(r.hidden, func(hidden string) bool { return files.Within(hidden, path) }) {
		r.allow(path, read)
		return
	}
	if slices.Contains(r.hidden, path) {
		return
	}
	entries, _ := os.ReadDir(path) // What cannot be listed stays unreadable.
	for _, entry := range entries {
		if entry.Type() != fs.ModeSymlink {
			r.allowUnlessHidden(filepath.Join(path, entry.Name()))
		}
	}
}

// allow passes over a path that is missing or out of the user's reach.
func (r *ruleset) allow(path string, rights uint64) {
	fd, err := unix.Open(path, unix.O_PATH|unix.O_CLOEXEC, 0)
	if err != nil {
		return
	}
	defer unix.Close(fd)
	if !files.IsDir(path) {
		rights &= write | connect
	}
	rule := unix.LandlockPathBeneathAttr{Allowed_access: rights & r.handled, Parent_fd: int32(fd)}
	_, _, errno := unix.Syscall6(unix.SYS_LANDLOCK_ADD_RULE, uintptr(r.fd), unix.LANDLOCK_RULE_PATH_BENEATH, uintptr(unsafe.Pointer(&rule)), 0, 0, 0)
	if errno != 0 && r.err == nil && !errors.Is(errno, unix.EBADFD) { // That is for the kernel's own files, which no rule applies to.
		r.err = &fs.PathError{Op: "landlock_add_rule", Path: path, Err: errno}
	}
}
