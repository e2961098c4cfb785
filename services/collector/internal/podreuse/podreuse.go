// Package podreuse matches attempts with shared pods, by the rules of package pool. A pod changes
// only under the lock of its run, in the same transaction as the attempts that it takes or gives up.
package podreuse

import (
	"context"
	"crypto/rand"
	"errors"
	"time"

	"github.com/landfall-workflows/landfall/pkg/platform/database"
	collectorv1 "github.com/landfall-workflows/landfall/proto/landfall/collector/v1"
	executorv1 "github.com/landfall-workflows/landfall/proto/landfall/executor/v1"
	"github.com/landfall-workflows/landfall/services/collector/internal/attempt"
	"github.com/landfall-workflows/landfall/services/collector/internal/lifecycle"
	"github.com/landfall-workflows/landfall/services/collector/internal/pool"
	"github.com/landfall-workflows/landfall/services/collector/internal/store"
)

// Pods are the shared pods of all runs.
type Pods struct {
	Store  *store.Store
	Writer *lifecycle.Writer
	// IdleTime is how long a pod waits for another attempt.
	IdleTime time.Duration
}

// Assign gives an attempt of a locked run a vacant pod of its pool, or else the one that will be made for
// it. The state that it returns is the caller's to store.
func (p *Pods) Assign(tx lifecycle.Tx, state attempt.State, req *collectorv1.OpenAttemptRequest) (attempt.State, error) {
	if req.GetPool() == "" {
		return state, nil
	}
	pod, err := p.Store.VacantPod(tx.Reader, req.GetRunUid(), req.GetPool(), tx.Now.Add(-p.IdleTime))
	if errors.Is(err, store.ErrUnknown) {
		pod, err = p.newPod(tx, req)
	}
	if err != nil {
		return state, err
	}
	return p.move(tx, state, pod)
}

func (p *Pods) newPod(tx lifecycle.Tx, req *collectorv1.OpenAttemptRequest) (pool.Pod, error) {
	pod := pool.New(req, []byte(rand.Text()))
	starting, err := p.Store.StartingPods(tx.Reader, pod.RunUid, pod.Pool, pool.MaxStarting)
	if starting == pool.MaxStarting {
		pod.DelayCreation(tx.Now.Add(req.GetStagger().AsDuration()))
	}
	return pod, err
}

func (p *Pods) move(tx lifecycle.Tx, state attempt.State, to pool.Pod) (attempt.State, error) {
	state, err := state.Apply(to.Take(state.Id, tx.Now), tx.Now)
	if err != nil {
		return state, err
	}
	tx.Notify(store.PodTopic(to.Id))
	return state, p.Store.SavePod(tx.Tx, to)
}

// saveIdle stores a pod that has just become idle. It takes over the attempt of a pod that is still starting, if there is one.
func (p *Pods) saveIdle(tx lifecycle.Tx, idle pool.Pod) error {
	for {
		slow, err := p.Store.OldestStartingPod(tx.Reader, idle.RunUid, idle.Pool)
		if errors.Is(err, store.ErrUnknown) {
			return p.Store.SavePod(tx.Tx, idle)
		} else if err != nil {
			return err
		}
		waiting, err := p.Store.LockAttempt(tx.Tx, slow.AttemptId)
		if store.IgnoreUnknown(err) != nil {
			return err
		}
		if slow.Retired = err != nil || waiting.Ended(); !slow.Retired {
			return p.takeOver(tx, waiting, slow, idle)
		}
		if err := p.Store.SavePod(tx.Tx, slow); err != nil {
			return err
		}
	}
}

func (p *Pods) takeOver(tx lifecycle.Tx, waiting attempt.State, from, to pool.Pod) error {
	from.Vacate(tx.Now)
	if err := p.Store.SavePod(tx.Tx, from); err != nil {
		return err
	}
	moved, err := p.move(tx, waiting, to)
	if err != nil {
		return err
	}
	return tx.Update(waiting, moved)
}

// lock reads a pod under the lock of its run.
func (p *Pods) lock(tx lifecycle.Tx, id string) (pool.Pod, error) {
	pod, err := p.Store.Pod(tx.Reader, id)
	if err != nil {
		return pod, err
	}
	if _, err := p.Store.LockRun(tx.Tx, pod.RunUid, tx.Now); err != nil {
		return pod, err
	}
	return p.Store.Pod(tx.Reader, id)
}

// ReportAndStay applies a report whose executor would take another attempt. Its pod becomes idle in the
// same commit, and so before the step that follows can be launched.
func (p *Pods) ReportAndStay(tx lifecycle.Tx, report attempt.Report) error {
	state, err := p.Store.Attempt(tx.Reader, report.Session.GetAttemptId())
	if err != nil {
		return err
	}
	pod, podErr := p.lock(tx, state.SharedPodId)
	if store.IgnoreUnknown(podErr) != nil {
		return podErr
	}
	if state, err = tx.Apply(state.Id, report); err != nil || podErr != nil || !pod.Free(state, tx.Now) {
		return err
	}
	return p.saveIdle(tx, pod)
}

