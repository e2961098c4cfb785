package relay

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"path"
	"slices"
	"strings"

	cerrdefs "github.com/containerd/errdefs"
	"github.com/moby/moby/api/types/volume"
	"github.com/moby/moby/client"

	"github.com/landfall-workflows/landfall/executor/startup"
)

const (
	executorVolumePrefix = "landfall-executor-"
	executorLabel        = "landfall.io/executor"
	// spareVolumes is how many unused volumes of other builds stay, for someone who goes back and forth.
	spareVolumes = 1
)

// ensurePrograms fills the executor's volume, unless it is full. The container that it looks through also keeps the volume from being pruned.
func (r *Relay) ensurePrograms(ctx context.Context, holder string) error {
	check := func() error {
		_, err := r.engine.ContainerStatPath(ctx, holder, client.ContainerStatPathOptions{Path: r.Executor()[0]})
		return err
	}
	if err := check(); !cerrdefs.IsNotFound(err) {
		return err
	}
	// Filling may fail because another Landfall has finished first.
	if err := r.fill(ctx); check() != nil {
		return fmt.Errorf("copy the executor into volume %s: %w", r.executorVolume, err)
	}
	r.pruneVolumes(ctx)
	return nil
}

// fill uploads the programs into a directory of their own, from which the executor then renames them into place.
// It always returns an error, which counts only if the programs are then missing.
func (r *Relay) fill(ctx context.Context) error {
	name := "upload-" + rand.Text()
	dir := path.Join(startup.ExecutorVolume, name)
	id, err := r.create(ctx, "install", append(r.programs.Executor(dir), startup.PublishCommand, dir), volumeAt(r.executorVolume, startup.ExecutorVolume, false))
	if err != nil {
		return err
	}
	defer r.remove(ctx, id)
	archive, writer := io.Pipe()
	defer archive.Close()
	go func() { writer.CloseWithError(r.programs.WriteTar(writer, name)) }()
	if _, err := r.engine.CopyToContainer(ctx, id, client.CopyToContainerOptions{DestinationPath: startup.ExecutorVolume, Content: archive}); err != nil {
		return err
	}
	pipes, err := r.start(ctx, id)
	if err != nil {
		return err
	}
	select {
	case <-pipes.ended:
	case <-ctx.Done():
	}
	return errors.New(pipes.finish("it has not arrived"))
}

// pruneVolumes removes the volumes of other builds that no container has, but for the newest.
func (r *Relay) pruneVolumes(ctx context.Context) {
	unused, err := r.engine.VolumeList(ctx, client.VolumeListOptions{Filters: client.Filters{}.Add("dangling", "true")})
	if err != nil {
		slog.WarnContext(ctx, "cannot list the volumes of earlier executors", "error", err)
	}
	for _, v := range surplus(unused.Items) {
		_, _ = r.engine.VolumeRemove(ctx, v.Name, client.VolumeRemoveOptions{}) // It fails if the volume has come into use again.
	}
}

func surplus(unused []volume.Volume) []volume.Volume {
	old := slices.DeleteFunc(unused, func(v volume.Volume) bool {
		return v.Labels[executorLabel] == "" || !strings.HasPrefix(v.Name, executorVolumePrefix)
	})
	slices.SortFunc(old, func(a, b volume.Volume) int { return strings.Compare(b.CreatedAt, a.CreatedAt) })
	return old[min(spareVolumes, len(old)):]
}
