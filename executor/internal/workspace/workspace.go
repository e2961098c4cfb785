// Package workspace lets the container of a shared pod run one task after another. Each task gets its
// variables, a scratch directory and empty paths for its inputs and outputs, and all of that is undone
// afterwards. The rest of the file system is shared.
package workspace

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"time"

	"github.com/landfall-workflows/landfall/executor/startup"
	executorv1 "github.com/landfall-workflows/landfall/proto/landfall/executor/v1"
)

// Container is the one that this process runs in.
type Container struct {
	// Scratch holds the tasks' scratch directories.
	Scratch string
	// firstUsed is when the first task came, by the file system's clock.
	firstUsed time.Time
}

// Workspace is one task's use of the container.
type Workspace struct {
	// Scratch is a directory that any user may write to.
	Scratch string

	// restoreEnv undoes the calls of Setenv, in their order.
	restoreEnv []func() error
	// kept are the directories in which nothing is removed.
	kept  []string
	paths []declaredPath
}

// Prepare readies the container for a task.
func (c *Container) Prepare(task *executorv1.Task) (*Workspace, error) {
	scratch, err := os.MkdirTemp(c.Scratch, "attempt-")
	if err != nil {
		return nil, fmt.Errorf("make a scratch directory: %w", err)
	}
	info, err := os.Stat(scratch)
	if err := cmp.Or(err, os.Chmod(scratch, fs.ModeSticky|fs.ModePerm)); err != nil {
		return nil, fmt.Errorf("make a scratch directory: %w", err)
	}
	persistent := append(mountPoints(task.GetLastingPaths()), resolve(c.Scratch))
	unknown := unknownMounts(mountPoints(task.GetKnownMounts()))
	w := &Workspace{Scratch: scratch, kept: slices.Concat(persistent, unknown)}
	for _, declared := range startup.DeclaredPaths(task) {
		switch path := resolveParent(startup.LocalPath(declared)); {
		case within(path, persistent):
		case within(path, unknown):
			w.paths = append(w.paths, declaredPath{path: path, state: occupied})
		default:
			w.paths = append(w.paths, w.inspect(path, c.firstUsed))
		}
	}
	if c.firstUsed.IsZero() {
		c.firstUsed = info.ModTime()
	}
	for _, variable := range task.GetEnv() {
		if err := w.Setenv(variable.GetName(), startup.Expand(variable.GetValue(), os.LookupEnv)); err != nil {
			return nil, fmt.Errorf("env %q has a name or a value that no variable can have: %w", variable.GetName(), err)
		}
	}
	return w, nil
}

// Setenv sets one of this process's variables until Clean.
func (w *Workspace) Setenv(name, value string) error {
	restore := func() error { return os.Unsetenv(name) }
	if earlier, wasSet := os.LookupEnv(name); wasSet {
		restore = func() error { return os.Setenv(name, earlier) }
	}
	w.restoreEnv = append(w.restoreEnv, restore)
	return os.Setenv(name, value)
}

// Clean undoes Prepare. If it fails, the container is not fit for another task.
func (w *Workspace) Clean() error {
	err := os.RemoveAll(w.Scratch)
	for _, restore := range slices.Backward(w.restoreEnv) {
		err = errors.Join(err, restore())
	}
	for _, p := range w.paths {
		if p.state == occupied {
			return fmt.Errorf("%s held files before the step, or is in a volume that was added to the pod, and so cannot be cleared", p.path)
		}
	}
	for _, p := range w.paths {
		err = errors.Join(err, p.restore())
	}
	return err
}
