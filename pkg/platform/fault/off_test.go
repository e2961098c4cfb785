//go:build !faults

package fault

import (
	"os"
	"os/exec"
	"testing"
)

func TestAnOrdinaryBuildCannotBeSwitched(t *testing.T) {
	if os.Getenv(Variable) != "" {
		if Hit(NoClaim) {
			t.Fatal("the environment switched the claim off")
		}
		return
	}
	again := exec.Command(os.Args[0], "-test.run", t.Name())
	again.Env = append(os.Environ(), Variable+"="+string(NoClaim)+"=1")
	if output, err := again.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
}
