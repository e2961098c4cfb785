// Package relay gives an engine's containers the executor, and a way to the collector.
//
// A container may have no route to this machine. So executors connect to a socket in a named volume, whatever network
// they are in. The relay container listens there, and its attached input and output carry their connections here. It exits and
// is removed when those end, as after a kill of Landfall. The next relay listens at the same address.
package relay

import (
	"context"
	"fmt"
	"log/slog"
	"maps"
	"sync"
	"time"

	"github.com/moby/moby/api/types/mount"
	"github.com/moby/moby/client"

	"github.com/landfall-workflows/landfall/executor/startup"
	"github.com/landfall-workflows/landfall/pkg/platform/containers"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
	"github.com/landfall-workflows/landfall/services/podmanager/internal/keyed"
	"github.com/landfall-workflows/landfall/services/podmanager/internal/podruntime"
	"github.com/landfall-workflows/landfall/services/podmanager/internal/podruntime/docker/programs"
)

const (
	// Address is the collector's, as executors know it.
	Address = "unix://" + startup.RelaySocket
	// CABundle is for the toolbox's SSL_CERT_FILE.
	CABundle = startup.ProgramsDir + "/" + startup.CABundleName
	// Label has the installation's ID, on the containers of this package and on the socket's volume.
	Label = "landfall.io/relay"

	cleanUpTimeout = 10 * time.Second
	maxRefusals    = 6
)

// retry never pauses for long, since leases run while there is no relay.
var retry = keyed.Backoff{First: 50 * time.Millisecond, Limit: 2 * time.Second}

// Relay is an installation's relay container.
type Relay struct {
	engine    *containers.Engine
	programs  *programs.Programs
	collector func() string
	labels    map[string]string

	executorVolume, socketVolume string

	mu sync.Mutex
	// settled is closed while outcome is what Ready has to say.
	settled chan struct{}
	outcome error
}

// New calls nothing. collector gives the address that this process dials for each connection. The labels go
// on all that the relay makes for this installation alone.
func New(engine *containers.Engine, installationID string, collector func() string, labels map[string]string) (*Relay, error) {
	found, err := programs.Find(engine.Arch)
	if err != nil {
		return nil, err
	}
	digest, err := found.Digest()
	if err != nil {
		return nil, err
	}
	r := &Relay{
		engine: engine, programs: found, collector: collector, labels: map[string]string{Label: installationID},
		executorVolume: executorVolumePrefix + digest, socketVolume: "landfall-relay-" + installationID, settled: make(chan struct{}),
	}
	maps.Copy(r.labels, labels)
	return r, nil
}

// Image is one that has nothing but an empty /tmp, for containers that run only Landfall's programs.
func (*Relay) Image() string { return emptyImage }

// Executor is the executor's command, without a subcommand, in a container that has Mounts.
func (r *Relay) Executor() []string { return r.programs.Executor(startup.ProgramsDir) }

// Toolbox is likewise the toolbox's.
func (r *Relay) Toolbox() []string { return r.programs.Toolbox(startup.ProgramsDir) }

// Env returns a container's variables with any that the executor needs in an image that has the others.
func (r *Relay) Env(image, container []string) []string { return r.programs.Env(image, container) }

// Mounts are read-only, so that no step can change the programs or the socket for others.
func (r *Relay) Mounts() []mount.Mount {
	return []mount.Mount{volumeAt(r.executorVolume, startup.ExecutorVolume, true), volumeAt(r.socketVolume, startup.RelayVolume, true)}
}

func volumeAt(name, target string, readOnly bool) mount.Mount {
	return mount.Mount{Type: mount.TypeVolume, Source: name, Target: target, ReadOnly: readOnly, VolumeOptions: &mount.VolumeOptions{NoCopy: true}}
}

// Ready returns once containers can be made with Mounts and Image, or with the reason why the last try has failed.
// That is a *podruntime.Refusal if there is little hope for the next.
func (r *Relay) Ready(ctx context.Context) error {
	r.mu.Lock()
	settled := r.settled
	r.mu.Unlock()
	select {
	case <-settled:
	case <-ctx.Done():
		return fmt.Errorf("the relay container is still starting: %w", ctx.Err())
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.outcome
}

func (r *Relay) settle(outcome error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.outcome = outcome
	select {
	case <-r.settled:
	default:
		close(r.settled)
	}
}

// unsettle makes Ready wait for the next try.
func (r *Relay) unsettle() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.settled = make(chan struct{})
}

// Run keeps a relay container running until ctx ends, and then removes it.
func (r *Relay) Run(ctx context.Context) {
	for tries, refusals := 0, 0; ctx.Err() == nil; tries++ {
		began := time.Now()
		switch err := r.serve(ctx, tries == 0); {
		case ctx.Err() != nil:
		case err != nil:
			refusals = r.fail(ctx, err, refusals)
		case time.Since(began) > retry.Limit:
			tries, refusals = 0, 0
		}
		select {
		case <-time.After(retry.After(tries)):
		case <-ctx.Done():
		}
	}
}

// RemoveVolume removes the socket's volume unless steps still use it. It is for when Run has returned, and no step is being removed.
func (r *Relay) RemoveVolume(ctx context.Context) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), cleanUpTimeout)
	defer cancel()
	_, _ = r.engine.VolumeRemove(ctx, r.socketVolume, client.VolumeRemoveOptions{}) // It fails if steps are to outlive this process.
}

// fail counts the failures in a row of an engine that is up. Steps wait for one that is down, but end once there have been too many of those.
func (r *Relay) fail(ctx context.Context, err error, refusals int) int {
	err = fmt.Errorf("the relay container, through which steps reach Landfall, cannot start: %w", err)
	if r.engine.Outage(ctx) != nil {
		refusals = 0
	} else if refusals++; refusals >= maxRefusals {
		err = &podruntime.Refusal{Cause: landfallv1.Cause_CAUSE_START_BLOCKED, Message: err.Error()}
	}
	if refusals == maxRefusals {
		slog.WarnContext(ctx, "no step can start", "engine", r.engine.Host, "error", err)
	}
	r.settle(err)
	return refusals
}
