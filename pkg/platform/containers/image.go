package containers

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"strings"

	cerrdefs "github.com/containerd/errdefs"
	"github.com/distribution/reference"
	"github.com/moby/moby/api/types/image"
	corev1 "k8s.io/api/core/v1"
)

// Image is an image that the engine has.
type Image struct {
	// ID is a digest of its content, whether or not it was ever pushed.
	ID                   string
	Entrypoint, Cmd, Env []string
	User, WorkingDir     string

	origin origin
}

// origin is where an image has come from, as far as the engine can tell.
type origin int

const (
	unknown origin = iota
	pulled
	builtHere
)

// ImageRequest is what [Engine.EnsureImage] is asked for.
type ImageRequest struct {
	// Name may also be the ID of an image in the engine.
	Name   string
	Policy corev1.PullPolicy
	// Secrets are the pod's imagePullSecrets. They are tried before the user's own logins.
	Secrets []corev1.Secret
	// Progress, if set, is told how far a pull has come, in a phrase that names the image.
	Progress func(string)
}

// ImageError says why an image cannot be had, when the engine itself is not at fault.
type ImageError struct{ Err error }

func (e ImageError) Error() string { return e.Err.Error() }

func (e ImageError) Unwrap() error { return e.Err }

// Image never pulls. If the engine lacks the image, the error satisfies errdefs.IsNotFound.
func (e *Engine) Image(ctx context.Context, name string) (Image, error) {
	if _, err := reference.ParseAnyReference(name); err != nil {
		return Image{}, ImageError{fmt.Errorf("%q is not a valid name for an image: %w", name, err)}
	}
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	found, err := e.ImageInspect(ctx, name)
	if err != nil {
		return Image{}, fmt.Errorf("inspect image %q: %w", name, err)
	}
	return e.imageFrom(found.InspectResponse), nil
}

func (e *Engine) imageFrom(found image.InspectResponse) Image {
	result := Image{ID: found.ID}
	if config := found.Config; config != nil {
		result.Entrypoint, result.Cmd, result.Env = config.Entrypoint, config.Cmd, config.Env
		result.User, result.WorkingDir = config.User, config.WorkingDir
	}
	result.origin = e.originOf(found)
	return result
}

// originOf knows that Docker gives a digest only to what it has pulled or pushed. But Podman gives one to every image, and so
// does Docker if it keeps them in containerd. Podman names what it builds for "localhost", and a recent Docker records its builds.
func (e *Engine) originOf(found image.InspectResponse) origin {
	switch identity := found.Identity; {
	case identity != nil && len(identity.Pull) > 0:
		return pulled
	case identity != nil && len(identity.Build) > 0,
		!slices.ContainsFunc(found.RepoDigests, func(digest string) bool { return !strings.HasPrefix(digest, "localhost/") }):
		return builtHere
	case e.Podman || found.Descriptor != nil:
		return unknown
	}
	return pulled
}

// EnsureImage returns an image, and pulls it first if the policy says so. As with `docker run`, and unlike on
// Kubernetes, no policy means IfNotPresent whatever the tag. Not even Always replaces an image that was built here.
func (e *Engine) EnsureImage(ctx context.Context, request ImageRequest) (Image, error) {
	local, err := e.Image(ctx, request.Name)
	present := err == nil
	switch {
	case !present && !cerrdefs.IsNotFound(err):
		return Image{}, err
	case present && !local.MayBeStale(request.Name, request.Policy):
		return local, nil
	case request.Policy == corev1.PullNever:
		return Image{}, ImageError{fmt.Errorf("the engine does not have image %q, and its imagePullPolicy is Never: build or pull it first", request.Name)}
	}
	switch err := e.pull(ctx, request); {
	case present && local.origin == unknown && errors.As(err, new(refusedError)):
		slog.WarnContext(ctx, "the engine's own image is used, as it may never have been pushed", "error", err)
		return local, nil
	case err != nil:
		return Image{}, err
	}
	return e.Image(ctx, request.Name)
}

// MayBeStale reports whether a policy wants the registry asked about an image that the engine has under a name.
func (i Image) MayBeStale(name string, policy corev1.PullPolicy) bool {
	isFixed := strings.Contains(name, "@") || strings.HasPrefix(strings.TrimPrefix(i.ID, "sha256:"), strings.TrimPrefix(name, "sha256:")) && len(name) >= 12
	return policy == corev1.PullAlways && i.origin != builtHere && !isFixed
}
