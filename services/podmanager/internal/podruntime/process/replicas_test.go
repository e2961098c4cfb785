//go:build unix

package process

import (
	"os"
	"sync"
	"testing"

	"github.com/landfall-workflows/landfall/services/podmanager/internal/podruntime"
)

func TestReplicasThatShareADirectoryMakeOnePodForAnAttempt(t *testing.T) {
	r := newRig(t)
	other, err := New(r.options)
	must(t, err)
	for range 5 {
		launch := r.launch(step{script: "true"})
		r.tasks.Store(launch.AttemptID+"main", launch.Tasks[0])
		var refs [2]podruntime.Ref
		var failures [2]error
		var replicas sync.WaitGroup
		for i, replica := range []*Runtime{r.Runtime, other} {
			replicas.Go(func() { refs[i], failures[i] = replica.Create(t.Context(), launch) })
		}
		replicas.Wait()
		if failures != [2]error{} || refs[0] != refs[1] {
			t.Fatalf("got the pods %v, and the errors %v", refs, failures)
		}
		eventually(t, "the pod to finish", func() bool {
			pod, err := r.Get(t.Context(), refs[0])
			return err == nil && pod.Finished
		})
	}
}

func TestAPodThatACrashLeftHalfMadeIsRemoved(t *testing.T) {
	r := newRig(t)
	half := r.podDir("half-made")
	lock, err := half.create()
	must(t, err)
	must(t, lock.Close())

	_, err = New(r.options)
	must(t, err)
	if _, err := os.Stat(string(half)); !os.IsNotExist(err) {
		t.Errorf("its directory is still there: %v", err)
	}
}
