//go:build unix

package keeper

import (
	"errors"
	"os"
	"path/filepath"
	"testing"

	"github.com/landfall-workflows/landfall/executor/startup"
)

func TestTurnRemovesNoFileOfTheUsersThroughALink(t *testing.T) {
	for _, linker := range []string{"sidecar", "command"} {
		t.Run(linker, func(t *testing.T) {
			t.Setenv("TMPDIR", t.TempDir())
			users, work := t.TempDir(), filepath.Join(t.TempDir(), "work")
			precious := filepath.Join(users, "report")
			containers := []startup.Container{{Outputs: []string{filepath.Join(work, "report")}}}
			if linker == "sidecar" {
				containers = append(containers, startup.Container{Mounts: []startup.Mount{{Source: users, Target: work}}})
			}
			var pod turn
			err := errors.Join(os.WriteFile(precious, nil, 0o600), pod.begin(t.Context(), containers, func(string) {}))
			if err == nil && linker == "command" {
				err = os.Symlink(users, work)
			}
			if err != nil {
				t.Fatal(err)
			}
			pod.end()
			if !exists(precious) || exists(work) {
				t.Errorf("the user's file exists: %t; the link exists: %t", exists(precious), exists(work))
			}
		})
	}
}
