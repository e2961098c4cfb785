//go:build unix

package process

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"testing"

	executorv1 "github.com/landfall-workflows/landfall/proto/landfall/executor/v1"
	"github.com/landfall-workflows/landfall/services/podmanager/internal/podruntime"
)

func TestOutputArtifactsArePrivateUnlessTheCommandNeedsTheDirectory(t *testing.T) {
	r := newRig(t)
	shared, old := filepath.Join(r.dir, "tmp"), filepath.Join(r.dir, "old")
	r.write("tmp/mine", "")
	r.write("old/mine", "")
	must(t, os.Chmod(shared, fs.ModeSticky|fs.ModePerm))
	launch, work := r.launch(step{}), &executorv1.Artifacts{}
	for _, path := range []string{"new", old, shared + "/", ".", "..", "/etc"} {
		work.Outputs = append(work.Outputs, &executorv1.Transfer{Path: path})
	}
	launch.Tasks[0].Artifacts = work
	plan, err := r.plan(r.podDir(launch.AttemptID), podruntime.Ref{}, launch, nil)
	must(t, err)
	c := plan.Containers[0]
	if !slices.Equal(c.Outputs, []string{filepath.Join(r.dir, "new"), old}) || len(c.Mounts) != 1 || c.Mounts[0].Target != shared {
		t.Errorf("it hides %q, and mounts %v", c.Outputs, c.Mounts)
	}
}
