package collector

import (
	"crypto/rand"
	"errors"
	"time"

	"google.golang.org/protobuf/types/known/durationpb"

	"github.com/landfall-workflows/landfall/pkg/platform/database"
	collectorv1 "github.com/landfall-workflows/landfall/proto/landfall/collector/v1"
	"github.com/landfall-workflows/landfall/services/collector/internal/attempt"
	"github.com/landfall-workflows/landfall/services/collector/internal/pool"
	"github.com/landfall-workflows/landfall/services/collector/internal/store"
)

// lodge gives an attempt of a locked run a vacant pod of its pool, or else the one that will be made for
// it. The state that it returns is the caller's to store.
func (c change) lodge(state attempt.State, req *collectorv1.OpenAttemptRequest) (attempt.State, error) {
	if req.GetPool() == "" {
		return state, nil
	}
	pod, err := c.store.VacantPod(c.tx.Reader, req.GetRunUid(), req.GetPool(), c.now.Add(-c.config.podIdleTime()))
	if errors.Is(err, store.ErrUnknown) {
		pod, err = c.newPod(req)
	}
	if err != nil {
		return state, err
	}
	return c.move(state, pod)
}

func (c change) newPod(req *collectorv1.OpenAttemptRequest) (pool.Pod, error) {
	pod := pool.New(req, []byte(rand.Text()))
	starting, err := c.store.StartingPods(c.tx.Reader, pod.RunUid, pod.Pool, pool.Vanguard)
	if starting == pool.Vanguard {
		pod.PutOff(c.now.Add(req.GetStagger().AsDuration()))
	}
	return pod, err
}

// directPod tells the pod-manager whether an attempt needs a pod of its own, and when.
func (c change) directPod(state attempt.State, response *collectorv1.OpenAttemptResponse) error {
	if response.InOtherPod = state.InOtherPod(); state.SharedPodId != state.Id {
		return nil
	}
	pod, err := c.store.Pod(c.tx.Reader, state.Id)
	if left := pod.CreateIn(c.now); left > 0 {
		response.CreateIn = durationpb.New(left)
	}
	return err
}

func (c change) move(state attempt.State, to pool.Pod) (attempt.State, error) {
	state, err := state.Apply(to.Take(state.Id, c.now), c.now)
	if err != nil {
		return state, err
	}
	c.tx.Notify(store.PodTopic(to.Id))
	return state, c.store.SavePod(c.tx, to)
}

// offer stores a pod that has just fallen idle, with the attempt of one that is still starting if there is any.
func (c change) offer(idle pool.Pod) error {
	for {
		slow, err := c.store.SlowestPod(c.tx.Reader, idle.RunUid, idle.Pool)
		if errors.Is(err, store.ErrUnknown) {
			return c.store.SavePod(c.tx, idle)
		} else if err != nil {
			return err
		}
		waiting, err := c.store.LockAttempt(c.tx, slow.AttemptId)
		if err != nil && !errors.Is(err, store.ErrUnknown) {
			return err
		}
		if slow.Retired = err != nil || waiting.Ended(); !slow.Retired {
			return c.relieve(slow, waiting, idle)
		}
		if err := c.store.SavePod(c.tx, slow); err != nil {
			return err
		}
	}
}

func (c change) relieve(slow pool.Pod, waiting attempt.State, idle pool.Pod) error {
	slow.Vacate(c.now)
	if err := c.store.SavePod(c.tx, slow); err != nil {
		return err
	}
	moved, err := c.move(waiting, idle)
	if err != nil {
		return err
	}
	return c.update(waiting, moved)
}

// lockPod reads a shared pod under the lock of its run.
func (c change) lockPod(id string) (pool.Pod, error) {
	pod, err := c.store.Pod(c.tx.Reader, id)
	if err != nil {
		return pod, err
	}
	if run, err := c.store.LockRun(c.tx, pod.RunUid, c.now); err != nil {
		return pod, err
	} else if run.Forgotten {
		return pod, store.ErrUnknown
	}
	return c.store.Pod(c.tx.Reader, id)
}

// reportAndStay applies a report whose executor would take another attempt. Its pod falls idle in the
// same commit, and so before the step that follows can be launched.
func (c change) reportAndStay(report attempt.Report) error {
	state, err := c.store.Attempt(c.tx.Reader, report.Session.GetAttemptId())
	if err != nil {
		return err
	}
	pod, podErr := c.lockPod(state.SharedPodId)
	if podErr != nil && !errors.Is(podErr, store.ErrUnknown) {
		return podErr
	}
	if state, err = c.apply(state.Id, report); err != nil || podErr != nil || !pod.Free(state, c.now) {
		return err
	}
	return c.offer(pod)
}

// observeShared passes what was seen of a shared pod on to the attempt that it has now.
func (c change) observeShared(podID string, seen *collectorv1.PodState) error {
	pod, err := c.lockPod(podID)
	if err != nil {
		return err
	}
	if pod.Observe(seen); pod.Retired {
		c.tx.Notify(store.PodTopic(pod.Id))
	}
	if err := c.store.SavePod(c.tx, pod); err != nil || pod.AttemptId == "" {
		return err
	}
	_, err = c.apply(pod.AttemptId, attempt.Observation{Pod: seen, SharedPodID: pod.Id})
	return err
}

// patience is how much longer a pod without an attempt is kept.
func (s *Service) patience(r database.Reader, pod pool.Pod, now time.Time) (time.Duration, error) {
	if pod.Retired {
		return 0, nil
	}
	crowded, err := s.store.Crowded(r)
	return pod.Patience(s.config.podIdleTime(), crowded, now), err
}

// isNeeded reports whether a pod has an open attempt, or may yet get one.
func (s *Service) isNeeded(r database.Reader, pod pool.Pod, now time.Time) (bool, error) {
	if pod.AttemptId == "" {
		left, err := s.patience(r, pod, now)
		return left > 0, err
	}
	state, err := s.store.Attempt(r, pod.AttemptId)
	if errors.Is(err, store.ErrUnknown) {
		return false, nil
	}
	return !state.Ended(), err
}

// retireUnlessNeeded settles for good that a locked pod is of no more use.
func (c change) retireUnlessNeeded(pod pool.Pod) (needed bool, err error) {
	if needed, err = c.isNeeded(c.tx.Reader, pod, c.now); needed || err != nil {
		return needed, err
	}
	pod.Retired = true
	c.tx.Notify(store.PodTopic(pod.Id))
	return false, c.store.SavePod(c.tx, pod)
}
