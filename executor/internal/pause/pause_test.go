package pause

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/landfall-workflows/landfall/executor/startup"
)

// This one runs on Windows too.
func TestTheCommandInTheMessageEndsThePauseOnce(t *testing.T) {
	t.Setenv(startup.EnvPauseBefore, "false")
	t.Setenv(startup.EnvPauseAfter, "true")
	scratch := t.TempDir()
	before, after := Container{Name: "main", Scratch: scratch, HostScratch: scratch}.Markers()
	if before != nil || after == nil {
		t.Fatalf("got the markers %v and %v", before, after)
	}
	_, line, _ := strings.Cut(after.Pause.GetMessage(), "run: ")
	release := exec.Command("sh", "-c", line)
	if runtime.GOOS == "windows" {
		script := filepath.Join(scratch, "release.cmd")
		if err := os.WriteFile(script, []byte(line), 0o644); err != nil {
			t.Fatal(err)
		}
		release = exec.Command("cmd", "/c", script)
	}
	if output, err := release.CombinedOutput(); err != nil {
		t.Fatalf("%s: %v\n%s", line, err, output)
	}
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	after.Await(ctx)
	if _, err := os.Stat(after.path); ctx.Err() != nil || err == nil {
		t.Errorf("after %s, the pause goes on or its marker is still there", line)
	}
}
