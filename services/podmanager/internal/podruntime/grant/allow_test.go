//go:build unix

package grant

import (
	"strings"
	"testing"
)

func TestOnlyPathsThatWereMeantForThisMachineAreAllowed(t *testing.T) {
	const here = "/home/ada/project"
	t.Setenv("TMPDIR", "/scratch/")
	allowed, err := Allow([]string{"hostPath=/data/sets"}, here)
	if err != nil {
		t.Fatal(err)
	}
	for path, want := range map[string]bool{
		here + "/in": true, "/scratch/x": true, "/data/sets": true, "/data/sets/a/": true,
		here: false, here + "/..": false, here + "2/in": false, "/scratch": false, "/scratch/x/../../etc": false,
		"/data": false, "/data/sets2": false, "/": false, "/run/engine.sock": false, "relative": false,
	} {
		if err := allowed.HostPath(path); want != (err == nil) || err != nil && !strings.HasSuffix(err.Error(), "--allow hostPath="+path) {
			t.Errorf("%s: got %v", path, err)
		}
	}
}

func TestStartingInTheRootAllowsNothing(t *testing.T) {
	if allowed, _ := Allow(nil, "/"); allowed.HostPath("/data") == nil {
		t.Error("/data is allowed")
	}
}

func TestAllowNamesWhatItTakes(t *testing.T) {
	for _, value := range []string{"", "all", "hostPath", "hostPath=", "hostPath=data"} {
		if _, err := Allow([]string{value}); err == nil || !strings.Contains(err.Error(), "hostPath=DIR") {
			t.Errorf("%q: got %v", value, err)
		}
	}
}
