package launches_test

import (
	"context"
	"crypto/rand"
	"maps"
	"slices"
	"sync"

	collectorv1 "github.com/landfall-workflows/landfall/proto/landfall/collector/v1"
	"github.com/landfall-workflows/landfall/services/podmanager/internal/podruntime"
)

const (
	starting = collectorv1.PodStage_POD_STAGE_STARTING
	blocked  = collectorv1.PodStage_POD_STAGE_BLOCKED
	running  = collectorv1.PodStage_POD_STAGE_RUNNING
	dead     = collectorv1.PodStage_POD_STAGE_DEAD
)

// memoryRuntime holds pods by name. Its watch reports only what a test announces.
type memoryRuntime struct {
	mu       sync.Mutex
	pods     map[string]podruntime.Pod
	watchers []func(podruntime.Pod)
	counts   map[string]int
	failures map[string]error
	last     podruntime.Launch
	// beginWatch tells the newest replica that its watch has begun.
	beginWatch func()
	// beforeCreate runs with no lock held.
	beforeCreate func()
}

func newMemoryRuntime() *memoryRuntime {
	return &memoryRuntime{pods: map[string]podruntime.Pod{}, counts: map[string]int{}, failures: map[string]error{}, beforeCreate: func() {}}
}

func (r *memoryRuntime) with(change func()) {
	r.mu.Lock()
	defer r.mu.Unlock()
	change()
}

// call counts a call, and makes its change unless it is to fail.
func (r *memoryRuntime) call(name string, change func() error) (err error) {
	r.with(func() {
		r.counts[name]++
		if err = r.failures[name]; err == nil {
			err = change()
		}
	})
	return err
}

func (r *memoryRuntime) fail(call string, err error) { r.with(func() { r.failures[call] = err }) }
func (r *memoryRuntime) vanish(name string)          { r.with(func() { delete(r.pods, name) }) }

func (r *memoryRuntime) count(what string) (n int) {
	r.with(func() { n = r.counts[what] })
	return n
}

func (r *memoryRuntime) watcherCount() (n int) {
	r.with(func() { n = len(r.watchers) })
	return n
}

func (r *memoryRuntime) names() (names []string) {
	r.with(func() { names = slices.Sorted(maps.Keys(r.pods)) })
	return names
}

func (r *memoryRuntime) plant(attemptID, name string) (ref podruntime.Ref) {
	r.with(func() { ref = r.add(attemptID, name) })
	return ref
}

func (r *memoryRuntime) add(attemptID, name string) podruntime.Ref {
	ref := podruntime.Ref{AttemptID: attemptID, Namespace: "ns", Name: name, UID: rand.Text()}
	r.pods[name] = podruntime.Pod{Ref: ref, State: &collectorv1.PodState{Name: name, Stage: starting}}
	return ref
}

func (r *memoryRuntime) change(name string, edit func(*podruntime.Pod)) {
	r.with(func() {
		pod := r.pods[name]
		edit(&pod)
		r.pods[name] = pod
	})
}

func (r *memoryRuntime) announce(name string, stage collectorv1.PodStage) {
	r.with(func() {
		pod := r.pods[name]
		pod.State, pod.Finished = &collectorv1.PodState{Name: name, Stage: stage}, stage == dead
		r.pods[name] = pod
		for _, changed := range r.watchers {
			changed(pod)
		}
	})
}

func (r *memoryRuntime) Watch(ctx context.Context, changed func(podruntime.Pod), begun func()) error {
	r.with(func() { r.watchers, r.beginWatch = append(r.watchers, changed), begun })
	<-ctx.Done()
	return nil
}

func (r *memoryRuntime) Create(_ context.Context, launch podruntime.Launch) (ref podruntime.Ref, err error) {
	r.beforeCreate()
	err = r.call("create", func() error {
		existing, taken := r.pods[launch.Pod.Name]
		switch {
		case !taken:
			r.counts["created"]++
			ref, r.last = r.add(launch.AttemptID, launch.Pod.Name), launch
			pod := r.pods[ref.Name]
			pod.Labels, pod.Token = launch.Pod.Labels, launch.Token
			r.pods[ref.Name] = pod
		case existing.AttemptID == launch.AttemptID && (existing.Token == "" || existing.Token == launch.Token):
			ref = existing.Ref
		default:
			return podruntime.ErrNameTaken
		}
		return nil
	})
	return ref, err
}

func (r *memoryRuntime) Get(_ context.Context, ref podruntime.Ref) (pod podruntime.Pod, err error) {
	err = r.call("get", func() error {
		if pod = r.pods[ref.Name]; pod.UID != ref.UID {
			return podruntime.ErrGone
		}
		return nil
	})
	return pod, err
}

func (r *memoryRuntime) List(context.Context, bool) (pods []podruntime.Pod, err error) {
	err = r.call("list", func() error {
		if r.failures["stale list"] == nil {
			pods = slices.Collect(maps.Values(r.pods))
		}
		return nil
	})
	return pods, err
}

func (r *memoryRuntime) Keep(context.Context, podruntime.Ref) error {
	return r.call("keep", func() error { return nil })
}

func (r *memoryRuntime) Delete(_ context.Context, ref podruntime.Ref) error {
	return r.call("delete", func() error {
		if r.pods[ref.Name].UID == ref.UID && r.failures["slow to go"] == nil {
			delete(r.pods, ref.Name)
		}
		return nil
	})
}
