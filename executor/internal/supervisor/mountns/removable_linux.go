package mountns

import (
	"os"

	"golang.org/x/sys/unix"
)

// allowRemoval lets the command delete and rename some mount points, as it could the host's entries that
// they show. Linux refuses that only to a process whose own namespace has a mount there. So this thread
// moves to a namespace without those mounts, and keeps the first one's tree as its root.
func allowRemoval(mountPoints []string) error {
	if len(mountPoints) == 0 {
		return nil
	}
	// It is never closed, since a namespace that nothing holds loses its mounts.
	if _, err := unix.Open("/proc/thread-self/ns/mnt", unix.O_RDONLY|unix.O_CLOEXEC, 0); err != nil {
		return os.NewSyscallError("open the namespace", err)
	}
	root, err := os.Open("/")
	if err != nil {
		return err
	}
	defer root.Close()
	if err := unix.Unshare(unix.CLONE_NEWNS); err != nil {
		return os.NewSyscallError("unshare", err)
	}
	for _, path := range mountPoints {
		// If it fails, the command is told that the entry is busy when it tries to delete it.
		_ = unix.Unmount(path, unix.MNT_DETACH|unix.UMOUNT_NOFOLLOW)
	}
	if err := root.Chdir(); err != nil {
		return err
	}
	return os.NewSyscallError("chroot", unix.Chroot("."))
}
