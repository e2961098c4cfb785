package process

import (
	"bytes"
	"os"
	"os/exec"
	"strconv"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"github.com/landfall-workflows/landfall/executor/startup"
)

// detach gives the supervisor the lock, and puts it in a session of its own, out of reach of Ctrl-C.
// Any user but root needs a user namespace to mount things, and keeps the same IDs in it.
func detach(supervisor *exec.Cmd, lock *os.File, plan startup.Plan) {
	attributes := &syscall.SysProcAttr{Setsid: true}
	if uid, gid := os.Geteuid(), os.Getegid(); plan.Isolate && uid != 0 {
		attributes.Cloneflags = unix.CLONE_NEWUSER
		attributes.UidMappings = []syscall.SysProcIDMap{{ContainerID: uid, HostID: uid, Size: 1}}
		attributes.GidMappings = []syscall.SysProcIDMap{{ContainerID: gid, HostID: gid, Size: 1}}
		attributes.AmbientCaps = []uintptr{unix.CAP_SYS_ADMIN, unix.CAP_SYS_CHROOT}
	}
	if plan.Isolate && plan.Confinement != nil {
		attributes.Cloneflags |= unix.CLONE_NEWNS | unix.CLONE_NEWPID | unix.CLONE_NEWIPC
	}
	supervisor.ExtraFiles, supervisor.SysProcAttr = []*os.File{lock}, attributes
}

// killMarked kills the processes of a pod whose supervisor did not live to do so. It knows them by
// their environment, since a recorded process ID may be somebody else's by now.
func killMarked(uid string) {
	mark := []byte(envPodUID + "=" + uid + "\x00")
	killed := make(map[int]bool)
	// A process may fork before it dies, so look until there is no new one.
	for before := -1; before < len(killed); {
		before = len(killed)
		for _, pid := range processIDs() {
			if bytes.Contains(environmentOf(pid), mark) {
				killed[pid] = true
				_ = unix.Kill(pid, unix.SIGKILL)
			}
		}
	}
}

// environmentOf waits out an execve, in the midst of which a process seems to have no environment.
func environmentOf(pid int) []byte {
	dir := "/proc/" + strconv.Itoa(pid)
	if env, err := os.ReadFile(dir + "/environ"); len(env) > 0 || err != nil {
		return env
	}
	for deadline := time.Now().Add(time.Second); isExecuting(dir) && time.Now().Before(deadline); {
		time.Sleep(time.Millisecond)
	}
	env, _ := os.ReadFile(dir + "/environ")
	return env
}

// isExecuting reports whether a process has a program but no arguments yet. Kernel threads and
// zombies have neither.
func isExecuting(dir string) bool {
	args, _ := os.ReadFile(dir + "/cmdline")
	_, err := os.Readlink(dir + "/exe")
	return len(args) == 0 && err == nil
}

func processIDs() []int {
	entries, _ := os.ReadDir("/proc")
	var pids []int
	for _, entry := range entries {
		if pid, err := strconv.Atoi(entry.Name()); err == nil {
			pids = append(pids, pid)
		}
	}
	return pids
}
