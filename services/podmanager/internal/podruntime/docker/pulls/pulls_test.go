package pulls

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	cerrdefs "github.com/containerd/errdefs"
	corev1 "k8s.io/api/core/v1"

	"github.com/landfall-workflows/landfall/pkg/platform/containers"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
	"github.com/landfall-workflows/landfall/services/podmanager/internal/podruntime"
)

// rig is an engine whose pulls each end with the next of the outcomes.
type rig struct {
	*Puller
	t                       *testing.T
	policy                  corev1.PullPolicy
	askIn                   time.Duration
	outcomes                chan error
	has                     atomic.Bool
	begun, cancelled, woken atomic.Int32
}

func withRig(t *testing.T, test func(*rig)) {
	synctest.Test(t, func(t *testing.T) {
		r := &rig{t: t, outcomes: make(chan error)}
		r.Puller = New(r, func(context.Context, *corev1.Pod) ([]corev1.Secret, error) { return nil, nil })
		test(r)
	})
}

func (r *rig) Image(context.Context, string) (containers.Image, error) {
	if !r.has.Load() {
		return containers.Image{}, cerrdefs.ErrNotFound
	}
	return containers.Image{ID: "id"}, nil
}

func (r *rig) EnsureImage(ctx context.Context, request containers.ImageRequest) (containers.Image, error) {
	r.begun.Add(1)
	request.Progress("halfway")
	select {
	case err := <-r.outcomes:
		r.has.Store(err == nil)
		return containers.Image{}, err
	case <-ctx.Done():
		r.cancelled.Add(1)
		return containers.Image{}, ctx.Err()
	}
}

func (r *rig) ask(attempt string) error {
	defer synctest.Wait()
	images, err := r.Ensure(r.t.Context(), podruntime.ImagesRequest{
		AttemptID: attempt, Pod: &corev1.Pod{}, Wake: func() { r.woken.Add(1) },
		Containers: []corev1.Container{{Name: "main", Image: "app", ImagePullPolicy: r.policy}, {Name: "side", Image: "app", ImagePullPolicy: r.policy}},
	})
	if err == nil && images["app"].ID != "id" {
		r.t.Errorf("got %v", images)
	}
	return err
}

func (r *rig) expectWait(attempt string) (progress string) {
	r.t.Helper()
	err := r.ask(attempt)
	pulling, ok := errors.AsType[podruntime.PullingError](err)
	if !ok {
		r.t.Fatalf("%s got %v, and does not wait", attempt, err)
	}
	r.askIn = pulling.AskIn
	return pulling.Progress
}

func (r *rig) end(outcome error) {
	r.outcomes <- outcome
	synctest.Wait()
}

func TestManyAttemptsShareAPullOfAnyLength(t *testing.T) {
	withRig(t, func(r *rig) {
		for i := range 100 {
			r.expectWait(fmt.Sprint(i))
		}
		for began := time.Now(); time.Since(began) < time.Hour; {
			r.expectWait("0")
			time.Sleep(r.askIn)
		}
		if got := r.expectWait("7"); got != "halfway" {
			r.t.Errorf("the progress is %q", got)
		}
		r.end(nil)
		if err := r.ask("7"); err != nil || r.begun.Load() != 1 || r.woken.Load() != 100 {
			r.t.Errorf("got %v after %d pulls, which woke %d", err, r.begun.Load(), r.woken.Load())
		}
	})
}

func TestAFailureEndsOnlyTheAttemptsThatWaitedForIt(t *testing.T) {
	withRig(t, func(r *rig) {
		r.expectWait("first")
		r.end(containers.ImageError{Err: errors.New("no such image")})
		r.expectWait("retry")
		if refusal, ok := errors.AsType[*podruntime.Refusal](r.ask("first")); !ok || refusal.Cause != landfallv1.Cause_CAUSE_IMAGE {
			r.t.Errorf("got %v", refusal)
		}
	})
}

// A pull has no deadline, so an outage must not pass for one.
func TestAnOutageOfTheEngineEndsAPullAndTheNextTryBeginsAnother(t *testing.T) {
	withRig(t, func(r *rig) {
		down := errors.New("the engine is down")
		r.expectWait("a")
		r.end(down)
		if err := r.ask("a"); !errors.Is(err, down) {
			r.t.Errorf("got %v", err)
		}
		r.expectWait("a")
		r.end(nil)
		if err := r.ask("a"); err != nil {
			r.t.Error(err)
		}
	})
}

func TestAPullThatNobodyWaitsForIsGivenUp(t *testing.T) {
	withRig(t, func(r *rig) {
		r.expectWait("stopped")
		time.Sleep(time.Minute)
		if r.expectWait("stopped"); r.cancelled.Load() != 1 || r.begun.Load() != 2 {
			r.t.Errorf("%d pulls began, and %d were cancelled", r.begun.Load(), r.cancelled.Load())
		}
	})
}

func TestAlwaysPullsOnceForEachAttempt(t *testing.T) {
	withRig(t, func(r *rig) {
		r.policy = corev1.PullAlways
		r.has.Store(true)
		r.expectWait("first")
		r.end(nil)
		r.expectWait("second")
		if err := r.ask("first"); err != nil {
			r.t.Error(err)
		}
	})
}
