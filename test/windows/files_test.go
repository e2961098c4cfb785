package windows

import (
	"crypto/rand"
	"os"
	"path/filepath"
	"testing"

	"github.com/landfall-workflows/landfall/executor/startup"
	executorv1 "github.com/landfall-workflows/landfall/proto/landfall/executor/v1"
	"github.com/landfall-workflows/landfall/services/collector"
	"github.com/landfall-workflows/landfall/test/harness"
)

// Under Wine, and on GitHub's machines, the current drive is not C.
func TestThreeSpellingsOfAPathAreOnePlace(t *testing.T) {
	r, name := newRig(t, collector.Config{}), rand.Text()
	task := command("cmd", "/c", `echo here> C:\Windows\Temp\`+name)
	defer func() { r.succeed(t, command("cmd", "/c", `del C:\Windows\Temp\`+name)) }()
	for _, dir := range []string{`/Windows/Temp/`, `C:\Windows\Temp\`, `C:/Windows/Temp/`} {
		task.OutputParameters = append(task.OutputParameters, &executorv1.OutputFile{Name: dir, Path: dir + name})
	}
	parameters := r.succeed(t, task).GetParameters()
	for i := range task.GetOutputParameters() {
		if parameters[i].GetValue() != "here" {
			t.Errorf("got %v", parameters[i])
		}
	}
	r.succeed(t, command("/Windows/System32/whoami"))
}

func TestOutputFilesAreReadAsWindowsToolsWriteThem(t *testing.T) {
	r, path := newRig(t, collector.Config{}), windowsPath(filepath.Join(t.TempDir(), "out"))
	for encoding, content := range map[string]string{
		"UTF-8":        "68c3a90d0a",
		"marked UTF-8": "efbbbf68c3a90d0a",
		"UTF-16LE":     "fffe6800e9000d000a00",
		"UTF-16BE":     "feff006800e9000d000a",
	} {
		task := command(probe("write", path, content)...)
		task.OutputParameters = []*executorv1.OutputFile{{Name: "out", Path: path}}
		if got := r.succeed(t, task).GetParameters()[0].GetValue(); got != "hé" {
			t.Errorf("%s was read as %q", encoding, got)
		}
	}
}

func TestInitContainerMayRunTwice(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "files") // It makes that itself.
	for range 2 {
		if output, err := program(startup.WindowsExecutorName, startup.InstallCommand, windowsPath(dir)).CombinedOutput(); err != nil {
			t.Fatalf("%v: %s", err, output)
		}
	}
	for _, name := range []string{startup.WindowsExecutorName, startup.ScratchName} {
		_, err := os.Stat(filepath.Join(dir, name))
		harness.Check(t, err)
	}
}
