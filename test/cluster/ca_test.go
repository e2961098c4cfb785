package cluster_test

import (
	"os/exec"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/landfall-workflows/landfall/test/harness"
)

func TestOfProcessesThatStartTogetherOneMakesTheCA(t *testing.T) {
	t.Parallel()
	cluster, binary := harness.NewCluster(t), harness.Binary(t)
	var makers atomic.Int32
	var starting sync.WaitGroup
	for range 6 {
		starting.Go(func() {
			said, err := exec.CommandContext(t.Context(), binary, "store-authority", cluster.Namespace+"/landfall").CombinedOutput()
			if err != nil {
				t.Errorf("%v: %s", err, said)
			}
			makers.Add(int32(strings.Count(string(said), "stored a certificate")))
		})
	}
	if starting.Wait(); makers.Load() != 1 {
		t.Errorf("%d processes stored a CA", makers.Load())
	}
}
