package containers

import (
	"context"

	"github.com/moby/moby/client"
)

// creating is held during a call that creates a container on Podman.
var creating = make(chan struct{}, 1)

// ContainerCreate creates one container at a time on Podman. Podman 4.3 locks a new container's volumes in no fixed
// order, so two containers that share two volumes can deadlock the whole engine.
func (e *Engine) ContainerCreate(ctx context.Context, options client.ContainerCreateOptions) (client.ContainerCreateResult, error) {
	if e.Podman {
		select {
		case creating <- struct{}{}:
			defer func() { <-creating }()
		case <-ctx.Done():
			return client.ContainerCreateResult{}, ctx.Err()
		}
	}
	return e.Client.ContainerCreate(ctx, options)
}
