package containers

import (
	"context"
	"maps"
	"strings"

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

// VolumeCreate names an owner on Podman. Otherwise that gives a new volume to the first container's user, and from
// version 5 gives an empty one the owner and mode of each image's directory that it is mounted over.
func (e *Engine) VolumeCreate(ctx context.Context, options client.VolumeCreateOptions) (client.VolumeCreateResult, error) {
	if e.Podman {
		owned := map[string]string{}
		maps.Copy(owned, options.DriverOpts)
		owned["o"] = strings.TrimPrefix(owned["o"]+",uid=0", ",")
		options.DriverOpts = owned
	}
	return e.Client.VolumeCreate(ctx, options)
}
