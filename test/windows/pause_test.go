package windows

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/landfall-workflows/landfall/executor/startup"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
	"github.com/landfall-workflows/landfall/services/collector"
	"github.com/landfall-workflows/landfall/test/harness"
)

func TestAMarkerEndsOnePauseAndAStopTheOther(t *testing.T) {
	r := newRig(t, collector.Config{})
	t.Setenv(startup.EnvPauseBefore, "true")
	t.Setenv(startup.EnvPauseAfter, "true")
	t.Setenv(startup.EnvHostScratch, windowsPath(r.scratch))
	a := r.start(t, command("whoami"))
	awaitPause := func(which string) {
		release := `cmd /c copy nul "` + startup.WindowsPath(windowsPath(r.scratch)) + `\ctr\main\` + which + `"`
		harness.Await(t, release, func() bool { return strings.HasSuffix(strings.Join(a.log(t), "\n"), release) })
	}
	awaitPause("before")
	harness.Check(t, os.WriteFile(filepath.Join(r.scratch, "ctr", "main", "before"), nil, 0o644))
	awaitPause("after")
	a.cancel(t, landfallv1.Cause_CAUSE_CANCELLED)
	if a.wait(t, landfallv1.Cause_CAUSE_CANCELLED); len(a.log(t)) != 3 {
		t.Errorf("the log is %q", a.log(t))
	}
}
