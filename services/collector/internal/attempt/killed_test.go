package attempt

import (
	"testing"
	"time"
)

func TestAContainerThatDiesWithItsExecutorFailsUnlessTheClusterKilledIt(t *testing.T) {
	main, killed := claim("main"), exit("main", causeExitCode, 137)
	for name, c := range map[string]struct {
		events []Event
		want   outcome
	}{
		"the pod fails":          {[]Event{main, pod(running, 0, killed), pod(dead, causeExitCode, killed)}, outcome{causeExitCode, "main: died"}},
		"the pod never finishes": {[]Event{main, pod(running, 0, killed), after(9 * time.Second), after(time.Second)}, outcome{causeExitCode, "main: died"}},
		"the kubelet evicted it": {[]Event{main, pod(running, 0, killed), pod(dead, causeEvicted)}, outcome{causeEvicted, "pod said"}},
		"its node was lost":      {[]Event{main, pod(running, 0, killed), pod(dead, causeNodeLost)}, outcome{causeNodeLost, "pod said"}},
		"the executor crashed":   {[]Event{main, pod(running, 0, exit("main", causeExitCode, 2))}, outcome{causeExitCode, "main: died"}},
		"before the claim":       {[]Event{pod(running, 0, killed)}, outcome{causeExecutorLost, "main: died"}},
	} {
		ending := play(t, opened(), c.events...).Ending
		if got := (outcome{ending.GetCause(), ending.GetMessage()}); got != c.want {
			t.Errorf("%s: got %v, want %v", name, got, c.want)
		}
	}
}
