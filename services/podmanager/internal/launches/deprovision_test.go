package launches_test

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"

	podmanagerv1 "github.com/landfall-workflows/landfall/proto/landfall/podmanager/v1"
	"github.com/landfall-workflows/landfall/services/podmanager/internal/podruntime"
)

// memoryProvisioner holds the retries that each object is marked with. It borrows a runtime's lock, counts and failures.
type memoryProvisioner struct {
	*memoryRuntime
	marks map[string]int32
}

func newMemoryProvisioner() *memoryProvisioner {
	return &memoryProvisioner{newMemoryRuntime(), map[string]int32{}}
}

func namesOf(objects podruntime.Objects) (names []string) {
	for _, claim := range objects.Claims {
		names = append(names, claim.Name)
	}
	if objects.Budget != nil {
		names = append(names, objects.Budget.Name)
	}
	if objects.Owner {
		names = append(names, "owner")
	}
	return names
}

func (*memoryProvisioner) ConfigMap(context.Context, string, string) (*corev1.ConfigMap, error) {
	return nil, nil
}

func (s *memoryProvisioner) Provision(ctx context.Context, owner podruntime.Run, objects podruntime.Objects) error {
	s.beforeCreate()
	return s.call("provide", func() error {
		if ctx.Err() != nil {
			return ctx.Err()
		}
		for _, name := range namesOf(objects) {
			s.marks[name] = owner.Retries
		}
		return nil
	})
}

func (s *memoryProvisioner) Deprovision(_ context.Context, owner podruntime.Run, objects podruntime.Objects) error {
	return s.call("deprovision", func() error {
		maps.DeleteFunc(s.marks, func(name string, retries int32) bool {
			return retries <= owner.Retries && slices.Contains(namesOf(objects), name)
		})
		return nil
	})
}

func (w *world) provide(retries int32) *podmanagerv1.Answer {
	return w.Provisions.Answer(w.t.Context(), &podmanagerv1.AskRequest{RunUid: "run", Namespace: "ns", Question: &podmanagerv1.Question{
		Kind: &podmanagerv1.Question_Provision{Provision: &podmanagerv1.Provision{
			Retries:          retries,
			VolumeClaims:     [][]byte{[]byte(`{"metadata": {"name": "claim"}}`)},
			DisruptionBudget: []byte(`{"metadata": {"name": "budget"}}`),
		}},
	}})
}

func (w *world) awaitObjects(names ...string) {
	w.t.Helper()
	w.await("the objects "+strings.Join(names, ", "), func() (same bool) {
		w.objects.with(func() { same = slices.Equal(slices.Sorted(maps.Keys(w.objects.marks)), names) })
		return same
	})
}

func TestKeptClaimServesARetryAndGoesWithItsRun(t *testing.T) {
	w := newWorld(t)
	r := w.start()
	w.provide(0)
	w.awaitObjects("budget", "claim")
	r.accept(endRun(&podmanagerv1.EndRun{}))
	w.awaitObjects("claim")
	w.provide(1)
	w.awaitObjects("budget", "claim")
	r.accept(deleteRun())
	w.awaitObjects()
}

func TestLateEndOfAnEarlierTrySparesTheRetrysObjects(t *testing.T) {
	w := newWorld(t)
	r := w.start()
	w.provide(1)
	r.accept(endRun(&podmanagerv1.EndRun{DeleteVolumeClaims: true}))
	w.await("the removal", func() bool { return w.objects.count("deprovision") >= 2 })
	w.awaitObjects("budget", "claim")
	r.accept(endRun(&podmanagerv1.EndRun{Retries: 1, DeleteVolumeClaims: true}))
	w.awaitObjects()
}

func TestProvisionThatItsRunsEndHasOvertakenIsRefused(t *testing.T) {
	for _, end := range []*podmanagerv1.Order{endRun(&podmanagerv1.EndRun{}), deleteRun()} {
		w := newWorld(t)
		w.idle().accept(end)
		if answer := w.provide(0); answer.GetRefused() == "" || w.objects.count("provide") > 0 {
			t.Errorf("after %v: got %v", end, answer)
		}
	}
}

