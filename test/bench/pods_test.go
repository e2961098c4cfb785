package bench_test

import (
	"fmt"
	"os/exec"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
	"github.com/landfall-workflows/landfall/test/harness"
)

func BenchmarkClusterChain(b *testing.B) { compareOnPods(b, "chain.yaml", "10", "1", "init") }

func BenchmarkClusterFanout(b *testing.B) { compareOnPods(b, "fanout.yaml", "100", "20", "init") }

// compareOnPods runs each engine once in every round, so that all meet the same load on the machine.
func compareOnPods(b *testing.B, file string, floorArgs ...string) {
	l := harness.NewCluster(b).Start(b, harness.Setup{OneProcess: true})
	argo, manifest := startArgo(b, l.Namespace), read(b, file)
	reusing := strings.Replace(manifest, "metadata: {", `metadata: {annotations: {landfall.io/reuse-pods: "true"}, `, 1)
	runOnCluster(b, l, reusing) // Pulls the images.

	s := samples{}
	for b.Loop() {
		clearPods(b, l.Cluster)
		s.add("floor-s", podFloor(b, floorArgs))
		clearPods(b, l.Cluster)
		s.time("landfall-s", func() { runOnCluster(b, l, manifest) })
		clearPods(b, l.Cluster)
		s.time("reuse-s", func() { runOnCluster(b, l, reusing) })
		if argo != nil {
			clearPods(b, l.Cluster)
			s.time("argo-s", func() { argo.run(b, manifest) })
		}
	}
	s.ratio("x-floor", "landfall-s", "floor-s")
	s.ratio("x-faster", "argo-s", "landfall-s")
	s.ratio("x-faster-with-reuse", "argo-s", "reuse-s")
	s.report(b)
}

func BenchmarkClusterPodless(b *testing.B) {
	l := harness.NewCluster(b).Start(b, harness.Setup{OneProcess: true})
	argo, manifest := startArgo(b, l.Namespace), strings.Replace(read(b, "podless.yaml"), `"1000"`, `"10000"`, 1)
	s := samples{}
	for b.Loop() {
		s.time("landfall-s", func() { runOnCluster(b, l, manifest) })
		if argo != nil {
			s.time("argo-s", func() { argo.run(b, manifest) })
		}
	}
	s.ratio("x-faster", "argo-s", "landfall-s")
	s.report(b)
}

func runOnCluster(b *testing.B, l *harness.Landfall, manifest string) {
	name := l.Submit(b, manifest)
	if workflow, err := l.Client.Wait(harness.Context(b), l.Namespace, name); err != nil || workflow.GetPhase() != landfallv1.Phase_PHASE_SUCCEEDED {
		b.Fatalf("%v\n%s", err, l.CLI(b, "why", name))
	}
}

// clearPods returns once the node has nothing left to do for the last engine.
func clearPods(b *testing.B, cluster *harness.Cluster) {
	for namespace, only := range map[string]metav1.ListOptions{cluster.Namespace: {}, "default": {LabelSelector: "bench=floor"}} {
		pods := cluster.Core.Pods(namespace)
		harness.Check(b, pods.DeleteCollection(b.Context(), metav1.DeleteOptions{}, only))
		harness.Await(b, "the pods to go", func() bool {
			left, err := pods.List(b.Context(), only)
			harness.Check(b, err)
			return len(left.Items) == 0
		})
	}
}

func podFloor(b *testing.B, args []string) (seconds float64) {
	output, err := exec.CommandContext(b.Context(), "./pod-floor", args...).CombinedOutput()
	if err == nil {
		_, err = fmt.Sscanf(string(output), "%f s", &seconds)
	}
	if err != nil {
		b.Fatalf("pod-floor: %v\n%s", err, output)
	}
	return seconds
}
