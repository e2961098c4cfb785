package docker

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"os"
	"slices"
	"time"

	cerrdefs "github.com/containerd/errdefs"
	"github.com/gofrs/flock"
	"github.com/moby/moby/api/types/container"
	"github.com/moby/moby/api/types/volume"
	"github.com/moby/moby/client"
	"golang.org/x/sync/errgroup"

	"github.com/landfall-workflows/landfall/services/podmanager/internal/podruntime"
	"github.com/landfall-workflows/landfall/services/podmanager/internal/podruntime/docker/manifest"
	"github.com/landfall-workflows/landfall/services/podmanager/internal/podruntime/docker/relay"
)

// The labels of containers and volumes.
const (
	labelInstallation = "landfall.io/installation"
	// labelPod has a pod's UID.
	labelPod = "landfall.io/pod"
	// A temporary installation also names its machine, and a file there that it keeps locked while it lives.
	labelHost = "landfall.io/host"
	labelLock = "landfall.io/lock"
)

const (
	sweepEvery = 5 * time.Minute
	// relayStartsIn is how long an installation may have a volume or a container before its relay runs.
	relayStartsIn = time.Minute
)

// removePod kills and removes a pod's containers, and then its volumes.
func (n *node) removePod(ctx context.Context, p manifest.Pod, progress progress) error {
	select {
	case n.removing <- struct{}{}:
		defer func() { <-n.removing }()
	case <-ctx.Done():
		return ctx.Err()
	}
	// KillAll could not remove a container whose removal was still under way.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), podruntime.CallTimeout)
	defer cancel()
	// The one after those that have started may have been created. The pause container, on which the others depend, goes last.
	all := p.Containers()
	for _, c := range slices.Backward(all[:min(len(progress.Started)+1, len(all))]) {
		s, started := progress.Started[c.Name]
		if err := n.removeContainer(ctx, p.NameOf(c.Name), s.Running || !started); err != nil {
			return err
		}
	}
	volumes := slices.Clone(progress.Anonymous)
	for _, v := range p.OwnVolumes() {
		volumes = append(volumes, v.Name)
	}
	return n.removeVolumes(ctx, volumes)
}

func (n *node) removeContainer(ctx context.Context, name string, mayRun bool) error {
	if mayRun && n.Engine.Podman { // It would give the container ten seconds.
		_, _ = n.Engine.ContainerKill(ctx, name, client.ContainerKillOptions{Signal: "KILL"}) // This fails for one that has ended.
	}
	_, err := n.Engine.ContainerRemove(ctx, name, client.ContainerRemoveOptions{Force: true, RemoveVolumes: true})
	if cerrdefs.IsConflict(err) && !n.Engine.Podman { // Someone else is removing it, and its volumes are in use until it has gone.
		removal := n.Engine.ContainerWait(ctx, name, client.ContainerWaitOptions{Condition: container.WaitConditionRemoved})
		select {
		case <-removal.Result:
			err = nil
		case err = <-removal.Error:
		}
	}
	if unlessMissing(err) != nil {
		return fmt.Errorf("remove container %s: %w", name, err)
	}
	return nil
}

func (n *node) removeVolumes(ctx context.Context, names []string) (err error) {
	for _, name := range names {
		if _, removeErr := n.Engine.VolumeRemove(ctx, name, client.VolumeRemoveOptions{}); unlessMissing(removeErr) != nil {
			err = errors.Join(err, fmt.Errorf("remove volume %s: %w", name, removeErr))
		}
	}
	return err
}

// objects are containers and volumes in the engine.
type objects struct {
	containers []container.Summary
	volumes    []volume.Volume
}

