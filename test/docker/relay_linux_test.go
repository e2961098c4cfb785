package docker_test

import (
	"crypto/rand"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/landfall-workflows/landfall/test/harness"
)

// volumeAt names the volume that a container has at a path.
func volumeAt(t *testing.T, engine *harness.Engine, container, path string) string {
	return engine.Docker(t, "inspect", "--format", `{{range .Mounts}}{{if eq .Destination "`+path+`"}}{{.Name}}{{end}}{{end}}`, container)
}

// ownBuild makes a Landfall use an executor's volume that no other does, since the CA bundle is part of its content.
func ownBuild(t *testing.T) string {
	bundle := filepath.Join(t.TempDir(), "bundle")
	harness.Check(t, os.WriteFile(bundle, []byte(rand.Text()), 0o600))
	return "SSL_CERT_FILE=" + bundle
}

func TestTheRelayAndTheExecutorsVolumeAreRemade(t *testing.T) {
	onUsualEngines(t, func(t *testing.T, engine *harness.Engine) {
		build, workflow := ownBuild(t), "relay-"+strings.ToLower(rand.Text()[:8])
		address, server := engine.StartServerWith(t, []string{build})
		landfall := func(args ...string) *exec.Cmd {
			return engine.Command(t, harness.Binary(t), append(args, "--server", address)...)
		}
		submit := landfall("submit", "--name", workflow, "-")
		submit.Stdin = strings.NewReader(sideBySide("", `image: busybox, command: [sh, -c, '
			rm -rf /.landfall/executor/bin /.landfall/relay/* 2>/dev/null; ls /.landfall/executor /.landfall/relay;
			echo waiting; until test -e /tmp/go; do sleep 0.1; done; echo heard']`))
		harness.Output(t, submit)
		harness.Await(t, "the step", func() bool { return strings.Contains(harness.Output(t, landfall("logs", workflow)), "waiting") })
		step := engine.Docker(t, "ps", "--quiet", "--filter", "name="+workflow)
		programs, socket := volumeAt(t, engine, step, "/.landfall/executor"), volumeAt(t, engine, step, "/.landfall/relay")
		relays := []string{"ps", "--all", "--quiet", "--filter", "label=landfall.io/relay=" + strings.TrimPrefix(socket, "landfall-relay-")}

		_ = engine.Command(t, "docker", "rm", "--force", engine.Docker(t, relays...)).Run() // The engine and Landfall race it.
		engine.Docker(t, "exec", step, "touch", "/tmp/go")
		harness.Output(t, landfall("wait", workflow))
		requireSaid(t, landfall("logs", workflow), ": bin\n", ": collector.sock\n", ": heard\n")

		server.Kill(t)
		harness.Await(t, "the relay of a killed server to go", func() bool { return engine.Docker(t, relays...) == "" })
		server.Start(t)
		harness.Await(t, "the step's container to go", func() bool { return engine.Docker(t, "ps", "--all", "--quiet", "--filter", "name="+workflow) == "" })
		server.Stop(t)
		if left := engine.Docker(t, relays...) + engine.Docker(t, "volume", "ls", "--quiet", "--filter", "name="+socket); left != "" {
			t.Errorf("a stopped server has left %s", left)
		}

		// This is what a kill during the upload leaves. Two Landfalls then race to mend it.
		engine.Docker(t, "run", "--rm", "--network=none", "--volume", programs+":/v", "busybox", "sh", "-c", "rm -rf /v/bin; mkdir /v/upload-X; touch /v/upload-X/landfall")
		var runs sync.WaitGroup
		for range 2 {
			run := runCommand(t, engine, sideBySide("", `image: busybox, command: [sh, -c, 'test ! -e /.landfall/executor/upload-X']`), build)
			runs.Go(func() {
				if said, err := run.CombinedOutput(); err != nil {
					t.Errorf("%v\n%s", err, said)
				}
			})
		}
		runs.Wait()
		_ = engine.Command(t, "docker", "volume", "rm", programs).Run() // Another test's Landfall may have pruned it.
	})
}
