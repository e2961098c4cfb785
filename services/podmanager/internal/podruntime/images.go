package podruntime

import (
	"context"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/landfall-workflows/landfall/pkg/platform/containers"
)

// Images gets images for a runtime that has no kubelet to do so. That comes before the pod, because an image may say what the command is.
type Images interface {
	// Ensure returns the images by their names. It never waits for a pull, but returns a PullingError. A *Refusal ends the
	// attempt, and any other error is retried until the deadline of a blocked pod.
	Ensure(ctx context.Context, request ImagesRequest) (map[string]containers.Image, error)
}

// ImagesRequest asks for the images of one attempt.
type ImagesRequest struct {
	AttemptID string
	Pod       *corev1.Pod
	// Containers are those of the pod that run an image of the user's.
	Containers []corev1.Container
	// Wake is called when a pull that the attempt waits for has ended.
	Wake func()
}

// PullingError says that an image is on its way.
type PullingError struct {
	Progress string
	// AskIn is when to ask again. A pull that nobody asks about is given up.
	AskIn time.Duration
}

func (e PullingError) Error() string { return e.Progress }
