//go:build unix

package helm_test

import (
	"strings"
	"testing"

	"github.com/landfall-workflows/landfall/test/harness"
)

// This follows docs/operate/backup.md.
func TestBackupOfThePodIsRestored(t *testing.T) {
	l, release := install(t, harness.Shape{}), harness.ThisRelease(t)
	submit := func(name string) {
		l.CLI(t, "submit", "../../docs/examples/hello.yaml", "--name", name, "--parameter", "name="+name, "--wait")
	}
	submit("before")
	l.CLI(t, "submit", "../../docs/examples/artifacts.yaml", "--name", "stored", "--wait")
	backup := harness.Output(t, l.System.Tool(t, "kubectl", "exec", "deploy/landfall", "--", "/landfall", "backup", "-", "--data-dir", "/data"))
	l.CLI(t, "delete", "stored")
	submit("after")
	if len(l.Pods(t, "after")) != 1 {
		t.Fatal("the later workflow has no pod to leave behind")
	}

	l.Upgrade(t, release, "--reuse-values", "--set", "restore=true")
	l.System.Kubectl(t, "wait", "--for=delete", "pod", "--selector=app.kubernetes.io/component=server", "--timeout", harness.Timeout.String())
	attach := l.System.Tool(t, "kubectl", "attach", "-i", "landfall-restore")
	attach.Stdin = strings.NewReader(backup)
	if said := harness.Output(t, attach); !strings.Contains(said, "Restored") {
		t.Errorf("the restore said %q", said)
	}
	l.Upgrade(t, release, "--reuse-values", "--set", "restore=false")

	l.AwaitLine(t, "before", "Hello, before, from Landfall.")
	if names := l.CLI(t, "list", "--output", "name"); names != "stored\nbefore\n" {
		t.Errorf("the workflows are %q", names)
	}
	if copied := l.CLI(t, "cp", "stored", t.TempDir()); !strings.Contains(copied, "soundings") {
		t.Errorf("cp gave %q", copied)
	}
	// The server's new pod is still the same installation, and so removes the pods that it knows.
	l.CLI(t, "delete", "before")
	harness.Await(t, "the earlier workflow's pod to go", func() bool { return len(l.Pods(t, "before")) == 0 })
	if len(l.Pods(t, "after")) != 1 {
		t.Error("the later workflow's pod was deleted")
	}
}
