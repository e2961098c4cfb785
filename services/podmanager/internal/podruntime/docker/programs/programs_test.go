package programs

import (
	"slices"
	"strings"
	"testing"

	"github.com/landfall-workflows/landfall/executor/startup"
)

func TestAMissingExecutorComesWithTheCommandThatBuildsIt(t *testing.T) {
	_, err := Find("s390x")
	if err == nil || !strings.Contains(err.Error(), "linux_s390x") || !strings.Contains(err.Error(), `go run ./deploy/release -executor s390x -dir "`) {
		t.Errorf("got %v", err)
	}
}

func TestLibrariesAreTheFilesWithMappedCode(t *testing.T) {
	got := executableFiles(`00400000-00500000 r-xp 00000000 fe:00 1  /home/a b/landfall
7f00-7f01 r--p 00000000 fe:00 2  /usr/lib/locale/locale-archive
7f01-7f02 r-xp 00026000 fe:00 3  /usr/lib/libc.so.6
7f02-7f03 r-xp 00036000 fe:00 3  /usr/lib/libc.so.6
7f03-7f04 r-xp 00000000 00:00 0  [vdso]
`)
	if want := []string{"/home/a b/landfall", "/usr/lib/libc.so.6"}; !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}

func TestPreloadedLibrariesAreKeptFromTheLoader(t *testing.T) {
	p := Programs{start: func(dir string) (_, _ []string) { return startup.ThroughLoader(dir), nil }}
	for _, c := range []struct{ image, container, want string }{
		{"A=1", "B=2", "B=2"},
		{"LD_PRELOAD=a.so", "B=2", "B=2 LD_PRELOAD= LANDFALL_PRELOAD=a.so"},
		{"LD_PRELOAD=a.so", "LD_PRELOAD=b.so", "LD_PRELOAD= LANDFALL_PRELOAD=b.so"},
		{"LD_PRELOAD=a.so", "LD_PRELOAD=", "LD_PRELOAD="},
	} {
		if got := strings.Join(p.Env([]string{c.image}, []string{c.container}), " "); got != c.want {
			t.Errorf("%+v: got %s", c, got)
		}
	}
}
