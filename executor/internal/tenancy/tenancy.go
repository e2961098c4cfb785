// Package tenancy lends a container to one task after another. Each gets its variables, a scratch
// folder and clear paths for its inputs and outputs, and all of that is undone when it leaves. The
// rest of the file system is shared.
package tenancy

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/landfall-workflows/landfall/executor/startup"
	executorv1 "github.com/landfall-workflows/landfall/proto/landfall/executor/v1"
)

// Container is this process's.
type Container struct {
	// Scratch holds the tasks' scratch folders.
	Scratch string
	// opened is when the first task came, by the file system's clock.
	opened time.Time
}

// Tenancy is one task's use of the container.
type Tenancy struct {
	// Scratch is a folder that any user may write to.
	Scratch string

	// replaced has the earlier value of each variable that was set, or nil if it had none.
	replaced map[string]*string
	// spared are the folders in which nothing is removed.
	spared []string
	places []place
}

// Let readies the container for a task.
func (c *Container) Let(task *executorv1.Task) (*Tenancy, error) {
	scratch, err := os.MkdirTemp(c.Scratch, "attempt-")
	if err != nil {
		return nil, fmt.Errorf("make a scratch folder: %w", err)
	}
	info, err := os.Stat(scratch)
	if err := cmp.Or(err, os.Chmod(scratch, fs.ModeSticky|fs.ModePerm)); err != nil {
		return nil, fmt.Errorf("make a scratch folder: %w", err)
	}
	lasting := append(mountPoints(task.GetLastingPaths()), resolve(c.Scratch))
	strange := strangeMounts(mountPoints(task.GetKnownMounts()))
	t := &Tenancy{Scratch: scratch, replaced: map[string]*string{}, spared: slices.Concat(lasting, strange)}
	for _, declared := range startup.DeclaredPaths(task) {
		switch path := locate(startup.LocalPath(declared)); {
		case within(path, lasting):
		case within(path, strange):
			t.places = append(t.places, place{path: path, held: content})
		default:
			t.places = append(t.places, t.survey(path, c.opened))
		}
	}
	if c.opened.IsZero() {
		c.opened = info.ModTime()
	}
	return t, t.setVariables(task.GetEnv())
}

func mountPoints(paths []string) (points []string) {
	for _, path := range paths {
		if !filepath.IsAbs(startup.LocalPath(path)) {
			path = "/" + path // As the kubelet has it.
		}
		points = append(points, resolve(startup.LocalPath(path)))
	}
	return points
}

func (t *Tenancy) setVariables(variables []*executorv1.Variable) error {
	for _, variable := range variables {
		name := variable.GetName()
		if _, noted := t.replaced[name]; !noted {
			t.replaced[name] = nil
			if value, had := os.LookupEnv(name); had {
				t.replaced[name] = &value
			}
		}
		if err := os.Setenv(name, startup.Expand(variable.GetValue(), os.LookupEnv)); err != nil {
			return fmt.Errorf("env %q has a name or a value that no variable can have: %w", name, err)
		}
	}
	return nil
}

// End undoes Let. If it fails, the container is not fit for another task.
func (t *Tenancy) End() error {
	err := os.RemoveAll(t.Scratch)
	for name, value := range t.replaced {
		if value == nil {
			err = errors.Join(err, os.Unsetenv(name))
		} else {
			err = errors.Join(err, os.Setenv(name, *value))
		}
	}
	for _, p := range t.places {
		if p.held == content {
			return fmt.Errorf("%s held files before the step, or is in a volume that was added to the pod, and so cannot be cleared", p.path)
		}
	}
	for _, p := range t.places {
		err = errors.Join(err, t.clear(p))
	}
	return err
}
