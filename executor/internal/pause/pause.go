// Package pause owns ARGO_DEBUG_PAUSE_BEFORE and ARGO_DEBUG_PAUSE_AFTER: where the marker file that ends a
// pause is, and how a user is told to create it.
package pause

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"time"

	"github.com/landfall-workflows/landfall/executor/startup"
	executorv1 "github.com/landfall-workflows/landfall/proto/landfall/executor/v1"
)

// Polling works on every file system, which notifications do not.
const pollInterval = 100 * time.Millisecond

// Container is the one that this process runs in.
type Container struct {
	Name, Scratch string
	// Exec and HostScratch are the values of startup's variables.
	Exec, HostScratch string
}

// Marker is the file that ends one pause.
type Marker struct {
	// Pause says so to the user.
	Pause *executorv1.Pause
	path  string
}

// Markers returns nil for a pause that the environment does not ask for. It makes the directory for
// both, so that a user may end the second ahead of time.
func (c Container) Markers() (before, after *Marker) {
	wantsBefore, wantsAfter := os.Getenv(startup.EnvPauseBefore) == "true", os.Getenv(startup.EnvPauseAfter) == "true"
	if !wantsBefore && !wantsAfter {
		return nil, nil
	}
	dir, shown := c.makeDir()
	marker := func(wanted bool, name, variable string) *Marker {
		if !wanted {
			return nil
		}
		return &Marker{path: filepath.Join(dir, name), Pause: &executorv1.Pause{
			Message: fmt.Sprintf("%s is paused %s its command, by %s. To release it, %s", c.Name, name, variable, c.howToCreate(filepath.Join(shown, name))),
			Next:    "it goes on when that file exists",
		}}
	}
	return marker(wantsBefore, "before", startup.EnvPauseBefore), marker(wantsAfter, "after", startup.EnvPauseAfter)
}

// makeDir returns the markers' directory as this process sees it, and as the user does. That is Argo's,
// unless the container may not write there: a pod has a volume for it only if its spec names the variables.
func (c Container) makeDir() (dir, shown string) {
	if c.HostScratch == "" {
		if dir, err := makeMarkerDir(startup.LocalPath(startup.ArgoDir), c.Name); err == nil {
			return dir, dir
		}
	}
	dir, _ = makeMarkerDir(c.Scratch, c.Name) // If this fails, so does the user's command, which says why.
	if c.HostScratch != "" {
		return dir, filepath.Join(c.HostScratch, "ctr", c.Name)
	}
	return dir, dir
}

// makeMarkerDir lets any user write to the directory, since another container may create the marker.
func makeMarkerDir(root, container string) (string, error) {
	dir := filepath.Join(root, "ctr", container)
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return dir, err
	}
	_ = os.Chmod(filepath.Dir(dir), fs.ModePerm) // Another container's user may own it, and has then done this.
	return dir, os.Chmod(dir, fs.ModePerm)
}

func (c Container) howToCreate(path string) string {
	command := startup.ShellLine("touch", path)
	if runtime.GOOS == "windows" {
		command = `cmd /c copy nul "` + path + `"`
	} else if _, err := exec.LookPath("touch"); err != nil && c.HostScratch == "" {
		command = startup.ShellLine(append(executorCommand(), startup.TouchCommand, path)...)
	}
	switch {
	case c.HostScratch != "":
		return "run: " + command
	case c.Exec != "":
		return "run: " + c.Exec + " " + command
	}
	return "run in that container: " + command
}

// executorCommand is how this process was started, less its subcommand. A loader takes itself out of the arguments.
func executorCommand() []string {
	command := os.Args[:len(os.Args)-1]
	if self, _ := os.Executable(); filepath.Base(self) == startup.LoaderName {
		return slices.Concat(startup.ThroughLoader(filepath.Dir(self)), command[1:])
	}
	return slices.Clone(command)
}

// Await returns once the marker exists, or ctx has ended. It removes the marker, which must not release
// the next step in a shared pod.
func (m *Marker) Await(ctx context.Context) {
	for {
		if _, err := os.Lstat(m.path); err == nil {
			_ = os.RemoveAll(m.path)
			return
		}
		select {
		case <-time.After(pollInterval):
		case <-ctx.Done():
			return
		}
	}
}
