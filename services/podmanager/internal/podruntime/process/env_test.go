package process

import "testing"

func TestOnlyWhatProgramsNeedIsInherited(t *testing.T) {
	for _, c := range []struct {
		system, name string
		want         bool
	}{
		{"linux", "PATH", true}, {"linux", "Path", false}, {"linux", "SystemRoot", false}, {"linux", "HTTPS_PROXY", false}, {"linux", "KUBECONFIG", false},
		{"windows", "Path", true}, {"windows", "SystemRoot", true}, {"windows", "ProgramFiles(x86)", true}, {"windows", "AWS_SECRET_ACCESS_KEY", false},
	} {
		if got := isMinimal(c.name, c.system); got != c.want {
			t.Errorf("%s on %s: got %t", c.name, c.system, got)
		}
	}
}
