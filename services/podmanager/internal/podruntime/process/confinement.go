package process

import (
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/landfall-workflows/landfall/executor/startup"
)

// Confinement is what keeps steps from changing the machine.
type Confinement int

// The kinds of confinement, from none to the best.
const (
	Unconfined Confinement = iota
	// Landlock denies access to files, but cannot give a step paths of its own.
	Landlock
	// Namespaces give a step its own mounts and process IDs.
	Namespaces
)

// FindConfinement returns the best that this machine allows, by trying each. command is that of Options.
func FindConfinement(command []string) (Confinement, error) {
	if runtime.GOOS != "linux" {
		return Unconfined, errors.New("only Linux can confine a process")
	}
	dir, err := os.MkdirTemp("", "landfall-")
	if err != nil {
		return Unconfined, err
	}
	defer discard(dir)
	rules := &startup.Confinement{Hidden: []string{dir}}
	noNamespaces := fmt.Errorf("%s is off", EnvIsolation)
	if os.Getenv(EnvIsolation) != "off" {
		if noNamespaces = tryPod(dir, startup.Plan{Executor: command, Isolate: true, Confinement: rules}); noNamespaces == nil {
			return Namespaces, nil
		}
	}
	if err := tryPod(dir, startup.Plan{Executor: command, Confinement: rules}); err != nil {
		return Unconfined, fmt.Errorf("this machine allows neither namespaces (%w) nor Landlock (%w)", noNamespaces, err)
	}
	return Landlock, nil
}

// failureNote is for a step that has failed, perhaps because it was confined.
func (c Confinement) failureNote() string {
	if c == Landlock {
		return "this step was confined, and could write only to its own $TMPDIR, $HOME and declared paths. An output such as /tmp/out " +
			"is a link, which mkdir, cp and mv refuse: declare one in a new directory, such as /tmp/outputs/out. " + confinementAdvice
	}
	return "this step was confined, and could write only to its own /tmp, $HOME and declared paths. " + confinementAdvice
}

const confinementAdvice = "If it needs more, use --runtime docker, or --runtime process to run it unconfined"

// confine adds to a finished plan.
func (p *planner) confine(plan *startup.Plan) error {
	plan.Isolate = p.options.Confinement == Namespaces
	plan.Confinement = p.readablePaths()
	if plan.Stage != nil {
		plan.Stage.Dirs = []string{p.dir.path(startup.DataDir)}
		for _, spec := range p.launch.Stage.Mounts {
			plan.Stage.Dirs = append(plan.Stage.Dirs, p.volumes[spec.Name].path)
		}
	}
	if !plan.Isolate {
		for _, containers := range [][]startup.Container{plan.Init, plan.Containers} {
			for i := range containers {
				if err := p.linkDeclaredPaths(&containers[i]); err != nil {
					return fmt.Errorf("container %q: %w", containers[i].Name, err)
				}
			}
		}
	}
	return p.dir.mark(confinedFile)
}

// linkDeclaredPaths makes a mount of each path that a container will create. Landlock could let it create one
// itself only by letting it overwrite all else in that directory.
func (p *planner) linkDeclaredPaths(c *startup.Container) error {
	paths := append(slices.Clone(c.Outputs), c.WorkingDir)
	slices.Sort(paths)
	for _, path := range slices.Backward(paths) { // A path inside an output shows that to be a directory.
		if path == "" || slices.ContainsFunc(c.Mounts, func(m startup.Mount) bool { return strings.HasPrefix(path+"/", m.Target+"/") }) {
			continue
		}
		dir := filepath.Dir(path)
		if path == c.WorkingDir {
			dir = path
		}
		var link startup.Mount
		if missing := outermostMissing(dir); missing != "" {
			dir = p.dir.path(startup.DataDir, "linked", url.PathEscape(missing))
			link = startup.Mount{Source: dir, Target: missing}
		} else if path != c.WorkingDir { // The link leads nowhere until the command writes to it.
			dir = filepath.Join(c.Scratch, "outputs", url.PathEscape(dir))
			link = startup.Mount{Source: filepath.Join(dir, filepath.Base(path)), Target: path}
		} else {
			continue
		}
		if err := os.MkdirAll(dir, 0o755); err != nil {
			return err
		}
		c.Mounts = append(c.Mounts, link)
	}
	return nil
}

// outermostMissing is empty if dir exists. Another pod's mount, which is a link for as long as that runs, counts as missing.
func outermostMissing(dir string) (missing string) {
	for ; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		_, err := os.Lstat(dir)
		if source, _ := os.Readlink(dir); errors.Is(err, fs.ErrNotExist) || strings.Contains(source, "/"+podsDir+"/") {
			missing = dir
		}
	}
	return missing
}
