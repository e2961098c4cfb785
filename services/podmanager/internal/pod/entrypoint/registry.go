package entrypoint

import (
	"context"
	"crypto/x509"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"time"

	"github.com/google/go-containerregistry/pkg/name"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	"github.com/google/go-containerregistry/pkg/v1/remote/transport"
	"golang.org/x/sync/singleflight"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/lru"

	"github.com/landfall-workflows/landfall/pkg/platform/containers"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
	"github.com/landfall-workflows/landfall/services/podmanager/internal/pod/entrypoint/cloudlogin"
	"github.com/landfall-workflows/landfall/services/podmanager/internal/podruntime"
)

const (
	requestTimeout = 10 * time.Second
	cacheSize      = 4096
	// A tag may move, so its answer is checked again. A failure is kept just long enough to
	// serve the other items of a loop.
	recheckAfter    = time.Minute
	failureLifetime = 2 * time.Second
)

// PullSecrets returns the secrets that a pod's images are pulled with.
type PullSecrets func(context.Context, *corev1.Pod) ([]corev1.Secret, error)

// Registry reads entry points from image registries.
type Registry struct {
	hosts   Hosts
	secrets PullSecrets
	clouds  *cloudlogin.Logins
	// answers are by who asked for which name. images are by digest, for anyone whom the registry has just shown that digest.
	answers, images *lru.Cache
	flights         singleflight.Group
}

type answer struct {
	image Image
	err   error
	// checkAt is zero if the answer cannot change.
	checkAt time.Time
}

// NewRegistry checks the hosts' names, and contacts none of them.
func NewRegistry(hosts Hosts, secrets PullSecrets) (*Registry, error) {
	if err := hosts.validate(); err != nil {
		return nil, err
	}
	return &Registry{
		hosts: hosts, secrets: secrets, clouds: cloudlogin.New(remote.DefaultTransport), answers: lru.New(cacheSize), images: lru.New(cacheSize),
	}, nil
}

func (r *Registry) lookUp(ctx context.Context, pod *corev1.Pod, container *corev1.Container) (Image, error) {
	ref, err := name.ParseReference(container.Image)
	if err != nil {
		return Image{}, &podruntime.Refusal{
			Cause:   landfallv1.Cause_CAUSE_IMAGE,
			Message: fmt.Sprintf("container %q has an invalid image name %q", container.Name, container.Image),
		}
	}
	// What one identity was allowed to read is not shown to another.
	key := fmt.Sprint(ref.Name(), platformOf(pod), []string{pod.Namespace, pod.Spec.ServiceAccountName}, pod.Spec.ImagePullSecrets)
	found, _, _ := r.flights.Do(key, func() (any, error) { return r.answer(ctx, key, pod, ref), nil })
	return found.(answer).image, found.(answer).err
}

func (r *Registry) answer(ctx context.Context, key string, pod *corev1.Pod, ref name.Reference) answer {
	kept, _ := r.answers.Get(key)
	last, asked := kept.(answer)
	if asked && (last.checkAt.IsZero() || time.Now().Before(last.checkAt)) {
		return last
	}
	image, err := r.fetch(ctx, pod, ref)
	next := answer{image, err, time.Now().Add(recheckAfter)}
	switch _, pinned := ref.(name.Digest); {
	case err == nil && pinned:
		next.checkAt = time.Time{}
	case err != nil && asked && last.err == nil:
		// The node may well have the image, or a way to it that we lack.
		slog.WarnContext(ctx, "cannot check an image's entry point, so the last one that was read is used", "image", ref.Name(), "error", err)
		next.image, next.err = last.image, nil
	case err != nil:
		next.checkAt = time.Now().Add(failureLifetime)
	}
	r.answers.Add(key, next)
	return next
}

func (r *Registry) fetch(ctx context.Context, pod *corev1.Pod, ref name.Reference) (Image, error) {
	secretsCtx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	secrets, err := r.secrets(secretsCtx, pod)
	if err != nil {
		return Image{}, err
	}
	var failures []error
	for _, source := range r.hosts.sources(ref) {
		image, err := r.fetchFrom(ctx, source, secrets, platformOf(pod))
		if err == nil {
			return image, nil
		}
		failures = append(failures, err)
	}
	return Image{}, errors.Join(failures...)
}

// fetchFrom turns to the pod-manager's cloud identity only once the registry has refused the pod's own
// logins, so that a public image never waits for a cloud that is not there.
func (r *Registry) fetchFrom(ctx context.Context, source name.Reference, secrets []corev1.Secret, platform platform) (Image, error) {
	var failures error
	var refused bool
	for _, auth := range containers.Logins(secrets, source.Context()) {
		image, err := r.read(ctx, source, auth, platform)
		if err == nil {
			return image, nil
		}
		failures, refused = errors.Join(failures, err), refused || wantsLogin(err)
	}
	if errors.As(failures, new(x509.UnknownAuthorityError)) {
		return Image{}, fmt.Errorf("%w (to trust a private authority, give the pod-manager its certificate in SSL_CERT_DIR)", failures)
	}
	if !refused || source.Context().Scheme() != "https" {
		return Image{}, failures
	}
	loginCtx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	auth, err := r.clouds.For(loginCtx, source.Context().RegistryStr())
	if auth == nil {
		return Image{}, errors.Join(failures, err)
	}
	image, err := r.read(ctx, source, auth, platform)
	if err != nil {
		return Image{}, errors.Join(failures, fmt.Errorf("with the pod-manager's cloud identity: %w", err))
	}
	return image, nil
}

// wantsLogin is false for a registry that lacks the image or is in trouble, which no login would fix.
func wantsLogin(err error) bool {
	refusal, ok := errors.AsType[*transport.Error](err)
	return ok && (refusal.StatusCode == http.StatusUnauthorized || refusal.StatusCode == http.StatusForbidden)
}
