// Package containers finds a container engine, Docker or Podman, and gets images into it.
package containers

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"net"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/moby/moby/api/types/system"
	"github.com/moby/moby/client"
	"go.opentelemetry.io/otel/trace/noop"
)

// pingTimeout is what an engine that hangs costs. It leaves systemd time to start one that sleeps behind its socket.
var pingTimeout = 5 * time.Second

// callTimeout is longer, because the engine is then known to live, and may be busy.
const callTimeout = 30 * time.Second

// ErrNoEngine says that no engine was there at all, not even one that cannot be used.
var ErrNoEngine = errors.New("no container engine was found")

var errAbsent = errors.New("it does not exist")

// warnOnce is for a command that looks for the engine more than once.
var warnOnce sync.Once

// Engine is a client of an engine that runs Linux containers.
type Engine struct {
	*client.Client
	// Host is its address, as DOCKER_HOST would have it.
	Host string
	// Arch is its machine's architecture, as GOARCH would have it.
	Arch   string
	Podman bool
}

// Find connects to the engine that the docker command would use. Unless DOCKER_HOST or DOCKER_CONTEXT
// names that engine, it then tries Podman's sockets.
func Find(ctx context.Context) (*Engine, error) {
	return first(ctx, candidates(thisMachine()))
}

func first(ctx context.Context, candidates []candidate) (*Engine, error) {
	var tried strings.Builder
	allAbsent := true
	for _, c := range candidates {
		engine, err := c.connect(ctx)
		if err == nil {
			if !allAbsent {
				warnOnce.Do(func() {
					slog.WarnContext(ctx, "the container engine is not the first choice", "engine", engine.Host, "tried", strings.TrimSpace(tried.String()))
				})
			}
			return engine, nil
		}
		if ctx.Err() != nil {
			return nil, ctx.Err()
		}
		allAbsent = allAbsent && errors.Is(err, errAbsent)
		fmt.Fprintf(&tried, "\n  %s: %v", c, err)
	}
	if allAbsent {
		return nil, fmt.Errorf("%w. Start Docker, or Podman's socket (`systemctl --user start podman.socket` or `podman machine start`), "+
			"or point DOCKER_HOST at an engine. These were tried:%s", ErrNoEngine, &tried)
	}
	return nil, fmt.Errorf("no container engine can be used. These were tried:%s", &tried)
}

func (c candidate) connect(ctx context.Context) (*Engine, error) {
	if c.err != nil {
		return nil, c.err
	}
	if path, isSocket := strings.CutPrefix(c.endpoint.Host, "unix://"); isSocket {
		// The client's own errors would hide the cause.
		conn, err := new(net.Dialer).DialContext(ctx, "unix", path)
		if err != nil {
			return nil, explainSocket(err)
		}
		_ = conn.Close()
	}
	options, err := c.endpoint.ClientOpts()
	if err != nil {
		return nil, err
	}
	// A span for each call to the engine would bury those of workflows.
	api, err := client.New(append(options, client.WithTraceProvider(noop.NewTracerProvider()))...)
	if err != nil {
		return nil, err
	}
	engine := &Engine{Client: api, Host: c.endpoint.Host}
	if err := engine.identify(ctx); err != nil {
		return nil, errors.Join(err, api.Close())
	}
	return engine, nil
}

// Outage returns nil if the engine answers. It tells the engine's own failures from its refusals, which have the same status code.
func (e *Engine) Outage(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	_, err := e.Ping(ctx, client.PingOptions{})
	return err
}

func explainSocket(err error) error {
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return errAbsent
	case errors.Is(err, fs.ErrPermission):
		return errors.New("permission denied. Join the group that owns the socket, as in `sudo usermod -aG docker $USER`, and log in again")
	}
	return fmt.Errorf("the engine is not running, so start it (%w)", errors.Unwrap(err))
}

func (e *Engine) identify(ctx context.Context) error {
	timeout := pingTimeout
	if strings.HasPrefix(e.Host, "ssh://") {
		timeout = callTimeout // ssh may ask for a passphrase.
	}
	pingCtx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	switch _, err := e.Ping(pingCtx, client.PingOptions{NegotiateAPIVersion: true}); {
	case errors.Is(err, fs.ErrNotExist) && strings.HasPrefix(e.Host, "npipe://"):
		return errAbsent
	case err != nil && pingCtx.Err() != nil:
		return fmt.Errorf("it gave no answer in %s, so it may need a restart", timeout)
	case err != nil:
		return err
	}
	ctx, cancel = context.WithTimeout(ctx, callTimeout)
	defer cancel()
	version, err := e.ServerVersion(ctx, client.ServerVersionOptions{})
	if err != nil {
		return fmt.Errorf("ask for its version: %w", err)
	}
	if version.Os == "windows" {
		return errors.New("it runs Windows containers. Switch it to Linux containers")
	}
	e.Arch = version.Arch
	e.Podman = slices.ContainsFunc(version.Components, func(c system.ComponentVersion) bool { return strings.HasPrefix(c.Name, "Podman") })
	return nil
}
