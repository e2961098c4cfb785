package docker

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"maps"
	"strings"
	"sync"
	"time"

	cerrdefs "github.com/containerd/errdefs"
	"github.com/moby/moby/api/types/container"
	"github.com/moby/moby/api/types/network"
	"github.com/moby/moby/client"
	"github.com/moby/moby/client/pkg/versions"
	"golang.org/x/time/rate"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/landfall-workflows/landfall/executor/startup"
	"github.com/landfall-workflows/landfall/pkg/platform/containers"
	"github.com/landfall-workflows/landfall/services/podmanager/internal/pod/kubelet"
	"github.com/landfall-workflows/landfall/services/podmanager/internal/podruntime"
	"github.com/landfall-workflows/landfall/services/podmanager/internal/podruntime/docker/manifest"
	"github.com/landfall-workflows/landfall/services/podmanager/internal/podruntime/docker/relay"
)

// node is the engine, as one installation uses it.
type node struct {
	Options

	// dir has the installation's records.
	dir   string
	relay *relay.Relay
	// labels go on all that the installation makes.
	labels map[string]string
	// These bound the pods that live, that are starting and that are being removed.
	slots, starting, removing chan struct{}
	// background has the goroutines that Watch waits for.
	background sync.WaitGroup
	// outages spaces out the warnings about the engine, and warned has those of the engine that have been passed on.
	outages rate.Sometimes
	warned  sync.Map
}

func newNode(options Options, dir, lock string) *node {
	n := &node{
		Options: options, dir: dir, labels: map[string]string{labelInstallation: options.InstallationID}, outages: rate.Sometimes{Interval: time.Minute},
		slots: make(chan struct{}, maxPods), starting: make(chan struct{}, maxCalls), removing: make(chan struct{}, maxCalls),
	}
	if options.Temporary {
		n.labels[labelLock], n.labels[labelHost] = lock, hostName()
	}
	return n
}

func (n *node) labelsWith(key, value string) map[string]string {
	labels := maps.Clone(n.labels)
	labels[key] = value
	return labels
}

func (n *node) builder(p manifest.Pod) manifest.Builder {
	return manifest.Builder{
		Pod: p, Objects: n.Objects, Grants: n.Grants, Labels: n.labelsWith(labelPod, p.UID), Temporary: n.Temporary,
		Executor: manifest.Executor{Command: n.relay.Executor(), Mounts: n.relay.Mounts(), Image: n.relay.Image(), CABundle: relay.CABundle, Collector: relay.Address},
		Node: manifest.Node{
			Name: hostName(), Podman: n.Engine.Podman, Capacity: corev1.ResourceList{corev1.ResourceCPU: {}, corev1.ResourceMemory: {}},
			MountsSubPaths: !n.Engine.Podman && versions.GreaterThanOrEqualTo(n.Engine.ClientVersion(), "1.45"),
		},
	}
}

// admit checks a pod, and then makes those of its hostPaths that are to be created.
func (n *node) admit(p manifest.Pod) error {
	if err := n.builder(p).Check(); err != nil {
		return err
	}
	for _, v := range p.Spec().Volumes {
		// An engine behind a socket sees this machine's files, even from a virtual machine. Any other checks its own.
		if v.HostPath != nil && strings.HasPrefix(n.Engine.Host, "unix://") {
			if err := kubelet.PrepareHostPath(*v.HostPath); err != nil {
				return fmt.Errorf("volume %q: %w", v.Name, err)
			}
		}
	}
	return nil
}

// request asks the engine for what a container's description depends on.
func (n *node) request(ctx context.Context, b manifest.Builder, c manifest.Container) (manifest.Request, error) {
	var image containers.Image
	if c.Role != manifest.Pause && c.Role != manifest.Setup && !b.IsAction(c) {
		var err error
		if image, err = n.Engine.Image(ctx, c.Image); err != nil {
			return manifest.Request{}, err
		}
	}
	if b.NeedsCapacity() {
		found, err := n.Engine.Info(ctx, client.InfoOptions{})
		if err != nil {
			return manifest.Request{}, err
		}
		b.Node.Capacity[corev1.ResourceCPU] = *resource.NewQuantity(int64(found.Info.NCPU), resource.DecimalSI)
		b.Node.Capacity[corev1.ResourceMemory] = *resource.NewQuantity(found.Info.MemTotal, resource.BinarySI)
	}
	request, err := b.Build(c, image.User)
	if err != nil {
		return request, refusal(err)
	}
	request.Config.Env = n.relay.Env(image.Env, request.Config.Env)
	return request, nil
}

// run creates and starts a container. One that exists is started only if it never was.
func (n *node) run(ctx context.Context, name string, request manifest.Request) error {
	created, err := n.Engine.ContainerCreate(ctx, client.ContainerCreateOptions{Name: name, Config: request.Config, HostConfig: request.HostConfig})
	for _, warning := range created.Warnings { // Such as a limit that the engine's kernel cannot enforce.
		if _, repeated := n.warned.LoadOrStore(warning, nil); !repeated {
			slog.WarnContext(ctx, "the container engine has a warning about a step", "container", name, "warning", warning)
		}
	}
	if err != nil {
		found, inspectErr := n.Engine.ContainerInspect(ctx, name, client.ContainerInspectOptions{})
		switch {
		case inspectErr != nil && strings.Contains(err.Error(), "is already in use"): // An earlier call has timed out.
			return errors.New("the engine is still creating it")
		case inspectErr != nil:
			return err
		case parseTime(found.Container.State.StartedAt).Unix() > 0:
			return nil
		}
	}
	if request.Files != nil {
		if _, err := n.Engine.CopyToContainer(ctx, name, client.CopyToContainerOptions{DestinationPath: manifest.FilesDir, Content: bytes.NewReader(request.Files)}); err != nil {
			return err
		}
	}
	_, err = n.Engine.ContainerStart(ctx, name, client.ContainerStartOptions{})
	return err
}

