package observer

import (
	"testing"
	"testing/synctest"
	"time"

	collectorv1 "github.com/landfall-workflows/landfall/proto/landfall/collector/v1"
	"github.com/landfall-workflows/landfall/services/podmanager/internal/podruntime"
)

func TestWhatWasSentOfAReleasedPodIsNotKept(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		memory := sentStates{states: map[string]sentState{}}
		pod, noPod := &collectorv1.PodState{Name: "pod"}, &collectorv1.PodState{Stage: collectorv1.PodStage_POD_STAGE_QUEUED}
		memory.remember("open", pod)
		memory.remember("released", pod)
		memory.remember("queued", noPod)
		time.Sleep(time.Second)
		asOf := time.Now()
		memory.remember("newer", pod)
		memory.forgetReleased([]podruntime.Ref{{AttemptID: "open"}}, asOf)
		if memory.has("released", pod) || !memory.has("open", pod) || !memory.has("queued", noPod) || !memory.has("newer", pod) {
			t.Errorf("got %v", memory.states)
		}
	})
}
