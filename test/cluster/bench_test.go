package cluster_test

import (
	"fmt"
	"testing"

	"github.com/landfall-workflows/landfall/test/harness"
)

// BenchmarkForceDeletedStepEnds times the way from a pod's deletion to its workflow's end.
func BenchmarkForceDeletedStepEnds(b *testing.B) {
	l := harness.NewCluster(b).Start(b, harness.Setup{})
	for b.Loop() {
		b.StopTimer()
		name := l.Submit(b, killedWithNoRetry(b))
		l.AwaitLine(b, name, "working")
		pod := onlyPod(b, l, name)
		b.StartTimer()
		forceDelete(b, l, pod)
		wantEnding(b, l, name, errored, ranUntil(podDeleted), "pod deleted")
	}
}

// BenchmarkFiftyThousandNodes runs skipped steps, which need no pods, and reads them all back.
func BenchmarkFiftyThousandNodes(b *testing.B) {
	const width = 50_000
	l := harness.NewCluster(b).Start(b, harness.Setup{})
	manifest := oneStep(fmt.Sprintf(`steps: [[{name: each, template: never, when: "{{item}} < 0", withSequence: {count: "%d"}}]]`, width)) +
		"\n    - name: never\n      " + script("false")
	for b.Loop() {
		const containers = 2 // the root and the step group
		if nodes := len(l.Wait(b, l.Submit(b, manifest), succeeded).Nodes); nodes != width+containers {
			b.Fatalf("got %d nodes", nodes)
		}
	}
}
