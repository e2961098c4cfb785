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
	writable := "/tmp, $HOME"
	if c == Landlock {
		writable = "$TMPDIR, $HOME"
	}
	return "this step was confined, and could write only to its own " + writable + " and declared paths. " + confinementAdvice
}

const confinementAdvice = "If it needs more, use --runtime docker, or --runtime process to run it unconfined"

// confine adds to a finished plan.
func (p *planner) confine(plan *startup.Plan) error {
	plan.Isolate = p.options.Confinement == Namespaces
	hidden := p.hidden()
	plan.Confinement = &startup.Confinement{Hidden: hidden, Visible: p.visible(hidden)}
	if plan.Stage != nil {
		plan.Stage.Dirs = []string{p.dir.path(startup.DataDir)}
		for _, spec := range p.launch.Stage.Mounts {
			plan.Stage.Dirs = append(plan.Stage.Dirs, p.volumes[spec.Name].path)
		}
	}
	if !plan.Isolate {
		for _, containers := range [][]startup.Container{plan.Init, plan.Containers} {
			for i := range containers {
				if err := p.linkMissingDirs(&containers[i]); err != nil {
					return fmt.Errorf("container %q: %w. %s", containers[i].Name, err, confinementAdvice)
				}
			}
		}
	}
	return p.dir.mark(confinedFile)
}

// hidden are Landfall's directories, which hold other steps' Secrets, and the sockets that would let a step act as the user.
func (p *planner) hidden() []string {
	paths, _ := filepath.Glob(filepath.Join(os.TempDir(), "landfall-[0-9]*")) // Those of other runs. The pattern is valid.
	paths = append(paths, p.options.DataDir)
	if home, err := os.UserHomeDir(); err == nil {
		paths = append(paths, filepath.Join(home, ".landfall"))
	}
	if _, passed := p.options.Grants.Env[agentVariable]; !passed {
		paths = append(paths, os.Getenv(agentVariable))
	}
	return slices.DeleteFunc(paths, isRelative)
}

const agentVariable = "SSH_AUTH_SOCK"

// visible is what a step needs even if it is under /tmp or /run: the user's directory and programs, and the machine's DNS.
func (p *planner) visible(hidden []string) []string {
	usersDir, _ := os.Getwd() // It may have been removed.
	resolver, _ := filepath.EvalSymlinks("/etc/resolv.conf")
	paths := append(filepath.SplitList(os.Getenv("PATH")), usersDir, resolver, filepath.Dir(resolver),
		os.Getenv("SSL_CERT_FILE"), os.Getenv("SSL_CERT_DIR"), p.options.Grants.Env[agentVariable], p.options.Grants.Env["HOME"])
	for _, c := range slices.Concat(p.Pod.Spec.InitContainers, p.Pod.Spec.Containers) {
		for _, path := range []string{c.Command[0], c.WorkingDir} {
			if path == p.options.Command[0] || !leadsInto(path, hidden) { // A manifest cannot uncover anything.
				paths = append(paths, path)
			}
		}
	}
	paths = slices.DeleteFunc(paths, isRelative)
	for i, path := range paths {
		paths[i] = filepath.Clean(path)
	}
	return paths
}

func leadsInto(path string, dirs []string) bool {
	path, _ = filepath.EvalSymlinks(path) // One that is missing leads nowhere.
	return slices.ContainsFunc(dirs, func(dir string) bool {
		dir, err := filepath.EvalSymlinks(dir)
		return err == nil && strings.HasPrefix(path+"/", dir+"/")
	})
}

func isRelative(path string) bool { return !filepath.IsAbs(path) }

// linkMissingDirs makes a mount of each directory that a container needs and the machine lacks, since
// Landlock can give a step only a directory that exists.
func (p *planner) linkMissingDirs(c *startup.Container) error {
	needed := slices.Clone(c.Outputs)
	if c.WorkingDir != "" {
		needed = append(needed, filepath.Join(c.WorkingDir, "anything"))
	}
	for i, path := range needed {
		if slices.ContainsFunc(c.Mounts, func(m startup.Mount) bool { return strings.HasPrefix(path+"/", m.Target+"/") }) {
			continue
		}
		dir := filepath.Dir(path)
		if missing := outermostMissing(dir); missing != "" {
			source := p.dir.path(startup.DataDir, "linked", url.PathEscape(missing))
			if err := os.MkdirAll(source, 0o755); err != nil {
				return err
			}
			c.Mounts = append(c.Mounts, startup.Mount{Source: source, Target: missing})
		} else if info, err := os.Stat(dir); i < len(c.Outputs) && (err != nil || info.Mode()&fs.ModeSticky == 0) {
			return fmt.Errorf("without namespaces, a confined step cannot be allowed to create %s and nothing else in %s: "+
				"declare a path in /tmp, in a volume or in a new directory", path, dir)
		}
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
