package mesh

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
)

// slowPods has no mesh, takes a second for a dry run, and refuses the pod named "bad".
type slowPods struct{ dryRuns atomic.Int32 }

func (p *slowPods) DryRun(ctx context.Context, pod *corev1.Pod) (*corev1.Pod, error) {
	p.dryRuns.Add(1)
	time.Sleep(time.Second)
	return p.Create(ctx, pod)
}

func (*slowPods) Create(_ context.Context, pod *corev1.Pod) (*corev1.Pod, error) {
	if pod.Name == "bad" {
		return nil, errors.New("refused")
	}
	return pod, nil
}

// createTogether starts each creation while the first one's dry run is under way.
func createTogether(t *testing.T, creator *Creator, pods Pods, names ...string) {
	var all sync.WaitGroup
	for _, name := range names {
		all.Go(func() {
			pod := stepPod(nil)
			pod.Name = name
			if _, err := creator.Create(t.Context(), pods, pod, Needs{}); (err != nil) != (name == "bad") {
				t.Errorf("%s: got %v", name, err)
			}
		})
		synctest.Wait()
	}
	all.Wait()
}

func TestBusyNamespaceWithNoMeshTakesOneDryRun(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		creator, pods := NewCreator(), new(slowPods)
		for range 10 {
			createTogether(t, creator, pods, "a", "b", "c")
			time.Sleep(injectionLifetime / 2)
		}
		if got := pods.dryRuns.Load(); got != 1 {
			t.Errorf("got %d dry runs", got)
		}
		time.Sleep(injectionLifetime)
		if createTogether(t, creator, pods, "a"); pods.dryRuns.Load() != 2 {
			t.Error("a namespace was not looked at again after a pause")
		}
	})
}

func TestRefusedDryRunFailsNoOtherPod(t *testing.T) {
	synctest.Test(t, func(t *testing.T) { createTogether(t, NewCreator(), new(slowPods), "bad", "a", "b") })
}

// faultyDryRuns fails some dry runs, and leaves all else to its injector.
type faultyDryRuns struct {
	*injector

	fault func(*corev1.Pod) error
}

func (p faultyDryRuns) DryRun(ctx context.Context, pod *corev1.Pod) (*corev1.Pod, error) {
	if err := p.fault(pod); err != nil {
		return nil, err
	}
	return p.injector.DryRun(ctx, pod)
}

var errWebhook = apierrors.NewInternalError(errors.New("failed calling webhook"))

func TestPodsThatStartTogetherWaitOnceForAWebhookThatHangs(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const timeout = 30 * time.Second
		creator, start := NewCreator(), time.Now()
		pods := faultyDryRuns{new(injector), func(*corev1.Pod) error {
			time.Sleep(timeout)
			return errWebhook
		}}
		var all sync.WaitGroup
		for range 2 {
			all.Go(func() {
				if _, err := creator.Create(t.Context(), pods, stepPod(nil), Needs{}); !errors.Is(err, errWebhook) || time.Since(start) != timeout {
					t.Errorf("got %v after %s", err, time.Since(start))
				}
			})
		}
		all.Wait()
	})
}

func TestPodIsCreatedWhereAWebhookAllowsNoDryRun(t *testing.T) {
	pods := faultyDryRuns{new(injector), func(*corev1.Pod) error {
		return apierrors.NewBadRequest(`admission webhook "old.example.com" does not support dry run`)
	}}
	if _, err := NewCreator().Create(t.Context(), pods, stepPod(nil), Needs{}); err != nil {
		t.Error(err)
	}
}

func TestBriefFailureTakesNoPortOutOfTheMesh(t *testing.T) {
	pods := faultyDryRuns{&injector{kind: istio, offersNative: true}, func(pod *corev1.Pod) error {
		if pod.Annotations[istio.native] != "" {
			return errWebhook
		}
		return nil
	}}
	if _, err := NewCreator().Create(t.Context(), pods, stepPod(nil), needsFor("collector:2745", aws)); !errors.Is(err, errWebhook) {
		t.Errorf("got %v, and a pod with %v", err, pods.sent)
	}
}
