// Package docker is the runtime that runs pods on Docker or Podman.
//
// It is a small kubelet. Create only records a pod in the data directory. A job for each pod then compares the
// record with the engine's containers, and starts the next one or stops them all. Events of the engine wake that job, and
// so does a timer. A restarted server reads the records, and carries on where the last one stopped.
//
// A pod's containers and volumes are removed as soon as its step is released. Package manifest says what
// the containers are, and package relay gives them the executor and a way to the collector.
package docker

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/gofrs/flock"
	corev1 "k8s.io/api/core/v1"

	"github.com/landfall-workflows/landfall/pkg/platform/containers"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
	"github.com/landfall-workflows/landfall/services/podmanager/internal/keyed"
	"github.com/landfall-workflows/landfall/services/podmanager/internal/pod/kubelet"
	"github.com/landfall-workflows/landfall/services/podmanager/internal/pod/placement"
	"github.com/landfall-workflows/landfall/services/podmanager/internal/podruntime"
	"github.com/landfall-workflows/landfall/services/podmanager/internal/podruntime/docker/manifest"
	"github.com/landfall-workflows/landfall/services/podmanager/internal/podruntime/docker/relay"
	"github.com/landfall-workflows/landfall/services/podmanager/internal/podruntime/grant"
)

const (
	// maxPods keeps a large loop from using up the machine's memory, and the 1,023 ports of a bridge.
	maxPods = 250
	// maxCalls is how many pods may be starting at once, and how many may be being removed.
	maxCalls = 8
)

// Options configure a Runtime.
type Options struct {
	Engine *containers.Engine
	// InstallationID tells this Landfall's containers and volumes from those of any other.
	InstallationID string
	// Temporary says that it will not be back once it has stopped, so that any other may then remove what it left.
	Temporary bool
	DataDir   string
	Objects   kubelet.Objects
	Grants    grant.Grants
}

// Runtime implements podruntime.Runtime.
type Runtime struct {
	// Claims is its podruntime.Provisioner.
	Claims *Claims

	node *node
	// lock is held until Watch returns, or in a temporary installation until KillAll does.
	lock *flock.Flock
	// collector is the address that the latest launch gave.
	collector atomic.Pointer[string]
	jobs      *keyed.Runner[string]
	// changed is Watch's argument. Jobs run only within Watch.
	changed func(podruntime.Pod)

	mu sync.Mutex
	// pods has them by UID, and attempts by their attempt's ID.
	pods, attempts map[string]*pod
}

var _ podruntime.Runtime = (*Runtime)(nil)

// New returns a runtime that takes over the installation's pods. It does not call the engine.
func New(options Options) (*Runtime, error) {
	dir, err := filepath.Abs(filepath.Join(options.DataDir, "containers", options.InstallationID))
	if err == nil {
		err = os.MkdirAll(dir, 0o700)
	}
	if err != nil {
		return nil, fmt.Errorf("make the directory for the records of pods: %w", err)
	}
	r := &Runtime{lock: flock.New(filepath.Join(dir, "lock")), pods: map[string]*pod{}, attempts: map[string]*pod{}}
	r.node, r.jobs = newNode(options, dir, r.lock.Path()), keyed.New(r.sync)
	r.Claims = &Claims{node: r.node, inUse: r.usesVolume}
	r.collector.Store(new(""))
	if r.node.relay, err = relay.New(options.Engine, options.InstallationID, func() string { return *r.collector.Load() }, r.node.labels); err != nil {
		return nil, err
	}
	if locked, err := r.lock.TryLock(); err != nil {
		return nil, err
	} else if !locked {
		return nil, errors.New("another pod-manager uses this data directory, and the docker runtime allows only one")
	}
	pods, err := loadPods(dir)
	for _, p := range pods {
		r.add(p)
	}
	return r, err
}

// Toolbox is the command line that starts the toolbox in an action's container.
func (r *Runtime) Toolbox() []string { return r.node.relay.Toolbox() }

// PullSecrets returns those of a pod's imagePullSecrets that exist.
func (r *Runtime) PullSecrets(_ context.Context, pod *corev1.Pod) (secrets []corev1.Secret, _ error) {
	for _, ref := range pod.Spec.ImagePullSecrets {
		secret, err := r.node.Objects.Secret(pod.Namespace, ref.Name)
		if err != nil {
			return nil, err
		} else if secret != nil {
			secrets = append(secrets, *secret)
		}
	}
	return secrets, nil
}