// Observe records what was seen of a pod, and applies it to the attempt that the pod has now.
func (p *Pods) Observe(tx lifecycle.Tx, podID string, seen *collectorv1.PodState) error {
	pod, err := p.lock(tx, podID)
	if err != nil {
		return err
	}
	if pod.Observe(seen); pod.Retired {
		tx.Notify(store.PodTopic(pod.Id))
	}
	if err := p.Store.SavePod(tx.Tx, pod); err != nil || pod.AttemptId == "" {
		return err
	}
	_, err = tx.Apply(pod.AttemptId, attempt.Observation{Pod: seen, SharedPodID: pod.Id})
	return err
}

// ClaimNext claims the attempt that the caller's pod has been given. If it has none, the response
// says whether the executor is to leave.
func (p *Pods) ClaimNext(tx lifecycle.Tx, caller *executorv1.ClaimRequest) (*executorv1.ClaimNextResponse, error) {
	pod, err := p.admit(tx, caller)
	if err != nil {
		return nil, err
	}
	if needed, err := p.retireUnlessNeeded(tx, pod); err != nil || !needed || pod.AttemptId == "" {
		return &executorv1.ClaimNextResponse{Leave: !needed}, err
	}
	request := &executorv1.ClaimRequest{AttemptId: pod.AttemptId, Container: caller.GetContainer(), Token: caller.GetToken(), Nonce: caller.GetNonce()}
	claimed, err := tx.Claim(attempt.Claim{ClaimRequest: request, SharedPodID: pod.Id})
	if errors.Is(err, attempt.ErrEnded) {
		return &executorv1.ClaimNextResponse{Leave: true}, nil
	} else if err != nil {
		return nil, err
	}
	claimed.SealKey = pod.SealKey
	return &executorv1.ClaimNextResponse{Claim: claimed}, nil
}

// admit locks the caller's pod. After the executor's first call, the pod can take any attempt of its pool.
func (p *Pods) admit(tx lifecycle.Tx, caller *executorv1.ClaimRequest) (pool.Pod, error) {
	pod, err := p.lock(tx, caller.GetAttemptId())
	if err != nil {
		return pod, err
	}
	known := pod.Connected()
	if err := pod.Admit(caller, tx.Now); err != nil || known {
		return pod, err
	}
	if pod.Phase() == pool.Idle {
		return pod, p.saveIdle(tx, pod)
	}
	return pod, p.Store.SavePod(tx.Tx, pod)
}

// IdleFor is how long the caller has nothing to do. Finding that out writes nothing.
func (p *Pods) IdleFor(ctx context.Context, caller *executorv1.ClaimRequest) (time.Duration, error) {
	pod, now, err := p.read(ctx, caller.GetAttemptId())
	if err != nil {
		return 0, err
	}
	idle := pod.Phase() == pool.Idle
	if err := pod.Admit(caller, now); err != nil || !idle {
		return 0, err
	}
	return p.idleTimeLeft(p.Store.Read(ctx), pod, now)
}

// Check reports whether a pod is still needed, and retires it if not.
func (p *Pods) Check(ctx context.Context, id string) (pod pool.Pod, needed bool, err error) {
	pod, now, err := p.read(ctx, id)
	if err != nil {
		return pod, false, err
	}
	if needed, err = p.isNeeded(p.Store.Read(ctx), pod, now); needed || err != nil {
		return pod, needed, err
	}
	err = p.Writer.Write(ctx, func(tx lifecycle.Tx) (err error) {
		if pod, err = p.lock(tx, id); err == nil {
			needed, err = p.retireUnlessNeeded(tx, pod)
		}
		return err
	})
	return pod, needed, err
}

func (p *Pods) read(ctx context.Context, id string) (pod pool.Pod, now time.Time, err error) {
	if pod, err = p.Store.Pod(p.Store.Read(ctx), id); err == nil {
		now, err = p.Store.Now(ctx)
	}
	return pod, now, err
}

// idleTimeLeft is how much longer a pod without an attempt is kept.
func (p *Pods) idleTimeLeft(r database.Reader, pod pool.Pod, now time.Time) (time.Duration, error) {
	if pod.Retired {
		return 0, nil
	}
	roomNeeded, err := p.Store.AnyLacksRoom(r)
	return pod.IdleTimeLeft(p.IdleTime, roomNeeded, now), err
}

// isNeeded reports whether a pod has an open attempt, or may yet get one.
func (p *Pods) isNeeded(r database.Reader, pod pool.Pod, now time.Time) (bool, error) {
	if pod.AttemptId == "" {
		left, err := p.idleTimeLeft(r, pod, now)
		return left > 0, err
	}
	state, err := p.Store.Attempt(r, pod.AttemptId)
	return err == nil && !state.Ended(), store.IgnoreUnknown(err)
}

// retireUnlessNeeded makes it final that a locked pod gets no more attempts.
func (p *Pods) retireUnlessNeeded(tx lifecycle.Tx, pod pool.Pod) (needed bool, err error) {
	if needed, err = p.isNeeded(tx.Reader, pod, tx.Now); needed || err != nil {
		return needed, err
	}
	pod.Retired = true
	tx.Notify(store.PodTopic(pod.Id))
	return false, p.Store.SavePod(tx.Tx, pod)
}
