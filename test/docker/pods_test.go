package docker_test

import (
	"archive/tar"
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/moby/moby/client"

	"github.com/landfall-workflows/landfall/pkg/platform/containers"
	"github.com/landfall-workflows/landfall/test/harness"
)

// runOn prepares a `landfall run` whose temporary files, and so its lock, are in the directory that it also returns.
func runOn(t *testing.T, engine *harness.Engine, args ...string) (*exec.Cmd, string) {
	temp := t.TempDir()
	run := engine.Command(t, harness.Binary(t), append([]string{"run", "--runtime", "docker"}, args...)...)
	run.Env = append(run.Env, "TMPDIR="+temp)
	return run, temp
}

// leftBy lists the containers and volumes of the run that had a temporary directory.
func leftBy(t *testing.T, engine *harness.Engine, temp string) []string {
	const lock = ` {{.Label "landfall.io/lock"}}`
	all := engine.Docker(t, "ps", "--all", "--format", "{{.State}} {{.Names}}"+lock) + "\n" + engine.Docker(t, "volume", "ls", "--format", "volume {{.Name}}"+lock)
	return slices.DeleteFunc(strings.Split(all, "\n"), func(line string) bool { return !strings.Contains(line, " "+temp+"/") })
}

func succeedsAndLeavesNothing(t *testing.T, engine *harness.Engine, run *exec.Cmd, temp string) {
	t.Helper()
	if output, err := run.CombinedOutput(); err != nil {
		t.Errorf("%v:\n%s", err, output)
	}
	if left := leftBy(t, engine, temp); len(left) > 0 {
		t.Errorf("the run has left %q", left)
	}
}

// importBareImage makes an image that has one program, cp, and a user who is not root.
func importBareImage(t *testing.T, engine *harness.Engine) string {
	const name = "landfall-test-bare:1"
	program := harness.Output(t, engine.Command(t, "docker", "run", "--rm", "--network", "none", "busybox", "cat", "/bin/busybox"))
	var layer bytes.Buffer
	writer := tar.NewWriter(&layer)
	harness.Check(t, writer.WriteHeader(&tar.Header{Name: "cp", Mode: 0o755, Size: int64(len(program))}))
	_, err := writer.Write([]byte(program))
	harness.Check(t, err)
	harness.Check(t, writer.Close())
	command := engine.Command(t, "docker", "import", "--change", "USER 4321", "--change", `ENTRYPOINT ["/cp"]`, "-", name)
	command.Stdin = &layer
	harness.Output(t, command)
	t.Cleanup(func() { engine.Docker(t, "rmi", name) })
	return name
}

func TestPodsHaveTheirVariablesVolumesUsersAndArtifacts(t *testing.T) {
	onEachEngine(t, func(t *testing.T, engine *harness.Engine) {
		dir := t.TempDir()
		harness.Check(t, os.WriteFile(filepath.Join(dir, "file"), []byte("mine"), 0o644))
		run, temp := runOn(t, engine, "testdata/files.yaml", "--env", "PASSED", "--allow", "hostPath="+dir, "-p", "dir="+dir, "-p", "bare-image="+importBareImage(t, engine))
		run.Env = append(run.Env, "PASSED=on-purpose", "PRIVATE=by-mistake")
		succeedsAndLeavesNothing(t, engine, run, temp)
	})
}

func TestContainersReachEachOtherAndDaemons(t *testing.T) {
	onEachEngine(t, func(t *testing.T, engine *harness.Engine) {
		run, temp := runOn(t, engine, "testdata/network.yaml")
		succeedsAndLeavesNothing(t, engine, run, temp)
	})
}

// The relay could not make its socket if a step that is not root's had started first.
func TestPodmanGivesNoVolumeToItsFirstUser(t *testing.T) {
	engine := harness.StartEngine(t, "podman")
	for _, variable := range engine.Env(t) {
		name, value, _ := strings.Cut(variable, "=")
		t.Setenv(name, value)
	}
	podman, err := containers.Find(t.Context())
	harness.Check(t, err)
	defer podman.Close()
	made, err := podman.VolumeCreate(t.Context(), client.VolumeCreateOptions{})
	harness.Check(t, err)
	defer engine.Docker(t, "volume", "rm", made.Volume.Name)
	if owner := engine.Docker(t, "run", "--rm", "--network=none", "--user=1000", "--volume", made.Volume.Name+":/v", "busybox", "stat", "-c%u", "/v"); owner != "0" {
		t.Errorf("the volume now belongs to user %s", owner)
	}
}