func (r *Runtime) add(p *pod) {
	r.collector.Store(&p.CollectorAddress)
	r.mu.Lock()
	r.pods[p.UID], r.attempts[p.AttemptID] = p, p
	r.mu.Unlock()
	r.jobs.Wake(p.UID)
}

func (r *Runtime) forget(p *pod) {
	r.mu.Lock()
	defer r.mu.Unlock()
	delete(r.pods, p.UID)
	delete(r.attempts, p.AttemptID)
}

// find returns nil if there is no pod with that UID.
func (r *Runtime) find(uid string) *pod {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.pods[uid]
}

func (r *Runtime) all() []*pod {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Collect(maps.Values(r.pods))
}

// usesVolume knows also of the pods that have only a subPath of it, which the engine does not count.
func (r *Runtime) usesVolume(namespace, claim string) bool {
	isIt := func(v corev1.Volume) bool {
		return v.PersistentVolumeClaim != nil && v.PersistentVolumeClaim.ClaimName == claim
	}
	return slices.ContainsFunc(r.all(), func(p *pod) bool { return p.ref.Namespace == namespace && slices.ContainsFunc(p.Spec().Volumes, isIt) })
}

// Create checks a pod and records it, unless the attempt has one already.
func (r *Runtime) Create(_ context.Context, launch podruntime.Launch) (podruntime.Ref, error) {
	r.mu.Lock()
	existing := r.attempts[launch.AttemptID]
	r.mu.Unlock()
	if existing != nil {
		return existing.ref, nil
	}
	if placement.IsWindows(&launch.Pod.Spec) {
		return podruntime.Ref{}, &podruntime.Refusal{
			Cause: landfallv1.Cause_CAUSE_OS_MISMATCH, Message: "the step is for Windows, and the docker runtime runs only Linux containers",
		}
	}
	wanted := manifest.NewPod(launch, strings.ToLower(rand.Text()[:12]))
	if err := r.node.admit(wanted); err != nil {
		return podruntime.Ref{}, refusal(err)
	}
	p, err := createPod(r.node.dir, wanted)
	if err != nil {
		return podruntime.Ref{}, fmt.Errorf("record the pod: %w", err)
	}
	r.add(p)
	return p.ref, nil
}

func refusal(err error) *podruntime.Refusal {
	cause := landfallv1.Cause_CAUSE_POD_REFUSED
	if errors.Is(err, kubelet.ErrNotFound) {
		cause = landfallv1.Cause_CAUSE_START_BLOCKED
	}
	return &podruntime.Refusal{Cause: cause, Message: err.Error()}
}

// Get tells what the pod's job has last seen. A pod exists for as long as its record does.
func (r *Runtime) Get(_ context.Context, ref podruntime.Ref) (podruntime.Pod, error) {
	if p := r.find(ref.UID); p != nil {
		return *p.view.Load(), nil
	}
	return podruntime.Pod{}, podruntime.ErrGone
}

// List does the same for all pods.
func (r *Runtime) List(context.Context, bool) (pods []podruntime.Pod, _ error) {
	for _, p := range r.all() {
		pods = append(pods, *p.view.Load())
	}
	return pods, nil
}

// Keep keeps nothing. Stopped containers would fill the engine's disk, and may hold Secrets.
func (r *Runtime) Keep(ctx context.Context, ref podruntime.Ref) error { return r.Delete(ctx, ref) }

// Delete has the pod's job stop and remove it.
func (r *Runtime) Delete(_ context.Context, ref podruntime.Ref) error {
	p := r.find(ref.UID)
	if p == nil {
		return nil
	}
	defer r.jobs.Wake(p.UID)
	return p.markDeleted()
}

// KillAll removes all that the installation has in the engine, with no grace period. Watch must have returned.
func (r *Runtime) KillAll(ctx context.Context) error {
	defer r.lock.Close()
	err := r.node.removeAll(ctx, r.node.InstallationID, func(map[string]string) bool { return true })
	for _, p := range r.all() {
		err = cmp.Or(err, r.node.removeVolumes(ctx, p.progress.Anonymous))
	}
	if err != nil {
		return fmt.Errorf("containers or volumes may be left in the container engine, until the next Landfall that uses it removes them: %w", err)
	}
	return nil
}
