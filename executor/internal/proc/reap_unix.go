//go:build unix

package proc

import (
	"errors"
	"time"

	"golang.org/x/sys/unix"
)

// Reap waits for any child to exit. The code of one that signal n killed is 128+n.
func Reap() (pid int, code int64, err error) {
	var status unix.WaitStatus
	for err = unix.EINTR; errors.Is(err, unix.EINTR); {
		pid, err = unix.Wait4(-1, &status, 0, nil)
	}
	switch {
	case err != nil:
		return 0, -1, err
	case status.Signaled():
		return pid, 128 + int64(status.Signal()), nil
	}
	return pid, int64(status.ExitStatus()), nil
}

// KillDescendants kills and reaps all that this process has started or adopted. Each kill may leave
// it more orphans, so it goes on until there are none.
func KillDescendants() {
	for deadline := time.Now().Add(killTimeout); time.Now().Before(deadline); time.Sleep(time.Millisecond) {
		left := leftovers(reapExited())
		if len(left) == 0 && !reapExited() {
			return
		}
		for _, pid := range left {
			_ = unix.Kill(pid, unix.SIGKILL)
		}
	}
}

// HasSurvivors reports whether anything has outlived KillDescendants.
func HasSurvivors() bool { return reapExited() || len(leftovers(false)) > 0 }

func reapExited() (childrenLeft bool) {
	for {
		if pid, err := unix.Wait4(-1, nil, unix.WNOHANG, nil); pid <= 0 {
			return !errors.Is(err, unix.ECHILD)
		}
	}
}