// refusalOrOutage makes an error final if the engine is up.
func (n *node) refusalOrOutage(ctx context.Context, err error) error {
	if refused, ok := errors.AsType[*podruntime.Refusal](err); ok {
		return refused
	}
	if !strings.Contains(err.Error(), "Error response from daemon") || n.Engine.Outage(ctx) != nil {
		return err
	}
	return refusal(errors.New(strings.Replace(err.Error(), "Error response from daemon: ", "", 1)))
}

func (n *node) addressOf(ctx context.Context, c container.InspectResponse) (string, error) {
	if c.HostConfig != nil && c.HostConfig.NetworkMode == network.NetworkHost {
		// Other pods reach the engine's machine at their gateway.
		found, err := n.Engine.NetworkInspect(ctx, network.NetworkBridge, client.NetworkInspectOptions{})
		if config := found.Network.IPAM.Config; len(config) > 0 && config[0].Gateway.IsValid() {
			return config[0].Gateway.String(), err
		}
		return "", err
	}
	if c.NetworkSettings != nil {
		for _, endpoint := range c.NetworkSettings.Networks {
			if endpoint.IPAddress.IsValid() {
				return endpoint.IPAddress.String(), nil
			}
		}
	}
	return "", nil
}

// status is for a container that has been started.
func (n *node) status(ctx context.Context, p manifest.Pod, c manifest.Container) (status, error) {
	ctx, cancel := context.WithTimeout(ctx, podruntime.CallTimeout)
	defer cancel()
	found, err := n.Engine.ContainerInspect(ctx, p.NameOf(c.Name), client.ContainerInspectOptions{})
	if err != nil {
		return status{Removed: true, Code: exitKilled, FinishedAt: time.Now()}, unlessMissing(err)
	}
	state := found.Container.State
	s := status{Code: state.ExitCode, OOMKilled: state.OOMKilled, FinishedAt: parseTime(state.FinishedAt)}
	switch state.Status {
	case container.StateRunning, container.StatePaused, container.StateRestarting, "stopping":
		return status{Running: true}, nil
	case container.StateRemoving, container.StateDead:
		s.Removed = true
	case container.StateExited, "stopped":
		s.Lost = s.Code < 0
	default: // Podman has forgotten, as after a reboot, that it ran.
		s.Lost = true
	}
	if s.FinishedAt.Unix() <= 0 {
		s.FinishedAt = time.Now()
	}
	if s.Code != 0 && (c.Role == manifest.Setup || c.Role == manifest.Init) {
		s.LastLine = n.lastLine(ctx, p.NameOf(c.Name), c.TTY)
	}
	return s, nil
}

// parseTime gives the zero time for what has not happened.
func parseTime(text string) time.Time {
	parsed, _ := time.Parse(time.RFC3339Nano, text)
	return parsed
}

// probe runs a probe in a container, with its variables and its user, and returns startup.ProbeCommand's exit code.
func (n *node) probe(ctx context.Context, name string, probe *startup.Probe) (int, error) {
	task, err := json.Marshal(startup.LocalTask{Probes: []startup.Probe{*probe}})
	if err != nil {
		return 0, err
	}
	exec, err := n.Engine.ExecCreate(ctx, name, client.ExecCreateOptions{
		Cmd: append(n.relay.Executor(), startup.ProbeCommand), Env: []string{startup.EnvLocalTask + "=" + string(task)}, AttachStdout: true, AttachStderr: true,
	})
	if err != nil {
		return 0, err
	}
	output, err := n.Engine.ExecAttach(ctx, exec.ID, client.ExecAttachOptions{})
	if err != nil {
		return 0, err
	}
	defer output.Close()
	defer context.AfterFunc(ctx, output.Close)()
	if _, err := io.Copy(io.Discard, output.Reader); err != nil {
		return 0, err
	}
	// The output may end a moment before the engine knows the code, or because the engine is going down.
	for ; ; pause(ctx, 50*time.Millisecond) {
		if ended, err := n.Engine.ExecInspect(ctx, exec.ID, client.ExecInspectOptions{}); err != nil || !ended.Running {
			return ended.ExitCode, err
		}
	}
}

// stop returns once a container has ended. Its preStop hook, which may be nil, uses up its grace period too.
func (n *node) stop(ctx context.Context, name string, preStop *startup.Probe, graceSeconds int) error {
	deadline := time.Now().Add(time.Duration(graceSeconds) * time.Second)
	ctx, cancel := context.WithDeadline(ctx, deadline.Add(podruntime.CallTimeout))
	defer cancel()
	// Podman cannot stop a container that someone has paused. For any other, this fails.
	_, _ = n.Engine.ContainerUnpause(ctx, name, client.ContainerUnpauseOptions{})
	if preStop != nil {
		hookCtx, cancel := context.WithDeadline(ctx, deadline)
		_, _ = n.probe(hookCtx, name, preStop) // Whatever becomes of it, the container is stopped.
		cancel()
	}
	_, err := n.Engine.ContainerStop(ctx, name, client.ContainerStopOptions{Timeout: new(max(int(time.Until(deadline).Round(time.Second).Seconds()), 0))})
	return unlessMissing(err)
}

func unlessMissing(err error) error {
	// Podman gives another status for a container that goes during the call.
	if cerrdefs.IsNotFound(err) || err != nil && strings.HasSuffix(err.Error(), ": no such container") {
		return nil
	}
	return err
}
