package relay

import (
	"bytes"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"net"
	"strings"
	"time"

	cerrdefs "github.com/containerd/errdefs"
	"github.com/moby/moby/api/pkg/stdcopy"
	"github.com/moby/moby/api/types/container"
	"github.com/moby/moby/api/types/mount"
	"github.com/moby/moby/client"
	"golang.org/x/sync/errgroup"

	"github.com/landfall-workflows/landfall/executor/startup"
	"github.com/landfall-workflows/landfall/pkg/platform/tunnel"
)

// startTimeout covers the upload of the programs to a distant engine.
const startTimeout = 10 * time.Minute

// serve runs one relay container, and returns nil when it has come and gone. With hope, pods are let start beside it.
func (r *Relay) serve(ctx context.Context, hope bool) error {
	startCtx, cancel := context.WithTimeout(ctx, startTimeout)
	defer cancel()
	if err := r.prepare(startCtx); err != nil {
		return err
	}
	id, err := r.create(startCtx, "relay", append(r.Executor(), startup.RelayCommand),
		volumeAt(r.executorVolume, startup.ExecutorVolume, true), volumeAt(r.socketVolume, startup.RelayVolume, false))
	if err != nil {
		return err
	}
	defer r.remove(ctx, id)
	if err := r.ensurePrograms(startCtx, id); err != nil {
		return err
	}
	if hope {
		r.settle(nil)
	}
	pipes, err := r.start(startCtx, id)
	if err != nil {
		return err
	}
	exit, err := tunnel.Exit(pipes)
	if err != nil {
		return errors.Join(err, pipes.Close())
	}
	defer exit.Close()
	defer context.AfterFunc(ctx, func() { _ = exit.Close() })()
	if err := exit.Ping(); err != nil {
		return fmt.Errorf("it did not answer: %s", pipes.finish(err.Error()))
	}
	r.settle(nil)
	defer r.unsettle()
	_ = exit.Deliver(func() (net.Conn, error) { return new(net.Dialer).DialContext(ctx, "tcp", r.collector()) })
	return nil
}

// prepare makes what the container needs, any of which a prune may have taken. It also removes what is left of earlier
// relays: a kill may leave one that never started, and a broken network one that still runs.
func (r *Relay) prepare(ctx context.Context) error {
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error { return r.ensureImage(ctx) })
	for name, labels := range map[string]map[string]string{r.socketVolume: r.labels, r.executorVolume: {executorLabel: "true"}} {
		group.Go(func() error {
			_, err := r.engine.VolumeCreate(ctx, client.VolumeCreateOptions{Name: name, Labels: labels})
			if err != nil && !strings.Contains(err.Error(), "already exists") { // Podman says so to the loser of a race.
				return fmt.Errorf("create volume %s: %w", name, err)
			}
			return nil
		})
	}
	group.Go(func() error {
		left, err := r.engine.ContainerList(ctx, client.ContainerListOptions{All: true, Filters: client.Filters{}.Add("label", Label+"="+r.labels[Label])})
		for _, c := range left.Items {
			r.remove(ctx, c.ID)
		}
		return err
	})
	return group.Wait()
}

// create makes a container that can touch nothing but its mounts, and that is removed when it exits.
func (r *Relay) create(ctx context.Context, role string, command []string, mounts ...mount.Mount) (string, error) {
	// If the call were cut short, the container could appear with nobody to remove it.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Minute)
	defer cancel()
	created, err := r.engine.ContainerCreate(ctx, client.ContainerCreateOptions{
		Name: "landfall-" + role + "-" + strings.ToLower(rand.Text()[:8]),
		Config: &container.Config{
			Image: emptyImage, Entrypoint: command, Labels: r.labels,
			OpenStdin: true, StdinOnce: true, AttachStdin: true, AttachStdout: true, AttachStderr: true,
		},
		HostConfig: &container.HostConfig{
			Mounts: mounts, NetworkMode: "none", AutoRemove: true, CapDrop: []string{"ALL"},
			// Its output is every step's traffic, secrets included.
			LogConfig: container.LogConfig{Type: "none"},
			// SELinux lets a container connect only to the sockets of those that have no category which it lacks.
			SecurityOpt: []string{"label=level:s0"},
		},
	})
	if err != nil {
		return "", fmt.Errorf("create a container: %w", err)
	}
	return created.ID, nil
}

// remove returns once a container is gone, also if the engine has begun to remove it by itself.
func (r *Relay) remove(ctx context.Context, id string) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), cleanUpTimeout)
	defer cancel()
	for ctx.Err() == nil {
		_, err := r.engine.ContainerRemove(ctx, id, client.ContainerRemoveOptions{Force: true})
		if err == nil || cerrdefs.IsNotFound(err) || client.IsErrConnectionFailed(err) {
			return
		}
		time.Sleep(20 * time.Millisecond)
	}
}

// attachment is a container's standard input and output.
type attachment struct {
	io.Writer
	*io.PipeReader
	conn net.Conn
	// stderr may be read once ended is closed.
	stderr bytes.Buffer
	ended  chan struct{}
}

// start attaches first, so that no output is lost.
func (r *Relay) start(ctx context.Context, id string) (*attachment, error) {
	attached, err := r.engine.ContainerAttach(ctx, id, client.ContainerAttachOptions{Stream: true, Stdin: true, Stdout: true, Stderr: true})
	if err != nil {
		return nil, fmt.Errorf("attach to the container: %w", err)
	}
	reader, writer := io.Pipe()
	a := &attachment{Writer: attached.Conn, PipeReader: reader, conn: attached.Conn, ended: make(chan struct{})}
	go func() {
		defer close(a.ended)
		_, err := stdcopy.StdCopy(writer, &a.stderr, attached.Reader)
		writer.CloseWithError(err)
	}()
	if _, err := r.engine.ContainerStart(ctx, id, client.ContainerStartOptions{}); err != nil {
		return nil, errors.Join(fmt.Errorf("start the container: %w", err), a.Close())
	}
	return a, nil
}

func (a *attachment) Close() error {
	return errors.Join(a.PipeReader.Close(), a.conn.Close())
}

// finish detaches, and returns what the container has complained of, or else the given words.
func (a *attachment) finish(otherwise string) string {
	_ = a.Close()
	<-a.ended
	if said := strings.TrimSpace(a.stderr.String()); said != "" {
		return said
	}
	return otherwise
}
