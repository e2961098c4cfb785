package programs

import (
	"debug/buildinfo"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"runtime/debug"

	"github.com/landfall-workflows/landfall/executor/startup"
	"github.com/landfall-workflows/landfall/pkg/platform/version"
)

// addCompanions adds the two programs that a release archive has in a directory beside `landfall`.
func (p *Programs) addCompanions(arch string) error {
	self, err := os.Executable()
	if err == nil {
		self, err = filepath.EvalSymlinks(self) // Package managers put only a link on the PATH.
	}
	if err != nil {
		return fmt.Errorf("find this program, beside which the executor is kept: %w", err)
	}
	home := filepath.Dir(self)
	for _, name := range []string{startup.ExecutorName, startup.ToolboxName} {
		source := filepath.Join(home, startup.CompanionsDir(arch), name)
		if err := checkCompanion(source); err != nil {
			return fmt.Errorf("containers need Landfall's executor for linux/%s, but %w.\n"+
				"A release archive has it: keep that directory beside landfall. After `go install`, run this in the checkout that you installed from:\n"+
				"  go run ./deploy/release -executor %s -dir \"%s\"", arch, err, arch, home)
		}
		if err := p.add(name, source); err != nil {
			return err
		}
	}
	p.start = func(dir string) (executor, toolbox []string) {
		return []string{path.Join(dir, startup.ExecutorName)}, []string{path.Join(dir, startup.ToolboxName)}
	}
	return nil
}

// checkCompanion refuses what an earlier installation has left, which may not do what this Landfall asks of it.
func checkCompanion(source string) error {
	theirs, err := buildinfo.ReadFile(source)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return fmt.Errorf("there is no %s", source)
	case err != nil:
		return err
	}
	const unknown = "(devel)"
	if ours, ok := debug.ReadBuildInfo(); ok && ours.Main.Version != unknown && theirs.Main.Version != unknown && ours.Main.Version != theirs.Main.Version {
		return fmt.Errorf("%s is of version %s, and this is %s", source, theirs.Main.Version, version.String())
	}
	return nil
}
