package podmanager

import (
	"os"
	"path/filepath"
	"testing"
)

func TestAServersWorkingDirectoryIsNotForItsWorkflows(t *testing.T) {
	here, err := os.Getwd()
	if err != nil {
		t.Fatal(err)
	}
	t.Setenv("TMPDIR", t.TempDir()) // The checkout may be in the temporary directory.
	for _, temporary := range []bool{true, false} {
		allowed, _ := Allow(nil, temporary)
		if err := allowed.HostPath(filepath.Join(here, "data")); temporary != (err == nil) {
			t.Errorf("temporary: %v: got %v", temporary, err)
		}
	}
}
