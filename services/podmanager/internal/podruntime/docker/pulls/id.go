package pulls

import (
	"context"

	cerrdefs "github.com/containerd/errdefs"
	corev1 "k8s.io/api/core/v1"

	"github.com/landfall-workflows/landfall/pkg/platform/containers"
)

// ID implements survey.Images.
func (p *Puller) ID(ctx context.Context, pod *corev1.Pod, container corev1.Container, pull bool) (string, error) {
	image, err := p.engine.Image(ctx, container.Image)
	switch {
	case cerrdefs.IsNotFound(err):
		return "", nil
	case err != nil || !pull || !image.MayBeStale(container.Image, container.ImagePullPolicy):
		return image.ID, err
	}
	wanted := containers.ImageRequest{Name: container.Image, Policy: container.ImagePullPolicy}
	if wanted.Secrets, err = p.secrets(ctx, pod); err == nil {
		image, err = p.engine.EnsureImage(ctx, wanted)
	}
	return image.ID, err
}
