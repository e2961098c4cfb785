// Package entrypoint finds the command of a container that names none. The executor takes the
// place of the image's entry point, and so has to be told what that was.
package entrypoint

import (
	"context"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
	"github.com/landfall-workflows/landfall/services/podmanager/internal/podruntime"
)

// Image is what an image runs by default.
type Image struct {
	Entrypoint []string `json:"entrypoint,omitempty"`
	Cmd        []string `json:"cmd,omitempty"`
}

// Finder looks in Images first, and then in Registry.
type Finder struct {
	Images map[string]Image
	// Registry is nil where images are not run. A container's arguments are then its command.
	Registry *Registry
}

// Fill gives every container of a pod a command. An error that is no *podruntime.Refusal may be transient.
func (f Finder) Fill(ctx context.Context, pod *corev1.Pod) error {
	if f.Registry == nil { // Otherwise the node finds those of init containers.
		if err := f.fill(ctx, pod, pod.Spec.InitContainers); err != nil {
			return err
		}
	}
	return f.fill(ctx, pod, pod.Spec.Containers)
}

func (f Finder) fill(ctx context.Context, pod *corev1.Pod, containers []corev1.Container) error {
	for i := range containers {
		container := &containers[i]
		if len(container.Command) > 0 {
			continue
		}
		image, listed := f.Images[container.Image]
		if !listed && f.Registry != nil {
			var err error
			if image, err = f.Registry.lookUp(ctx, pod, container); err != nil {
				return fmt.Errorf("container %q has no command, and the entry point of image %q cannot be read (%s): %w", container.Name, container.Image, fix, err)
			}
		}
		if err := apply(image, container); err != nil {
			return err
		}
	}
	return nil
}

// NeedsRegistry reports whether Fill may have to wait for one.
func (f Finder) NeedsRegistry(pod *corev1.Pod) bool {
	return f.Registry != nil && slices.ContainsFunc(pod.Spec.Containers, func(c corev1.Container) bool {
		_, listed := f.Images[c.Image]
		return len(c.Command) == 0 && !listed
	})
}

const fix = "set `command`, or list the image under `images` in the config"

// apply follows Kubernetes: arguments replace the image's cmd, and leave its entry point.
func apply(image Image, container *corev1.Container) error {
	args := container.Args
	if len(args) == 0 {
		args = literal(image.Cmd)
	}
	words := slices.Concat(literal(image.Entrypoint), args)
	if len(words) == 0 {
		return &podruntime.Refusal{
			Cause:   landfallv1.Cause_CAUSE_COMMAND_NOT_STARTED,
			Message: fmt.Sprintf("container %q has no command, and none is known for image %q: %s", container.Name, container.Image, fix),
		}
	}
	split := max(len(image.Entrypoint), 1)
	container.Command, container.Args = words[:split:split], words[split:]
	return nil
}

// literal escapes an image's own words, which Kubernetes' $(VAR) rules must not touch.
func literal(words []string) []string {
	escaped := make([]string, len(words))
	for i, word := range words {
		escaped[i] = strings.ReplaceAll(word, "$", "$$")
	}
	return escaped
}
