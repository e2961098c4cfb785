// Package process is the runtime that runs pods as processes on this machine, with no images. They may be confined.
//
// Each pod is a directory and a supervisor: a process in a session of its own, which starts one executor
// for each container and outlives the server. The supervisor holds the directory's lock file, so a free
// lock means that the pod has ended, and writes what it sees to a file there. The directory is all
// the state there is, so a restarted server carries on where the last one stopped.
package process

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"

	"github.com/landfall-workflows/landfall/executor/startup"
	"github.com/landfall-workflows/landfall/pkg/platform/disk"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
	"github.com/landfall-workflows/landfall/services/podmanager/internal/pod/kubelet"
	"github.com/landfall-workflows/landfall/services/podmanager/internal/podruntime"
	"github.com/landfall-workflows/landfall/services/podmanager/internal/podruntime/grant"
)

// podSpace is what a pod's directory needs for Landfall's own files.
const podSpace = 128 << 10

var errDiskFull = fmt.Errorf("the step's directory cannot be made: %w", disk.ErrFull)

// Options configure a Runtime.
type Options struct {
	// DataDir is where the pods' directories go.
	DataDir string
	// Command runs executor.Main with the arguments that are added to it. Its program is a full path.
	Command []string
	Objects kubelet.Objects
	Grants  grant.Grants
	// Confinement is Unconfined, or what FindConfinement has returned.
	Confinement Confinement
	// Temporary says that no other process will take over the pods, so they must not outlive this one.
	Temporary bool
}

// Runtime implements podruntime.Runtime.
type Runtime struct {
	options    Options
	root       string
	canIsolate func() bool
	creating   sync.Mutex
	watched    watchList
	// supervisors counts those that this process has started, while they run.
	supervisors atomic.Int64
}

var _ podruntime.Runtime = (*Runtime)(nil)

// New returns a runtime that takes over the pods in the data directory.
func New(options Options) (*Runtime, error) {
	if len(options.Command) == 0 || !filepath.IsAbs(options.Command[0]) {
		return nil, fmt.Errorf("the process runtime needs the full path of the executor, not %q", options.Command)
	}
	var err error
	options.DataDir, err = filepath.Abs(options.DataDir)
	root := filepath.Join(options.DataDir, podsDir)
	if err == nil {
		err = os.MkdirAll(root, 0o700)
	}
	if err == nil && options.Confinement != Unconfined {
		root, err = filepath.EvalSymlinks(root) // A link may lead nowhere inside a pod.
	}
	if err != nil {
		return nil, fmt.Errorf("make the directory for pods: %w", err)
	}
	r := &Runtime{options: options, root: root, watched: watchList{woken: make(chan struct{}, 1)}}
	r.canIsolate = sync.OnceValue(r.probeIsolation)
	return r, r.removeUnfinished()
}

// Create starts the launch's supervisor, unless the attempt has a pod already.
func (r *Runtime) Create(_ context.Context, launch podruntime.Launch) (podruntime.Ref, error) {
	kubeconfig, err := r.options.Grants.Kubeconfig(launch)
	if err != nil {
		return podruntime.Ref{}, refusal(err)
	}
	unlock, err := r.lockRoot()
	if err != nil {
		return podruntime.Ref{}, err
	}
	defer unlock()
	d := r.podDir(launch.AttemptID)
	if ref, err := d.ref(); !errors.Is(err, podruntime.ErrGone) {
		return ref, err
	}
	if disk.SpaceAt(r.root).Lacks(podSpace) {
		return podruntime.Ref{}, errDiskFull
	}
	ref := podruntime.Ref{AttemptID: launch.AttemptID, Namespace: launch.Pod.Namespace, Name: launch.Pod.Name, UID: rand.Text()}
	if err := r.create(d, ref, launch, kubeconfig); err != nil {
		return podruntime.Ref{}, errors.Join(err, d.remove())
	}
	r.watched.add(ref)
	return ref, nil
}

func (r *Runtime) create(d directory, ref podruntime.Ref, launch podruntime.Launch, kubeconfig []byte) error {
	lock, err := d.create()
	if err != nil {
		return err
	}
	defer lock.Close()
	plan, err := r.plan(d, ref, launch, kubeconfig)
	if err != nil {
		return refusal(err)
	}
	if err := errors.Join(d.writeJSON(labelsFile, launch.Pod.Labels), d.writeJSON(refFile, record{ref, string(d)})); err != nil {
		return err
	}
	plan.EndsWithInput = r.options.Temporary
	supervisor, err := startSupervisor(plan, lock)
	if err != nil {
		return refusal(fmt.Errorf("start the executor: %w", err))
	}
	r.supervisors.Add(1)
	go func() {
		_ = supervisor.Wait() // The directory tells how it went.
		r.supervisors.Add(-1)
		r.watched.wake()
	}()
	return nil
}

// refusal is final, unless there may be room later.
func refusal(err error) error {
	if disk.IsFull(err) {
		return errDiskFull
	}
	cause := landfallv1.Cause_CAUSE_POD_REFUSED
	if errors.Is(err, kubelet.ErrNotFound) {
		cause = landfallv1.Cause_CAUSE_START_BLOCKED
	}
	return &podruntime.Refusal{Cause: cause, Message: err.Error()}
}

// Get reads a pod's directory.
func (r *Runtime) Get(_ context.Context, ref podruntime.Ref) (podruntime.Pod, error) {
	d, err := r.find(ref)
	if err != nil {
		return podruntime.Pod{}, err
	}
	return d.observe(ref)
}

// List reads every pod's directory.
func (r *Runtime) List(_ context.Context, withKept bool) ([]podruntime.Pod, error) {
	dirs, err := r.dirsNamed(podPrefix)
	if err != nil {
		return nil, err
	}
	var pods []podruntime.Pod
	for _, d := range dirs {
		if !withKept && d.has(keptFile) && !d.has(startup.StopFile) {
			continue
		}
		var pod podruntime.Pod
		ref, err := d.ref()
		if err == nil {
			pod, err = d.observe(ref)
		}
		if err == nil {
			pods = append(pods, pod)
		} else if !errors.Is(err, podruntime.ErrGone) {
			return nil, err
		}
	}
	return pods, nil
}

// Keep leaves a pod's status and its executors' messages for people to look at.
func (r *Runtime) Keep(_ context.Context, ref podruntime.Ref) error {
	d, err := r.find(ref)
	if err == nil {
		err = d.mark(keptFile)
	}
	return unlessGone(err)
}

// Delete asks the supervisor to stop. The directory goes when the pod is next seen to have ended.
func (r *Runtime) Delete(_ context.Context, ref podruntime.Ref) error {
	d, err := r.find(ref)
	if err == nil {
		err = d.mark(startup.StopFile)
	}
	if err == nil {
		r.watched.add(ref)
		_, err = d.observe(ref)
	}
	return unlessGone(err)
}

func unlessGone(err error) error {
	if errors.Is(err, podruntime.ErrGone) {
		return nil
	}
	return err
}
