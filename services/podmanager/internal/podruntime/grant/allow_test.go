//go:build unix

package grant

import (
	"strings"
	"testing"
)

func TestOnlyThePathsThatTheUserNamedAreAllowed(t *testing.T) {
	here := t.TempDir()
	t.Chdir(here)
	allowed, err := Allow([]string{"hostPath=/data/sets", "volume=/"})
	if err != nil {
		t.Fatal(err)
	}
	for path, want := range map[string]bool{
		"/data/sets": true, "/data/sets/a/": true,
		here + "/in": false, "/tmp/data": false, "/data/sets/x/../../etc": false, "/data": false, "/data/sets2": false, "/": false,
	} {
		if err := allowed.HostPath(path); want != (err == nil) || err != nil && !strings.HasSuffix(err.Error(), "--allow hostPath="+path) {
			t.Errorf("%s: got %v", path, err)
		}
	}
	if err := allowed.HostPath("data"); err == nil || !strings.Contains(err.Error(), "not an absolute path") {
		t.Errorf("a relative path: got %v", err)
	}
}

func TestAllowNamesWhatItTakes(t *testing.T) {
	for _, value := range []string{"", "all", "hostPath", "hostPath=", "hostPath=data", "volume="} {
		if _, err := Allow([]string{value}); err == nil || !strings.Contains(err.Error(), "hostPath=DIR") {
			t.Errorf("%q: got %v", value, err)
		}
	}
}
