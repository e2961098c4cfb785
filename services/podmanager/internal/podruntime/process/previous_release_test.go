//go:build unix

package process

import (
	"errors"
	"fmt"
	"os"
	"syscall"
	"testing"

	"github.com/landfall-workflows/landfall/services/podmanager/internal/podruntime"
)

// During an upgrade, a replica of the previous release uses the same directory.
func TestRootIsLockedWithFlockOnTheDirectoryItself(t *testing.T) {
	r := newRig(t)
	root, err := os.Open(r.root)
	must(t, err)
	defer root.Close()
	tryLock := func() error { return syscall.Flock(int(root.Fd()), syscall.LOCK_SH|syscall.LOCK_NB) }

	unlock, err := r.lockRoot()
	must(t, err)
	if err := tryLock(); !errors.Is(err, syscall.EWOULDBLOCK) {
		t.Errorf("another replica's lock gave %v", err)
	}
	unlock()
	must(t, tryLock())
}

func TestPodRecordOfThePreviousReleaseIsRead(t *testing.T) {
	d := newRig(t).podDir("a")
	must(t, os.Mkdir(string(d), 0o700))
	stored := fmt.Sprintf(`{"AttemptID": "a", "Namespace": "ns", "Name": "pod", "UID": "u", "Folder": %q}`, t.TempDir())
	must(t, os.WriteFile(d.path("pod.json"), []byte(stored), 0o600))

	if ref, err := d.ref(); err != nil || ref != (podruntime.Ref{AttemptID: "a", Namespace: "ns", Name: "pod", UID: "u"}) {
		t.Errorf("got %+v, %v", ref, err)
	}
	if !d.isCopy() {
		t.Error("the directory in which the pod was started was not read")
	}
}
