//go:build unix

package relay

import (
	"errors"
	"os"
	"path/filepath"
	"testing"
)

func TestTheFirstUploadToBePublishedStaysAndAllOthersGo(t *testing.T) {
	t.Chdir(t.TempDir())
	upload := func(name string) {
		if err := errors.Join(os.Mkdir(name, 0o755), os.WriteFile(filepath.Join(name, "program"), []byte(name), 0o755)); err != nil {
			t.Fatal(err)
		}
	}
	if err := Publish("absent", "bin"); err == nil {
		t.Error("an upload that never arrived was published")
	}
	upload("killed")
	for _, name := range []string{"winner", "loser"} {
		upload(name)
		err := Publish(name, "bin")
		program, _ := os.ReadFile("bin/program")
		if left, _ := filepath.Glob("*"); err != nil || string(program) != "winner" || len(left) != 1 {
			t.Errorf("after the %s: %v, with the program %q and the directories %q", name, err, program, left)
		}
	}
}
