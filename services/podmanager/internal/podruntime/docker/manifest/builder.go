package manifest

import (
	"archive/tar"
	"bytes"
	"cmp"
	"encoding/gob"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"path"
	"slices"

	"github.com/moby/moby/api/types/container"
	"github.com/moby/moby/api/types/mount"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"

	"github.com/landfall-workflows/landfall/executor/startup"
	"github.com/landfall-workflows/landfall/services/podmanager/internal/pod/kubelet"
	"github.com/landfall-workflows/landfall/services/podmanager/internal/podruntime/grant"
)

// Landfall's paths in a container.
const (
	// FilesDir is an anonymous volume, in a container whose Request has Files. A read-only root could take none.
	FilesDir       = "/.landfall/files"
	setupName      = "setup"
	kubeconfigName = "kubeconfig"
	scratchName    = "scratch"

	memoryScratch = "/.landfall/scratch"
	toolsDir      = "/.landfall/tools"
	volumesDir    = "/.landfall/volumes"
)

// LabelContext marks the container of a resource step, and names the context of its kubeconfig.
const LabelContext = "landfall.io/context"

// Executor says how containers get the executor, and reach the collector.
type Executor struct {
	Command []string
	Mounts  []mount.Mount
	// Image has nothing in it. Containers of that image find the certificates of CAs at CABundle.
	Image, CABundle string
	Collector       string
}

// Node is the engine's machine.
type Node struct {
	Name     string
	Capacity corev1.ResourceList
	Podman   bool
	// MountsSubPaths says that the engine can mount a part of a volume.
	MountsSubPaths bool
}

// Builder has all that one pod's containers are made from.
type Builder struct {
	Pod

	Executor Executor
	Node     Node
	Objects  kubelet.Objects
	Grants   grant.Grants
	Labels   map[string]string
	// Temporary says that the containers are to end when this Landfall does.
	Temporary bool
	// IP is the pod's, once that is known.
	IP string
	// Volumes has each of the pod's volumes that is not a hostPath, by its name in the pod.
	Volumes map[string]Volume
}

// Request is a container to create.
type Request struct {
	Config     *container.Config
	HostConfig *container.HostConfig
	// Files, unless it is nil, is a tar file to unpack in FilesDir before the container starts.
	Files []byte
}

// draft is a Request that is being put together.
type draft struct {
	container.Config

	host container.HostConfig
	// env is shown to whoever inspects the container. Secret variables go in setup.
	env        kubelet.Env
	setup      startup.Setup
	kubeconfig []byte
	// largeScratch says that the executor may write more than should be kept in memory.
	largeScratch bool
}

// Check finds what would keep any of the pod's containers from being created, but for what depends on their images.
func (b Builder) Check() error {
	if err := b.checkPod(); err != nil {
		return err
	}
	for _, c := range b.Containers() {
		if _, err := b.Build(c, toolboxUser); err != nil {
			return err
		}
		if _, err := b.Hooks(c); err != nil {
			return err
		}
	}
	return nil
}

// Build describes one container. imageUser is the user that its image names.
func (b Builder) Build(c Container, imageUser string) (Request, error) {
	d := &draft{env: kubelet.Env{}}
	d.Image, d.Labels, d.Healthcheck = b.Executor.Image, b.Labels, &container.HealthConfig{Test: []string{"NONE"}}
	d.host.Mounts, d.host.Tmpfs = slices.Clone(b.Executor.Mounts), map[string]string{}
	if b.Temporary {
		d.env[startup.EnvTemporary] = "true"
	}
	var err error
	switch c.Role {
	case Pause:
		b.pause(d)
	case Setup:
		err = b.setUp(d, c)
	default:
		if err = b.run(d, c, imageUser); err != nil {
			err = fmt.Errorf("container %q: %w", c.Name, err)
		}
	}
	if err := cmp.Or(err, b.connect(d, c), b.checkMounts(d)); err != nil {
		return Request{}, err
	}
	d.Entrypoint = b.Executor.Command
	return d.finish()
}

func (b Builder) resolver() kubelet.Resolver {
	pod := *b.Launch.Pod
	pod.UID, pod.Spec.NodeName, pod.Status.PodIP = types.UID(b.UID), b.Node.Name, b.IP
	return kubelet.Resolver{Objects: b.Objects, Pod: &pod, Capacity: b.Node.Capacity, Unsupported: unsupported}
}

func unsupported(what string) error {
	return fmt.Errorf("the docker runtime does not support %s: run this workflow on Kubernetes", what)
}

func (b Builder) pause(d *draft) {
	d.Cmd, d.User, d.host.CapDrop = []string{startup.PauseCommand}, toolboxUser, []string{"ALL"}
	for _, v := range b.Spec().Volumes {
		if isInMemory(v) {
			d.mountVolume(b.Volumes[v.Name].Name, path.Join(volumesDir, v.Name), false)
		}
	}
}

