package mountns

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/landfall-workflows/landfall/executor/internal/files"
	"github.com/landfall-workflows/landfall/executor/startup"
)

// Where a confined container finds what is Landfall's, whatever its volumes cover.
const (
	ownDir     = "/.landfall"
	ownScratch = ownDir + "/scratch"
	ownHome    = ownDir + "/home"
	// coveredDir has the user's directory and those in PATH, if a volume is mounted over them.
	coveredDir = ownDir + "/covered"
)

// MountProc gives a supervisor, which has mount and PID namespaces of its own, a /proc that shows only its pod.
func MountProc() error {
	// As a slave it would receive the machine's later mounts, and those would be writable.
	if err := unix.Mount("", "/", "", unix.MS_REC|unix.MS_PRIVATE, ""); err != nil {
		return os.NewSyscallError("mount", err)
	}
	return os.NewSyscallError("mount /proc", unix.Mount("proc", "/proc", "proc", unix.MS_NOSUID|unix.MS_NODEV|unix.MS_NOEXEC, ""))
}

// Confine is like Enter, but the container can write only to its volumes and to what is kept in the
// directory called private, and nothing is written back.
func Confine(c startup.Container, rules startup.Confinement, private string, p *Process) error {
	mounts := resolveSources(append(slices.Clone(c.Mounts), p.moveOwnFiles(private)...))
	exceptions := exceptionsOf(rules)
	v := &view{private: hostRoot + private, omitted: omitted(c)}
	if err := errors.Join(os.MkdirAll(filepath.Join(private, "home"), 0o700), enterEmptyRoot(filepath.Join(private, "root"))); err != nil {
		return fmt.Errorf("make a mount namespace: %w", err)
	}
	if err := v.showMachine(exceptions); err != nil {
		return fmt.Errorf("make the machine read-only: %w", err)
	}
	if err := v.addDeclaredPaths(c, mounts, p); err != nil {
		return err
	}
	if !files.IsDir(p.Dir) {
		p.Dir = "/"
	}
	return v.seal()
}

// moveOwnFiles gives the mounts for the executor and its directories, and adapts p to them.
func (p *Process) moveOwnFiles(private string) []startup.Mount {
	executor := filepath.Join(ownDir, "bin", filepath.Base(p.Argv[0]))
	mounts := []startup.Mount{
		{Source: p.Argv[0], Target: executor, ReadOnly: true},
		{Source: p.Scratch, Target: ownScratch},
		{Source: filepath.Join(private, "home"), Target: ownHome},
	}
	for i, variable := range p.Env {
		p.Env[i] = strings.Replace(variable, "="+p.Scratch+"/", "="+ownScratch+"/", 1)
	}
	p.Argv[0], p.Scratch = executor, ownScratch
	p.SetDefault("HOME", ownHome)
	return mounts
}

// resolveSources must precede the change of root, after which a link would lead elsewhere.
func resolveSources(mounts []startup.Mount) []startup.Mount {
	for i := range mounts {
		mounts[i].Source = files.Resolve(mounts[i].Source)
	}
	return mounts
}

// exception is a path to hide, or one to show although it lies in a directory that is private or hidden.
type exception struct {
	path string
	// source is empty for one to hide.
	source string
}

// exceptionsOf puts each path before those inside it, so that the innermost decides.
func exceptionsOf(rules startup.Confinement) (all []exception) {
	for _, path := range rules.Visible {
		if resolved, err := filepath.EvalSymlinks(path); err == nil {
			all = append(all, exception{resolved, resolved}, exception{path, resolved})
		}
	}
	for _, path := range rules.Hidden {
		all = append(all, exception{path: files.Resolve(path)})
	}
	slices.SortStableFunc(all, func(a, b exception) int { return cmp.Compare(a.path, b.path) })
	return slices.Compact(all)
}

// omitted lists the machine's entries that are in the way of a declared path.
func omitted(c startup.Container) (entries []string) {
	for _, path := range c.Outputs {
		entries = append(entries, entryOnTheWay(path))
	}
	for _, m := range c.Mounts {
		if !files.Exists(m.Target) || files.IsDir(m.Target) != files.IsDir(m.Source) {
			entries = append(entries, entryOnTheWay(m.Target))
		}
	}
	return slices.DeleteFunc(entries, func(entry string) bool { return !files.Exists(entry) })
}

// entryOnTheWay is path or its ancestor, in the innermost directory that exists.
func entryOnTheWay(path string) string {
	for !files.IsDir(filepath.Dir(path)) {
		path = filepath.Dir(path)
	}
	return filepath.Join(files.Resolve(filepath.Dir(path)), filepath.Base(path))
}

func (v *view) showMachine(exceptions []exception) error {
	v.omitted = append(v.omitted, ownDir)
	if err := v.showRoot(); err != nil {
		return err
	}
	// A read-only mount protects neither a device nor a socket, and /run has those of the machine's services.
	if err := v.makeDev(); err != nil {
		return err
	}
	for _, dir := range []string{"/tmp", "/var/tmp", "/run"} {
		if err := v.mountEmpty(dir); err != nil {
			return err
		}
	}
	for _, e := range exceptions {
		var err error
		switch exists := files.Exists(e.path); {
		case e.source == "" && exists:
			err = v.hide(e.path)
		case e.source != "" && !exists && !files.Within(e.path, v.omitted...):
			err = v.mount(hostRoot+e.source, e.path, machineAttributes)
		}
		if err != nil && !errors.Is(err, fs.ErrPermission) { // What the user cannot reach needs no exception.
			return err
		}
	}
	return nil
}

func (v *view) addDeclaredPaths(c startup.Container, mounts []startup.Mount, p *Process) error {
	var targets []string
	for _, m := range mounts {
		targets = append(targets, files.Resolve(m.Target))
	}
	created := slices.Clone(c.Outputs)
	if c.WorkingDir != "" && !files.Within(files.Resolve(c.WorkingDir), targets...) {
		created = append(created, filepath.Join(c.WorkingDir, "anything"))
	}
	for _, path := range slices.Sorted(slices.Values(created)) {
		if err := v.allowCreation(path); err != nil {
			return fmt.Errorf("make a private view of %s: %w", filepath.Dir(path), err)
		}
	}
	if err := v.keepUsable(p, c.WorkingDir == "", targets); err != nil {
		return err
	}
	for _, m := range mounts {
		var attributes uint64
		if m.ReadOnly {
			attributes = unix.MOUNT_ATTR_RDONLY
		}
		if err := v.mount(hostRoot+m.Source, m.Target, attributes); err != nil {
			return fmt.Errorf("mount a volume at %s: %w", m.Target, err)
		}
	}
	if c.WorkingDir == "" {
		return nil
	}
	if err := os.MkdirAll(c.WorkingDir, 0o755); err != nil {
		return fmt.Errorf("make its workingDir: %w", err)
	}
	return nil
}

// keepUsable gives another path to the user's directory and programs, if mounts are about to cover them.
func (v *view) keepUsable(p *Process, inUsersDir bool, targets []string) (err error) {
	translate := func(dir string) string {
		resolved := files.Resolve(dir)
		if !files.Within(resolved, targets...) || !files.IsDir(resolved) {
			return dir
		}
		err = cmp.Or(err, v.mount(resolved, coveredDir+resolved, 0))
		return coveredDir + resolved
	}
	if inUsersDir {
		p.Dir = translate(p.Dir)
	}
	p.extendPath(translate)
	return err
}
