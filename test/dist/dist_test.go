//go:build unix

// Package dist_test gets Landfall as its users do, from a fresh clone of the last commit, and runs
// it where there is no checkout.
package dist_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"testing"
)

func run(t *testing.T, dir string, args ...string) string {
	t.Helper()
	command := exec.CommandContext(t.Context(), args[0], args[1:]...)
	command.Dir = dir
	output, err := command.CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v\n%s", command, err, output)
	}
	return string(output)
}

func clone(t *testing.T) (dir, commit string) {
	dir = t.TempDir()
	run(t, "../..", "git", "clone", "--quiet", ".", dir)
	return dir, strings.TrimSpace(run(t, dir, "git", "rev-parse", "HEAD"))
}

// tryAlone removes the clone, and has the program in home tell its version and run a workflow.
func tryAlone(t *testing.T, clone, home, version string) {
	run(t, clone, "cp", "docs/examples/artifacts.yaml", home)
	if err := os.RemoveAll(clone); err != nil {
		t.Fatal(err)
	}
	program := filepath.Join(home, "landfall")
	t.Setenv("DOCKER_HOST", "unix://"+filepath.Join(home, "no-engine")) // The default runtime must need nothing.
	if said := run(t, home, program, "version"); !regexp.MustCompile(version).MatchString(said) {
		t.Errorf("the version is\n%swant a match of %s", said, version)
	}
	if said := run(t, home, program, "run", "artifacts.yaml"); !regexp.MustCompile(`(?m)^artifacts-\w+ Succeeded`).MatchString(said) {
		t.Errorf("the run said\n%s", said)
	}
}

func TestProgramFromTheArchiveRunsAWorkflow(t *testing.T) {
	dir, commit := clone(t)
	run(t, dir, "make", "dist", "VERSION=v1.2.3", "DIST_PLATFORMS="+runtime.GOOS+"/"+runtime.GOARCH)
	dist, home := filepath.Join(dir, "dist"), t.TempDir()
	run(t, dist, "sha256sum", "--check", "checksums.txt")
	run(t, dist, "tar", "-xzf", "landfall_v1.2.3_"+runtime.GOOS+"_"+runtime.GOARCH+".tar.gz", "-C", home)
	tryAlone(t, dir, home, `^landfall: v1\.2\.3\n  Commit: `+commit+` of \S+\n`)
}

func TestProgramFromGoInstallRunsAWorkflow(t *testing.T) {
	dir, commit := clone(t)
	home := t.TempDir()
	t.Setenv("GOBIN", home)
	run(t, dir, "go", "install", "-buildvcs=auto", "./cmd/landfall") // That is the default, whatever GOFLAGS says here.
	tryAlone(t, dir, home, `^landfall: v\S+\n  Commit: `+commit+` of \S+\n`)
}
