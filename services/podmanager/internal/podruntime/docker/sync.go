package docker

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"slices"
	"strings"
	"time"

	"google.golang.org/protobuf/proto"

	collectorv1 "github.com/landfall-workflows/landfall/proto/landfall/collector/v1"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
	"github.com/landfall-workflows/landfall/services/podmanager/internal/podruntime"
	"github.com/landfall-workflows/landfall/services/podmanager/internal/podruntime/docker/manifest"
)

// These make up for events that never come, as from a Podman that is set to keep none.
const (
	checkStarting = time.Second
	checkRunning  = 10 * time.Second
)

const (
	retryPause = time.Second
	// restartPause is the least time between two restarts of a native sidecar.
	restartPause = 5 * time.Second
)

// job is one run of a pod's job.
type job struct {
	*pod

	node *node
	// changed passes on the pod's state, and wake has the job run again.
	changed func(podruntime.Pod)
	wake    func()
}

// sync does whatever a pod needs now.
func (r *Runtime) sync(ctx context.Context, uid string, _ int) (again time.Duration) {
	p := r.find(uid)
	if p == nil {
		return 0
	}
	j := job{pod: p, node: r.node, changed: r.changed, wake: func() { r.jobs.Wake(uid) }}
	deleted := p.isDeleted()
	err := j.run(ctx, deleted)
	switch {
	case ctx.Err() != nil:
		return 0
	case err != nil:
		j.blocked(ctx, err)
		return retryPause
	case deleted:
		r.forget(p)
		j.tell(p.state())
		return 0
	}
	switch j.tell(p.state()) {
	case collectorv1.PodStage_POD_STAGE_DEAD:
		return 0
	case collectorv1.PodStage_POD_STAGE_RUNNING:
		return max(min(checkRunning, j.timeLeft()), time.Millisecond)
	default:
		return checkStarting
	}
}

func (j job) run(ctx context.Context, deleted bool) error {
	if err := j.look(ctx); err != nil {
		if deleted {
			j.giveUpSlot() // The pods that wait for it have no deadline, and the engine may never be back.
		}
		return err
	}
	if deleted {
		j.progress.fail(landfallv1.Cause_CAUSE_POD_DELETED, podruntime.DeletedMessage)
	} else if j.timeLeft() <= 0 && !j.progress.isOver(j.containers) {
		j.progress.fail(landfallv1.Cause_CAUSE_DEADLINE, "the pod ran for longer than its activeDeadlineSeconds")
	}
	if j.progress.Failure == nil && !j.progress.isOver(j.containers) {
		err := j.advance(ctx)
		if refused, ok := errors.AsType[*podruntime.Refusal](err); ok {
			j.progress.fail(refused.Cause, refused.Message)
		} else if err != nil {
			return err
		}
	}
	if j.progress.Failure != nil && !deleted {
		_ = j.save() // If the disk is full, the next server finds the same failure or another.
	}
	if j.progress.Failure != nil && !j.progress.isOver(j.containers) {
		j.tell(j.state())
		if err := errors.Join(j.stop(ctx, manifest.Declared, manifest.Init), j.look(ctx)); err != nil {
			return err
		}
	}
	if j.progress.isOver(j.containers) {
		j.giveUpSlot()
	}
	if deleted {
		return j.remove(ctx)
	}
	return nil
}

func (j job) timeLeft() time.Duration {
	const never = 1 << 31 // Seconds.
	if seconds := j.Spec().ActiveDeadlineSeconds; seconds != nil && !j.progress.Began.IsZero() {
		return time.Until(j.progress.Began.Add(time.Duration(min(*seconds, never)) * time.Second))
	}
	return never * time.Second
}

func (j job) tell(state *collectorv1.PodState) collectorv1.PodStage {
	before := j.view.Load()
	if view := j.show(state); !proto.Equal(before.State, state) || before.Finished != view.Finished {
		j.changed(view)
	}
	return state.GetStage()
}

// blocked gives a pod that has yet to start a reason and a deadline. One that runs has its lease.
func (j job) blocked(ctx context.Context, err error) {
	state := j.state()
	if stage := state.GetStage(); stage == collectorv1.PodStage_POD_STAGE_STARTING || stage == collectorv1.PodStage_POD_STAGE_PREPARING {
		state.Stage, state.Cause = collectorv1.PodStage_POD_STAGE_BLOCKED, landfallv1.Cause_CAUSE_START_BLOCKED
		state.Message = strings.ToValidUTF8(err.Error(), "\uFFFD")
	}
	j.tell(state)
	j.node.outages.Do(func() {
		slog.WarnContext(ctx, "cannot attend to a pod, and will try again", "pod", j.ref.Name, "error", err)
	})
}

// look brings up to date what is known of the containers that were running.
func (j job) look(ctx context.Context) error {
	wasDown, anyEnded := j.engineWasDown.Swap(false), false
	for _, c := range j.containers {
		if !j.progress.Started[c.Name].Running {
			continue
		}
		s, err := j.node.status(ctx, j.Pod, c)
		if err != nil {
			j.engineWasDown.Store(true)
			return err
		}
		if !s.Running {
			s.Lost = s.Lost || wasDown && !s.OOMKilled && (slices.Contains([]int{exitKilled, exitTerminated, exitUnknown}, s.Code) || c.Role == manifest.Pause)
			j.progress.ended(c, s)
			anyEnded = true
		}
	}
	if anyEnded {
		_ = j.save() // The engine can tell the next server the same.
	}
	return nil
}

// advance starts the containers whose turn has come, and attends to those that run.
func (j job) advance(ctx context.Context) error {
	if !j.takeSlot(ctx) {
		return nil
	}
	for _, c := range j.containers {
		s, started := j.progress.Started[c.Name]
		if !started || c.Role == manifest.NativeSidecar && !s.Running && time.Since(j.restarted[c.Name]) >= restartPause {
			if j.isDeleted() || ctx.Err() != nil {
				return nil
			}
			if err := j.start(ctx, c, started); err != nil {
				return err
			}
		}
		if err := j.attend(ctx, c); err != nil || j.progress.Failure != nil {
			return err
		}
		// A sidecar that is being restarted holds up nothing that has started.
		if !j.progress.letsNextStart(c) && len(j.progress.Started) < len(j.containers) {
			return nil
		}
	}
	return nil
}

// takeSlot waits for the pod's turn, and reports whether that has come.
func (j job) takeSlot(ctx context.Context) bool {
	if j.hasSlot {
		return true
	}
	select {
	case j.node.slots <- struct{}{}:
		j.hasSlot = true
		return true
	default:
	}
	if len(j.progress.Started) > 0 {
		return true // It is from before a restart.
	}
	state := j.queued(fmt.Sprintf("the docker runtime runs at most %d pods at a time", maxPods))
	state.NoRoom = true
	j.tell(state)
	select {
	case j.node.slots <- struct{}{}:
		j.hasSlot = true
	case <-j.deleted:
	case <-ctx.Done():
	}
	return j.hasSlot
}

func (j job) giveUpSlot() {
	if j.hasSlot {
		j.hasSlot = false
		<-j.node.slots
	}
}

func (j job) remove(ctx context.Context) error {
	if err := j.stop(ctx, manifest.NativeSidecar); err != nil {
		return err
	}
	if !j.progress.Began.IsZero() {
		if err := j.node.removePod(ctx, j.Pod, j.progress); err != nil {
			return err
		}
	}
	return os.RemoveAll(j.dir)
}