// list returns the objects with a label, which is KEY or KEY=VALUE.
func (n *node) list(ctx context.Context, label string) (objects, error) {
	filters := client.Filters{}.Add("label", label)
	containers, err := n.Engine.ContainerList(ctx, client.ContainerListOptions{All: true, Filters: filters})
	if err != nil {
		return objects{}, fmt.Errorf("list containers: %w", err)
	}
	volumes, err := n.Engine.VolumeList(ctx, client.VolumeListOptions{Filters: filters})
	if err != nil {
		return objects{}, fmt.Errorf("list volumes: %w", err)
	}
	return objects{containers.Items, volumes.Items}, nil
}

// removeAll removes the objects of an installation whose labels are chosen. It tries twice, since Podman keeps a
// pause container while others depend on it.
func (n *node) removeAll(ctx context.Context, installation string, chosen func(labels map[string]string) bool) (err error) {
	for range 2 {
		var found objects
		if found, err = n.list(ctx, labelInstallation+"="+installation); err != nil {
			return err
		}
		isChosen := func(labels map[string]string) bool {
			return labels[labelInstallation] == installation && chosen(labels)
		}
		var removals errgroup.Group
		removals.SetLimit(maxCalls)
		for _, c := range found.containers {
			if isChosen(c.Labels) {
				removals.Go(func() error { return n.removeContainer(ctx, c.ID, c.State != container.StateExited) })
			}
		}
		var volumes []string
		for _, v := range found.volumes {
			if isChosen(v.Labels) {
				volumes = append(volumes, v.Name)
			}
		}
		if err = errors.Join(removals.Wait(), n.removeVolumes(ctx, volumes)); err == nil {
			break
		}
	}
	return err
}

// sweepLoop removes what a temporary Landfall left when it was killed, and those of this one's pods that have no record.
func (r *Runtime) sweepLoop(ctx context.Context) {
	isStray := func(labels map[string]string) bool { return labels[labelPod] != "" && r.find(labels[labelPod]) == nil }
	for {
		// Even the shortest run finishes the first sweep.
		sweepCtx, cancel := context.WithTimeout(context.WithoutCancel(ctx), podruntime.CallTimeout)
		err := r.node.removeAbandoned(sweepCtx)
		if !r.node.Temporary {
			err = errors.Join(err, r.node.removeAll(sweepCtx, r.node.InstallationID, isStray))
		}
		cancel()
		if err != nil {
			slog.InfoContext(ctx, "cannot yet remove all that earlier runs have left in the container engine", "error", err)
		}
		if pause(ctx, sweepEvery); ctx.Err() != nil {
			return
		}
	}
}

func (n *node) removeAbandoned(ctx context.Context) error {
	found, err := n.list(ctx, labelLock)
	for _, installation := range found.abandoned() {
		err = errors.Join(err, n.removeAll(ctx, installation, func(map[string]string) bool { return true }))
	}
	return err
}

// abandoned returns the temporary installations whose processes have ended.
func (o objects) abandoned() (ended []string) {
	installations, mayLive := map[string]map[string]string{}, map[string]bool{}
	note := func(labels map[string]string, created time.Time, isRelay bool) {
		id := labels[labelInstallation]
		installations[id], mayLive[id] = labels, mayLive[id] || isRelay || time.Since(created) < relayStartsIn
	}
	for _, v := range o.volumes {
		note(v.Labels, parseTime(v.CreatedAt), false)
	}
	for _, c := range o.containers {
		note(c.Labels, time.Unix(c.Created, 0), c.Labels[relay.Label] != "" && c.State == container.StateRunning)
	}
	for id, labels := range installations {
		free, err := isFree(labels[labelLock])
		// With no such file here, it may live on another machine, or on this one with other files. Its relay ends when it does.
		if id != "" && (free || errors.Is(err, fs.ErrNotExist) && labels[labelHost] == hostName() && !mayLive[id]) {
			ended = append(ended, id)
		}
	}
	return ended
}

func isFree(path string) (bool, error) {
	lock := flock.New(path, flock.SetFlag(os.O_RDONLY))
	defer lock.Close()
	return lock.TryRLock()
}
