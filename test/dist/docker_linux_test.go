package dist_test

import (
	"os"
	"path/filepath"
	"regexp"
	"testing"

	"github.com/landfall-workflows/landfall/test/harness"
)

func TestMain(m *testing.M) { harness.Main(m) }

// That is what `go install` gives wherever a C compiler is installed.
func TestProgramThatIsLinkedToTheCLibraryRunsInImagesWithoutIt(t *testing.T) {
	engine, home := harness.StartEngine(t, "docker"), t.TempDir()
	t.Setenv("GOBIN", home)
	t.Setenv("CGO_ENABLED", "1")
	run(t, "../..", "go", "install", "./cmd/landfall")
	program := filepath.Join(home, "landfall")
	if said := run(t, home, "ldd", program); !regexp.MustCompile(`libc\.`).MatchString(said) {
		t.Fatalf("the program needs no C library:\n%s", said)
	}
	command := engine.Command(t, program, "run", "--runtime", "docker", "testdata/no-libc.yaml")
	command.Stderr = os.Stderr
	t.Log(harness.Output(t, command))
}
