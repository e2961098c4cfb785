//go:build unix

package process

import (
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/landfall-workflows/landfall/services/podmanager/internal/podruntime"
)

func TestClaimIsSharedByStepsUntilItsRunDeprovisionsIt(t *testing.T) {
	inBothModes(t, func(t *testing.T, r *rig) {
		objects := podruntime.Objects{Claims: []*corev1.PersistentVolumeClaim{{ObjectMeta: metav1.ObjectMeta{Name: "c"}}}}
		owner := func(run string, retries int32) podruntime.Run {
			return podruntime.Run{RunUID: run, Namespace: "default", Retries: retries}
		}
		expect := func(script, want string) {
			t.Helper()
			r.expect(r.start(step{
				script: script, volumes: `[{name: v, persistentVolumeClaim: {claimName: c}}]`, container: `volumeMounts: [{name: v, mountPath: HERE/work}]`,
			}), want)
		}
		must(t, r.Provision(t.Context(), owner("run", 0), objects))
		expect("echo kept >HERE/work/file", "")

		must(t, r.Provision(t.Context(), owner("run", 1), objects))
		must(t, r.Deprovision(t.Context(), owner("run", 0), objects))
		must(t, r.Deprovision(t.Context(), owner("other", 1), objects))
		if r.Provision(t.Context(), owner("other", 0), objects) == nil {
			t.Error("another run was given the claim")
		}
		expect("cat HERE/work/file", "kept")

		must(t, r.Deprovision(t.Context(), owner("run", 1), objects))
		must(t, r.Provision(t.Context(), owner("other", 0), objects))
		expect("ls HERE/work/", "")
	})
}

func TestPodKeepsItsLabels(t *testing.T) {
	r := newRig(t)
	pod, err := r.Get(t.Context(), r.start(step{}))
	if err != nil || pod.Labels["team"] != "blue" {
		t.Errorf("got %v, %v", pod.Labels, err)
	}
}
