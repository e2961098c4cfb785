package docker

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"sync"

	cerrdefs "github.com/containerd/errdefs"
	"github.com/moby/moby/client"
	corev1 "k8s.io/api/core/v1"

	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
	"github.com/landfall-workflows/landfall/services/podmanager/internal/podruntime"
	"github.com/landfall-workflows/landfall/services/podmanager/internal/podruntime/docker/manifest"
)

// Claims implements podruntime.Provisioner. A volume claim is a volume of the engine's, with its run in a label.
// A label cannot be changed, so the run's number of retries is in a file.
type Claims struct {
	node  *node
	inUse func(namespace, claim string) bool
	mu    sync.Mutex
}

var _ podruntime.Provisioner = (*Claims)(nil)

// ConfigMap returns one of those in the options.
func (c *Claims) ConfigMap(_ context.Context, namespace, name string) (*corev1.ConfigMap, error) {
	return c.node.Objects.ConfigMap(namespace, name)
}

// Provision makes a volume for each claim. Nothing evicts a container, so a budget needs nothing.
func (c *Claims) Provision(ctx context.Context, run podruntime.Run, objects podruntime.Objects) error {
	return c.each(ctx, run, objects, func(_, volume string, current podruntime.Run) error {
		switch {
		case current.RunUID == "":
			// The engine would finish a call that was given up, and so leave a volume that KillAll has missed.
			createCtx, cancel := context.WithTimeout(context.WithoutCancel(ctx), podruntime.CallTimeout)
			defer cancel()
			if _, err := c.node.Engine.VolumeCreate(createCtx, client.VolumeCreateOptions{Name: volume, Labels: c.node.labelsWith(podruntime.LabelRun, run.RunUID)}); err != nil {
				return podruntime.BlockedError{Err: err}
			}
		case current.RunUID != run.RunUID:
			return podruntime.TakenError{RunUID: current.RunUID}
		case current.Retries > run.Retries:
			return nil
		}
		return writeJSON(c.retriesFile(volume), run.Retries)
	})
}

// Deprovision removes the claims' volumes.
func (c *Claims) Deprovision(ctx context.Context, run podruntime.Run, objects podruntime.Objects) error {
	return c.each(ctx, run, objects, func(claim, volume string, current podruntime.Run) error {
		switch {
		case current.RunUID != "" && (current.RunUID != run.RunUID || current.Retries > run.Retries):
			return nil
		case current.RunUID != "" && c.inUse(run.Namespace, claim):
			return fmt.Errorf("a pod uses it: %w", podruntime.ErrStillThere)
		}
		if err := c.node.removeVolumes(ctx, []string{volume}); err != nil {
			return err
		}
		return os.RemoveAll(c.retriesFile(volume))
	})
}

// each passes the zero run for a claim that does not exist.
func (c *Claims) each(ctx context.Context, run podruntime.Run, objects podruntime.Objects, do func(claim, volume string, current podruntime.Run) error) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, claim := range objects.Claims {
		volume := c.node.claimVolume(run.Namespace, claim.Name)
		found, err := c.node.Engine.VolumeInspect(ctx, volume, client.VolumeInspectOptions{})
		current := podruntime.Run{RunUID: found.Volume.Labels[podruntime.LabelRun]}
		if unlessMissing(err) != nil {
			err = podruntime.BlockedError{Err: err}
		} else if err = readJSON(c.retriesFile(volume), &current.Retries); err == nil || errors.Is(err, fs.ErrNotExist) {
			err = do(claim.Name, volume, current)
		}
		if err != nil {
			return fmt.Errorf("volume claim %q: %w", claim.Name, err)
		}
	}
	return nil
}

func (c *Claims) retriesFile(volume string) string {
	return filepath.Join(c.node.dir, volume+".retries")
}

func (n *node) claimVolume(namespace, claim string) string {
	const shown = 100 // A volume's name is also a directory's.
	sum := sha256.Sum256([]byte(n.InstallationID + "/" + namespace + "/" + claim))
	return fmt.Sprintf("landfall-%x-%s", sum[:6], claim[:min(len(claim), shown)])
}

// makeVolumes creates a pod's own volumes, unless they exist, and finds its claims.
func (n *node) makeVolumes(ctx context.Context, p manifest.Pod) (map[string]manifest.Volume, error) {
	volumes := map[string]manifest.Volume{}
	for _, v := range p.Spec().Volumes {
		if source := v.PersistentVolumeClaim; source != nil {
			var err error
			if volumes[v.Name], err = n.findClaim(ctx, p.Pod.Namespace, source.ClaimName); err != nil {
				return nil, err
			}
		}
	}
	for _, v := range p.OwnVolumes() {
		made, err := n.Engine.VolumeCreate(ctx, client.VolumeCreateOptions{Name: v.Name, DriverOpts: v.Options, Labels: n.labelsWith(labelPod, p.UID)})
		if err != nil {
			return nil, err
		}
		volumes[v.NameInPod] = manifest.Volume{Name: v.Name, Mountpoint: made.Volume.Mountpoint}
	}
	return volumes, nil
}

// findClaim takes a claim that is no run's to be the user's volume of that name.
func (n *node) findClaim(ctx context.Context, namespace, claim string) (manifest.Volume, error) {
	for _, name := range []string{n.claimVolume(namespace, claim), claim} {
		found, err := n.Engine.VolumeInspect(ctx, name, client.VolumeInspectOptions{})
		switch {
		case cerrdefs.IsNotFound(err), err == nil && found.Volume.Name != name: // Podman also finds a volume by the start of its name.
			continue
		case err == nil && name == claim:
			if err := n.Grants.Allowed.Volume(name); err != nil {
				return manifest.Volume{}, refusal(err)
			}
		}
		return manifest.Volume{Name: name, Mountpoint: found.Volume.Mountpoint, Existing: name == claim}, err
	}
	return manifest.Volume{}, &podruntime.Refusal{
		Cause:   landfallv1.Cause_CAUSE_START_BLOCKED,
		Message: fmt.Sprintf("the volume claim %q does not exist: make it with `docker volume create %[1]s`, and start Landfall with --allow volume=%[1]s", claim),
	}
}
