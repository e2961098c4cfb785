//go:build unix

package pathlock

import (
	"errors"
	"os"
	"path/filepath"
	"testing"

	"github.com/landfall-workflows/landfall/executor/internal/files"
	"github.com/landfall-workflows/landfall/executor/startup"
)

func TestReleaseRemovesNoFileOfTheUsersThroughALink(t *testing.T) {
	for _, linker := range []string{"sidecar", "command"} {
		t.Run(linker, func(t *testing.T) {
			t.Setenv("TMPDIR", t.TempDir())
			users, work := t.TempDir(), filepath.Join(t.TempDir(), "work")
			precious := filepath.Join(users, "report")
			containers := []startup.Container{{Outputs: []string{filepath.Join(work, "report")}}}
			if linker == "sidecar" {
				containers = append(containers, startup.Container{Mounts: []startup.Mount{{Source: users, Target: work}}})
			}
			var pod Set
			err := errors.Join(os.WriteFile(precious, nil, 0o600), pod.Acquire(t.Context(), containers, func(string) {}))
			if err == nil && linker == "command" {
				err = os.Symlink(users, work)
			}
			if err != nil {
				t.Fatal(err)
			}
			pod.Release()
			if !files.Exists(precious) || files.Exists(work) {
				t.Errorf("the user's file exists: %t; the link exists: %t", files.Exists(precious), files.Exists(work))
			}
		})
	}
}
