package supervisor

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"golang.org/x/sys/unix"

	"github.com/landfall-workflows/landfall/executor/internal/files"
	"github.com/landfall-workflows/landfall/executor/internal/supervisor/landlock"
	"github.com/landfall-workflows/landfall/executor/internal/supervisor/mountns"
	"github.com/landfall-workflows/landfall/executor/startup"
)

// rootCapabilities are what a confined step keeps if root has started it. With them it can still be
// root among its own files and processes, but can neither mount, make devices nor trace.
const rootCapabilities = 1<<unix.CAP_CHOWN | 1<<unix.CAP_DAC_OVERRIDE | 1<<unix.CAP_FOWNER | 1<<unix.CAP_FSETID |
	1<<unix.CAP_KILL | 1<<unix.CAP_SETGID | 1<<unix.CAP_SETUID | 1<<unix.CAP_NET_BIND_SERVICE

// confinePod does what a confined pod's containers have in common.
func confinePod(plan startup.Plan) (undo func(), _ error) {
	if plan.Isolate {
		return func() {}, mountns.MountProc()
	}
	link := shortcut(plan)
	return func() { _ = os.Remove(link) }, os.Symlink(privateDir(plan, startup.Container{}), link)
}

// shortcut leads to the pod's private directories. Their own paths leave no room for the name of a socket.
func shortcut(plan startup.Plan) string {
	return filepath.Join(os.TempDir(), fmt.Sprintf("landfall-pod-%.6x", sha256.Sum256([]byte(plan.Dir))))
}

// confine confines this thread, for good, to a container's paths, and adapts p to that.
func confine(plan startup.Plan, c startup.Container, p *mountns.Process) error {
	private := privateDir(plan, c)
	if err := os.MkdirAll(private, 0o700); err != nil {
		return err
	}
	usersDir, _ := os.Getwd() // It may have been removed.
	p.Dir = cmp.Or(p.Dir, usersDir)
	if plan.Isolate {
		if err := mountns.Confine(c, *plan.Confinement, files.Resolve(private), p); err != nil {
			return err
		}
		return dropPrivileges()
	}
	for variable, name := range map[string]string{"HOME": "home", "TMPDIR": "tmp"} {
		if err := os.Mkdir(filepath.Join(private, name), 0o700); err != nil {
			return err
		}
		p.SetDefault(variable, filepath.Join(shortcut(plan), c.Name, name))
	}
	c.Mounts = slices.Concat(c.Mounts, []startup.Mount{{Source: private}, {Source: p.Scratch}, {Source: p.Argv[0], ReadOnly: true}})
	if err := dropPrivileges(); err != nil {
		return err
	}
	return landlock.Restrict(c, *plan.Confinement)
}

// dropPrivileges also keeps any program that this thread starts from gaining them, even one such as sudo.
func dropPrivileges() error {
	header := unix.CapUserHeader{Version: unix.LINUX_CAPABILITY_VERSION_3}
	var sets [2]unix.CapUserData
	if err := unix.Capget(&header, &sets[0]); err != nil {
		return os.NewSyscallError("capget", err)
	}
	kept := sets[0].Permitted & rootCapabilities
	sets = [2]unix.CapUserData{{Effective: kept, Permitted: kept}}
	return cmp.Or(os.NewSyscallError("capset", unix.Capset(&header, &sets[0])),
		os.NewSyscallError("prctl", unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0)))
}