// run describes a container that the user declared.
func (b Builder) run(d *draft, c Container, imageUser string) error {
	env, err := b.resolver().Env(c.Container)
	if err != nil {
		return err
	}
	if b.IsAction(c) {
		imageUser = toolboxUser
		if err := b.act(d); err != nil {
			return err
		}
	} else {
		d.Image = c.Image
	}
	if c.WorkingDir != "" {
		d.WorkingDir = path.Join("/", c.WorkingDir)
	}
	d.Tty, d.OpenStdin = c.TTY, c.Stdin
	d.env["HOSTNAME"] = b.hostname()
	// Any variable may refer to a secret one, or be one that the user has passed.
	if d.setup.Env = kubelet.Env(b.Grants.Env).List(); len(d.setup.Env) > 0 || readsSecrets(c.Container) {
		d.setup.Env = append(d.setup.Env, withoutExecutors(env).List()...)
	} else {
		maps.Copy(d.env, withoutExecutors(env))
	}
	if err := errors.Join(b.checkContainer(c.Container), b.mounts(d, c.Container, env), b.secure(d, c.Container, imageUser)); err != nil {
		return err
	}
	if limit(&d.host.Resources, c.Resources.Limits); d.host.Memory > 0 {
		d.env[startup.EnvMemoryLimited] = "true"
	}
	if c.Role == Declared {
		b.claim(d, c)
		return nil
	}
	task, err := json.Marshal(startup.LocalTask{Command: c.Command, Args: c.Args})
	d.Cmd, d.env[startup.EnvLocalTask] = []string{startup.InitCommand}, string(task)
	return err
}

func readsSecrets(c *corev1.Container) bool {
	return slices.ContainsFunc(c.EnvFrom, func(from corev1.EnvFromSource) bool { return from.SecretRef != nil }) ||
		slices.ContainsFunc(c.Env, func(v corev1.EnvVar) bool { return v.ValueFrom != nil && v.ValueFrom.SecretKeyRef != nil })
}

func withoutExecutors(env kubelet.Env) kubelet.Env {
	env = maps.Clone(env)
	maps.DeleteFunc(env, func(name, _ string) bool { return slices.Contains(startup.Variables(), name) })
	return env
}

// act gives the toolbox what the executor's image would.
func (b Builder) act(d *draft) (err error) {
	d.User, d.host.Tmpfs["/tmp"] = toolboxUser, tmpfsOptions
	d.env["SSL_CERT_FILE"], d.env["HOME"] = b.Executor.CABundle, "/tmp"
	if d.kubeconfig, err = b.Grants.Kubeconfig(b.Launch); d.kubeconfig != nil {
		d.env["KUBECONFIG"] = path.Join(FilesDir, kubeconfigName)
		d.Labels = labels.Merge(d.Labels, labels.Set{LabelContext: b.Grants.Context})
	}
	return err
}

// claim has the container's executor claim its task.
func (b Builder) claim(d *draft, c Container) {
	d.Cmd = []string{startup.RunCommand}
	b.callCollector(d, c.Name)
	if d.env[startup.EnvExec] = "docker exec " + b.NameOf(c.Name); b.Node.Podman {
		d.env[startup.EnvExec] = "podman exec " + b.NameOf(c.Name)
	}
	if b.Shared {
		d.env[startup.EnvSharedPod] = "true"
	}
	work := b.task(c).GetArtifacts()
	usesToolbox := work != nil && b.Stage != nil && b.Stage.Toolbox
	if usesToolbox {
		d.mountVolume(b.Volumes[toolsVolume].Name, toolsDir, true)
		d.env[startup.EnvToolsDir] = toolsDir
	}
	if d.largeScratch = b.Shared || usesToolbox || work.GetLog() != nil; d.largeScratch {
		d.env[startup.EnvScratch] = path.Join(FilesDir, scratchName)
	} else {
		d.env[startup.EnvScratch], d.host.Tmpfs[memoryScratch] = memoryScratch, tmpfsOptions
	}
}

const tmpfsOptions = "rw,exec,mode=1777"

func (b Builder) callCollector(d *draft, container string) {
	for _, variable := range b.ExecutorEnv(container) {
		d.env[variable.Name] = variable.Value
	}
	d.env[startup.EnvCollector] = b.Executor.Collector
}

func (d *draft) finish() (Request, error) {
	request := Request{Config: &d.Config, HostConfig: &d.host}
	var err error
	if len(d.setup.Env)+len(d.setup.Volumes)+len(d.kubeconfig) > 0 || d.largeScratch {
		// It may hold Secrets. With labels it is found even after someone has pruned its container.
		d.mountVolume("", FilesDir, false).Labels = d.Labels
		d.env[startup.EnvSetup] = path.Join(FilesDir, setupName)
		request.Files, err = d.files()
	}
	d.Env = d.env.List()
	return request, err
}

func (d *draft) files() ([]byte, error) {
	var setup, archive bytes.Buffer
	writer := tar.NewWriter(&archive)
	err := errors.Join(
		gob.NewEncoder(&setup).Encode(d.setup), addFile(writer, setupName, setup.Bytes()), addFile(writer, kubeconfigName, d.kubeconfig),
		writer.WriteHeader(&tar.Header{Typeflag: tar.TypeDir, Name: scratchName + "/", Mode: 0o1777}), writer.Close(),
	)
	return archive.Bytes(), err
}

// KubeconfigFiles are like those of a Request, and replace only the kubeconfig.
func KubeconfigFiles(kubeconfig []byte) (io.Reader, error) {
	var archive bytes.Buffer
	writer := tar.NewWriter(&archive)
	return &archive, errors.Join(addFile(writer, kubeconfigName, kubeconfig), writer.Close())
}

// addFile lets any user read it, since the image may name one that only it knows.
func addFile(archive *tar.Writer, name string, content []byte) error {
	if err := archive.WriteHeader(&tar.Header{Name: name, Mode: 0o444, Size: int64(len(content))}); err != nil {
		return err
	}
	_, err := archive.Write(content)
	return err
}