func TestObjectCreatedBehindItsRemovalIsRemovedToo(t *testing.T) {
	w := newWorld(t)
	r := w.start()
	w.Provisions.Timeout = 100 * soon
	w.objects.beforeCreate = func() {
		r.accept(deleteRun())
		w.await("the first removal", func() bool { return w.objects.count("deprovision") >= 2 })
	}
	w.provide(0)
	w.awaitObjects()
}

func TestRemovalOutlivesItsReplicaAndAFailingCluster(t *testing.T) {
	w := newWorld(t)
	w.Timing.Takeover, w.Timing.Sweep = soon, soon
	w.provide(0)
	w.objects.fail("deprovision", errors.New("down"))
	w.idle().accept(endRun(&podmanagerv1.EndRun{DeleteVolumeClaims: true}))
	w.start()
	w.await("a second try", func() bool { return w.objects.count("deprovision") > 2 })
	w.objects.fail("deprovision", nil)
	w.awaitObjects()
}

func TestOnlyARefusalOfAProvisionIsFinal(t *testing.T) {
	w := newWorld(t)
	w.objects.fail("provide", errors.New("exceeded quota"))
	if answer := w.provide(0); answer.GetDelayed() != "exceeded quota" {
		t.Errorf("got %v", answer)
	}
	w.objects.fail("provide", &podruntime.Refusal{Message: "denied"})
	if answer := w.provide(0); answer.GetRefused() != "denied" {
		t.Errorf("got %v", answer)
	}
}

func TestOwnerOutlivesItsRunsEndAndGoesWithItsDeletion(t *testing.T) {
	w := newWorld(t)
	r := w.start()
	order := launch("a")
	order.GetLaunch().Action = []byte(`{"resource": {"setOwnerReference": true}}`)
	r.accept(order)
	w.awaitPods("a")
	w.objects.with(func() { w.objects.marks["owner"] = 0 }) // The runtime makes it with the pod.
	r.accept(endRun(&podmanagerv1.EndRun{DeleteVolumeClaims: true}))
	w.await("the removal", func() bool { return w.objects.count("deprovision") >= 2 })
	w.awaitObjects("owner")
	r.accept(deleteRun())
	w.awaitObjects()
}

func TestOwnerGoesWhenItsRunIsArchivedUnlessARetryNeedsIt(t *testing.T) {
	w := newWorld(t)
	r := w.start()
	order := launch("a")
	order.GetLaunch().Action, order.GetLaunch().Retries = []byte(`{"resource": {"setOwnerReference": true}}`), 1
	r.accept(order)
	w.awaitPods("a")
	w.objects.with(func() { w.objects.marks["owner"] = 0 })
	r.accept(endRun(&podmanagerv1.EndRun{DeleteVolumeClaims: true, Archived: true})) // It comes late, from before the retry.
	w.await("the removal", func() bool { return w.objects.count("deprovision") >= 2 })
	w.awaitObjects("owner")
	r.accept(endRun(&podmanagerv1.EndRun{Retries: 1, DeleteVolumeClaims: true, Archived: true}))
	w.awaitObjects()
}

func TestOnlyAKnownRunsClaimIsWaitedFor(t *testing.T) {
	w := newWorld(t)
	w.objects.fail("provide", podruntime.TakenError{RunUID: "earlier"})
	if answer := w.provide(0); !strings.Contains(answer.GetRefused(), "does not know that workflow") {
		t.Errorf("got %v, want a refusal", answer)
	}
	order := deleteRun()
	order.RunUid = "earlier"
	w.idle().accept(order)
	if answer := w.provide(0); answer.GetDelayed() == "" {
		t.Errorf("got %v, want a wait", answer)
	}
}
