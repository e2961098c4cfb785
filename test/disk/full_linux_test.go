// Package disk_test runs a server on a small file system of its own, and fills that.
package disk_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/landfall-workflows/landfall/pkg/client"
	"github.com/landfall-workflows/landfall/pkg/platform/disk"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
	"github.com/landfall-workflows/landfall/test/harness"
)

const (
	succeeded = landfallv1.Phase_PHASE_SUCCEEDED
	// printsMuch logs about 8 MB, and storesMuch stores as much.
	printsMuch = `head -c 6000000 /dev/urandom | base64 -w 4000`
	storesMuch = `head -c 8000000 /dev/urandom > $OUT`
	muchRoom   = 6 << 20
)

func TestMain(m *testing.M) { harness.Main(m) }

// small is a server whose data directory is on a disk of 64 MiB.
type small struct {
	*harness.Landfall

	t      *testing.T
	server *harness.Process
	// outside is a directory on another disk.
	mount, outside string
}

func startSmall(t *testing.T) small {
	t.Parallel()
	s := small{t: t, mount: t.TempDir(), outside: t.TempDir()}
	if err := syscall.Mount("tmpfs", s.mount, "tmpfs", 0, "size=64m"); err != nil {
		harness.Missing(t, "cannot mount a tmpfs, which needs root: "+err.Error())
	}
	t.Cleanup(func() { harness.Check(t, syscall.Unmount(s.mount, syscall.MNT_DETACH)) })
	s.Landfall = &harness.Landfall{Cluster: &harness.Cluster{Namespace: "default"}}
	s.Address, s.server = harness.StartLocalWith(t, "--data-dir", filepath.Join(s.mount, "data"))
	var err error
	s.Client, err = client.Dial(s.Address)
	harness.Check(t, err)
	t.Cleanup(func() { s.Client.Close() })
	return s
}

// fill takes the last byte of the disk, as another program might.
func (s small) fill() {
	file, err := os.OpenFile(filepath.Join(s.mount, "filler"), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	harness.Check(s.t, err)
	defer file.Close()
	for block := make([]byte, 64<<10); err == nil; {
		_, err = file.Write(block)
	}
	if !disk.IsFull(err) {
		s.t.Fatal(err)
	}
}

func (s small) awaitRoom() {
	s.t.Helper()
	harness.Await(s.t, "room on the disk", func() bool { return !disk.SpaceAt(s.mount).Lacks(muchRoom) })
}

// start runs the scripts in order. Each may store the file $OUT, and `gate` waits for openGate.
func (s small) start(name string, scripts ...string) string {
	s.t.Helper()
	var steps, templates strings.Builder
	out := filepath.Join(s.t.TempDir(), name)
	for i, script := range scripts {
		source := fmt.Sprintf("OUT=%s; gate() { echo waiting; until test -e %s/gate; do sleep 0.05; done; }; %s", out, s.outside, script)
		fmt.Fprintf(&steps, "[{name: s%d, template: t%[1]d}],", i)
		fmt.Fprintf(&templates, "{name: t%d, script: {image: alpine, command: [sh], source: %q}, outputs: {artifacts: [{name: out, path: %q, optional: true}]}},", i, source, out)
	}
	return s.Submit(s.t, fmt.Sprintf(`{apiVersion: argoproj.io/v1alpha1, kind: Workflow, metadata: {name: %s},
		spec: {entrypoint: main, templates: [{name: main, steps: [%s]}, %s]}}`, name, &steps, &templates))
}

func (s small) openGate() {
	harness.Check(s.t, os.WriteFile(filepath.Join(s.outside, "gate"), nil, 0o600))
}

// fillUntilRefused goes on filling, since the server frees what it can of its own log.
func (s small) fillUntilRefused() {
	s.t.Helper()
	var output []byte
	harness.Await(s.t, "a submission to be refused", func() bool {
		s.fill()
		var err error
		output, err = s.Command(s.t, "submit", "../../docs/examples/approval.yaml").CombinedOutput()
		return err != nil
	})
	if !strings.Contains(string(output), "the disk is full") {
		s.t.Errorf("it was refused with %q", output)
	}
}

func TestAServerStartsOnAFullDiskAndDeleteMakesRoom(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		script string
		end    func(*harness.Process, testing.TB)
	}{
		"logs, after a stop":      {printsMuch, (*harness.Process).Stop},
		"artifacts, after a kill": {storesMuch, (*harness.Process).Kill},
	} {
		t.Run(name, func(t *testing.T) {
			s := startSmall(t)
			s.Wait(t, s.start("large", c.script), succeeded)
			s.Wait(t, s.start("kept", "echo kept"), succeeded)
			c.end(s.server, t)
			s.fill()
			s.server.Start(t)

			if logs := s.CLI(t, "logs", "kept"); !strings.HasSuffix(logs, ": kept\n") {
				t.Errorf("the logs are %q", logs)
			}
			s.fillUntilRefused()
			s.CLI(t, "delete", "large")
			s.awaitRoom()
			s.Wait(t, s.start("later", "echo later > $OUT"), succeeded)
		})
	}
}

func TestWorkWaitsForRoomAndLosesNothing(t *testing.T) {
	s := startSmall(t)
	ended := filepath.Join(s.outside, "ended")
	name := s.start("open", "echo stored > $OUT; gate; seq 20000; touch "+ended, "echo next")
	s.AwaitLine(t, name, "waiting")
	s.fill()
	s.openGate()
	harness.Await(t, "the command to end", func() bool { return os.Remove(ended) == nil })
	harness.Await(t, "the log to say why work waits", func() bool { return strings.Contains(s.server.Log(t), "the disk is full") })

	harness.Check(t, os.Remove(filepath.Join(s.mount, "filler")))
	s.Wait(t, name, succeeded)
	if lines := s.Logs(t, name); len(lines) != 20002 || !slices.Equal(lines[20000:], []string{"20000", "next"}) {
		t.Errorf("got %d lines", len(lines))
	}
	if copied := s.CLI(t, "cp", name, t.TempDir()); !strings.Contains(copied, "out.tgz") {
		t.Errorf("cp gave %q", copied)
	}
}

func TestDeletingAWorkflowThatStillWritesMakesRoom(t *testing.T) {
	s := startSmall(t)
	name := s.start("runaway", printsMuch+"; echo printed; while sleep 0.05; do seq 1000; done")
	s.AwaitLine(t, name, "printed")
	s.fillUntilRefused()
	s.CLI(t, "delete", name)
	s.awaitRoom()
	s.Wait(t, s.start("later", "true"), succeeded)
}
