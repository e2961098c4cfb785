//go:build unix

package shell

import (
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"

	"github.com/landfall-workflows/landfall/executor/internal/files"
	"github.com/landfall-workflows/landfall/executor/internal/proc"
	"github.com/landfall-workflows/landfall/executor/startup"
	executorv1 "github.com/landfall-workflows/landfall/proto/landfall/executor/v1"
)

func searchPath() string {
	dirs := cmp.Or(os.Getenv("PATH"), proc.DefaultPath)
	if files.IsDir(startup.ShellDir) {
		dirs += ":" + startup.ShellDir
	}
	return dirs
}

// findShell also looks where the step's own PATH may not.
func findShell() string {
	for _, name := range []string{"bash", "sh"} {
		for _, dir := range filepath.SplitList(searchPath() + ":/bin:/usr/bin:/busybox") {
			if path, err := exec.LookPath(filepath.Join(dir, name)); err == nil && filepath.IsAbs(path) {
				return path
			}
		}
	}
	return ""
}

// shellLine skips bash's start-up files, which would give it other variables than the command has.
func shellLine(path string) []string {
	if filepath.Base(path) == "bash" {
		return []string{path, "--norc"}
	}
	return []string{path}
}

// writeRerun takes its own directory off the PATH again, in case the command has the same name.
func writeRerun(dir string, around *executorv1.Surroundings) error {
	workingDir, err := os.Getwd()
	if err != nil {
		workingDir = "." // The command has removed it.
	}
	script := fmt.Sprintf("#!%s\nPATH=${PATH#%s}\ncd %s && exec %s \"$@\"\n",
		around.GetShellPath(), startup.ShellLine(dir+":"), startup.ShellLine(workingDir), startup.ShellLine(around.GetCommand()...))
	return os.WriteFile(filepath.Join(dir, startup.RerunName), []byte(script), 0o755)
}
