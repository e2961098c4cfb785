// Package pulls gets pods' images into a container engine, with one pull for all the attempts that wait for an image.
package pulls

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"time"

	cerrdefs "github.com/containerd/errdefs"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/lru"

	"github.com/landfall-workflows/landfall/pkg/platform/containers"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
	"github.com/landfall-workflows/landfall/services/podmanager/internal/pod/entrypoint"
	"github.com/landfall-workflows/landfall/services/podmanager/internal/podruntime"
)

const (
	// askEvery grows by askEach for every attempt that waits, so that a wide loop costs no more than a narrow one.
	askEvery, askEach = time.Second, 20 * time.Millisecond
	// patience is how much later than that an attempt may ask, before it is taken to have been stopped.
	patience = 10 * time.Second
	// keptOutcomes is far more than there are attempts between the end of a pull and their pods. To forget one only costs another pull.
	keptOutcomes = 100_000
)

// Engine is what is needed of a *containers.Engine.
type Engine interface {
	Image(ctx context.Context, name string) (containers.Image, error)
	EnsureImage(ctx context.Context, request containers.ImageRequest) (containers.Image, error)
}

// Puller is a podruntime.Images.
type Puller struct {
	engine  Engine
	secrets entrypoint.PullSecrets

	mu    sync.Mutex
	pulls map[source]*pull
	// outcomes has an error, or nil, for each waiter whose pull has ended.
	outcomes *lru.Cache
}

// source is all that a pull's outcome depends on.
type source struct {
	image  string
	policy corev1.PullPolicy
	// logins names the pull secrets.
	logins string
}

type waiter struct {
	attemptID string
	source    source
}

type pull struct {
	progress string
	wake     map[waiter]func()
	// abandon fires when nobody has asked for too long.
	abandon *time.Timer
}

// New returns a puller that is idle until it is asked.
func New(engine Engine, secrets entrypoint.PullSecrets) *Puller {
	return &Puller{engine: engine, secrets: secrets, pulls: map[source]*pull{}, outcomes: lru.New(keptOutcomes)}
}

// Ensure starts all the pulls that a pod needs at once. They end with ctx.
func (p *Puller) Ensure(ctx context.Context, request podruntime.ImagesRequest) (map[string]containers.Image, error) {
	images := map[string]containers.Image{}
	var waits []string
	var askIn time.Duration
	for _, container := range request.Containers {
		image, err := p.ensure(ctx, request, container)
		if pulling, ok := errors.AsType[podruntime.PullingError](err); ok {
			if _, told := images[container.Image]; !told {
				waits, askIn = append(waits, pulling.Progress), max(askIn, pulling.AskIn)
			}
		} else if errors.As(err, new(containers.ImageError)) {
			return nil, &podruntime.Refusal{Cause: landfallv1.Cause_CAUSE_IMAGE, Message: fmt.Sprintf("container %q: %v", container.Name, err)}
		} else if err != nil {
			return nil, err
		}
		images[container.Image] = image
	}
	if len(waits) > 0 {
		return nil, podruntime.PullingError{Progress: strings.Join(waits, "; "), AskIn: askIn}
	}
	return images, nil
}

func (p *Puller) ensure(ctx context.Context, request podruntime.ImagesRequest, container corev1.Container) (containers.Image, error) {
	pod := request.Pod
	w := waiter{request.AttemptID, source{image: container.Image, policy: container.ImagePullPolicy}}
	if len(pod.Spec.ImagePullSecrets) > 0 {
		w.source.logins = fmt.Sprint(pod.Namespace, pod.Spec.ImagePullSecrets)
	}
	if pulling := p.join(w, request.Wake, nil); pulling != nil {
		return containers.Image{}, pulling
	}
	outcome, pulled := p.outcomes.Get(w)
	if failure, failed := outcome.(error); failed {
		if !errors.As(failure, new(containers.ImageError)) {
			p.outcomes.Remove(w) // The engine was at fault, and may be back by the next try.
		}
		return containers.Image{}, failure
	}
	callCtx, cancel := context.WithTimeout(ctx, podruntime.CallTimeout)
	defer cancel()
	wanted := containers.ImageRequest{Name: container.Image, Policy: container.ImagePullPolicy}
	if wanted.Policy == corev1.PullNever {
		return p.engine.EnsureImage(callCtx, wanted)
	}
	image, err := p.engine.Image(callCtx, wanted.Name)
	if err == nil && (pulled || !image.MayBeStale(wanted.Name, wanted.Policy)) || err != nil && !cerrdefs.IsNotFound(err) {
		return image, err
	}
	if wanted.Secrets, err = p.secrets(callCtx, pod); err != nil {
		return image, fmt.Errorf("read the pod's imagePullSecrets: %w", err)
	}
	return image, p.join(w, request.Wake, func() *pull { return p.begin(ctx, w.source, wanted) })
}

// join adds a waiter to the pull of its source. If there is none it calls begin, or without that returns nil.
func (p *Puller) join(w waiter, wake func(), begin func() *pull) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	current := p.pulls[w.source]
	if _, served := p.outcomes.Get(w); begin == nil && (current == nil || served) {
		return nil
	}
	if current == nil {
		current = begin()
		p.pulls[w.source] = current
	}
	current.wake[w] = wake
	askIn := askEvery + time.Duration(len(current.wake))*askEach
	current.abandon.Reset(askIn + patience)
	return podruntime.PullingError{Progress: current.progress, AskIn: askIn}
}

// begin is called under the lock.
func (p *Puller) begin(ctx context.Context, from source, request containers.ImageRequest) *pull {
	ctx, cancel := context.WithCancel(ctx)
	current := &pull{progress: containers.Pulling(request.Name), wake: map[waiter]func(){}, abandon: time.AfterFunc(patience, cancel)}
	request.Progress = func(progress string) {
		p.mu.Lock()
		defer p.mu.Unlock()
		current.progress = progress
	}
	go func() {
		defer cancel()
		_, err := p.engine.EnsureImage(ctx, request)
		p.mu.Lock()
		defer p.mu.Unlock()
		current.abandon.Stop()
		delete(p.pulls, from)
		for w, wake := range current.wake {
			if ctx.Err() == nil {
				p.outcomes.Add(w, err)
			}
			wake()
		}
	}()
	return current
}
