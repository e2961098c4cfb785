package docker

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"sync"
	"time"

	"github.com/moby/moby/api/types/container"
	"github.com/moby/moby/api/types/mount"
	"github.com/moby/moby/client"

	collectorv1 "github.com/landfall-workflows/landfall/proto/landfall/collector/v1"
	"github.com/landfall-workflows/landfall/services/podmanager/internal/podruntime"
	"github.com/landfall-workflows/landfall/services/podmanager/internal/podruntime/docker/manifest"
)

// anonymousName matches the random name that an engine gives to a volume.
var anonymousName = regexp.MustCompile(`^[0-9a-f]{64}$`)

// start creates and starts a container, or does what a killed server had left of that.
func (j job) start(ctx context.Context, c manifest.Container, again bool) error {
	if len(j.progress.Started) == 0 {
		if !j.awaitEngine(ctx) {
			return nil
		}
		defer func() { <-j.node.starting }()
	}
	ctx, cancel := context.WithTimeout(ctx, podruntime.CallTimeout)
	defer cancel()
	if err := j.node.relay.Ready(ctx); err != nil {
		return err
	}
	if j.progress.Began.IsZero() {
		j.progress.Began = time.Now()
		if err := j.save(); err != nil {
			j.progress.Began = time.Time{}
			return fmt.Errorf("record the pod's start: %w", err)
		}
	}
	// The engine would finish a call that was given up, and so leave a container that nobody removes.
	ctx, cancel = context.WithTimeout(context.WithoutCancel(ctx), podruntime.CallTimeout)
	defer cancel()
	var err error
	if j.volumes == nil {
		j.volumes, err = j.node.makeVolumes(ctx, j.Pod)
	}
	switch {
	case err != nil:
	case again:
		j.restarted[c.Name] = time.Now()
		j.forgetHooks(c)
		_, err = j.node.Engine.ContainerStart(ctx, j.NameOf(c.Name), client.ContainerStartOptions{})
	default:
		err = j.create(ctx, c)
	}
	if err != nil {
		return j.node.refusalOrOutage(ctx, fmt.Errorf("container %q cannot be started: %w", c.Name, err))
	}
	return j.noteStart(ctx, c)
}

// awaitEngine keeps a large loop from sending the engine so many calls that all of them time out.
func (j job) awaitEngine(ctx context.Context) bool {
	for soon := time.After(time.Second); ; {
		select {
		case j.node.starting <- struct{}{}:
			return true
		case <-soon:
			// A pod that is blocked stays so, or each try would restart its deadline.
			if j.view.Load().State.GetStage() == collectorv1.PodStage_POD_STAGE_QUEUED {
				j.changed(j.show(j.queued("the container engine is starting other pods")))
			}
		case <-j.deleted:
			return false
		case <-ctx.Done():
			return false
		}
	}
}

func (j job) create(ctx context.Context, c manifest.Container) error {
	request, err := j.node.request(ctx, j.builder(), c)
	if err != nil {
		return err
	}
	return j.node.run(ctx, j.NameOf(c.Name), request)
}

func (j job) builder() manifest.Builder {
	b := j.node.builder(j.Pod)
	b.IP, b.Volumes = j.progress.IP, j.volumes
	return b
}

func (j job) noteStart(ctx context.Context, c manifest.Container) error {
	found, err := j.node.Engine.ContainerInspect(ctx, j.NameOf(c.Name), client.ContainerInspectOptions{})
	if err == nil && j.HasNetwork(c) {
		j.progress.IP, err = j.node.addressOf(ctx, found.Container)
	}
	if unlessMissing(err) != nil {
		return err
	}
	for _, m := range found.Container.Mounts {
		if j.isAnonymous(m) && !slices.Contains(j.progress.Anonymous, m.Name) {
			j.progress.Anonymous = append(j.progress.Anonymous, m.Name)
		}
	}
	j.progress.Started[c.Name] = status{Running: true}
	if state := found.Container.State; state == nil || !state.Running {
		j.wake()
	}
	_ = j.save() // The engine can tell the next server the same.
	return nil
}

// isAnonymous tells the volumes that the engine made for a container, at FilesDir or for its image's VOLUME lines.
func (j job) isAnonymous(m container.MountPoint) bool {
	isClaim := func(v manifest.Volume) bool { return v.Name == m.Name }
	return m.Type == mount.TypeVolume && anonymousName.MatchString(m.Name) && !slices.ContainsFunc(slices.Collect(maps.Values(j.volumes)), isClaim)
}

// stop gives the running containers of some roles their preStop hooks and the pod's grace period, side by side.
func (j job) stop(ctx context.Context, roles ...manifest.Role) error {
	errs := make([]error, len(j.containers))
	var stops sync.WaitGroup
	for i, c := range j.containers {
		if j.progress.Started[c.Name].Running && slices.Contains(roles, c.Role) {
			hooks, _ := j.builder().Hooks(c) // Create has checked them.
			stops.Go(func() { errs[i] = j.node.stop(ctx, j.NameOf(c.Name), hooks.PreStop, j.GraceSeconds()) })
		}
	}
	stops.Wait()
	return errors.Join(errs...)
}
