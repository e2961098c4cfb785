package containers

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"runtime"

	"github.com/docker/cli/cli/config"
	dockercontext "github.com/docker/cli/cli/context"
	"github.com/docker/cli/cli/context/docker"
	"github.com/docker/cli/cli/context/store"
	"github.com/docker/cli/opts"
	"github.com/moby/moby/client"
)

const defaultContext = "default"

// candidate is a place at which there may be an engine.
type candidate struct {
	// origin says why it is tried.
	origin   string
	endpoint docker.Endpoint
	// err is what is wrong with its settings.
	err error
}

func (c candidate) String() string {
	if c.endpoint.Host == "" {
		return c.origin
	}
	return c.endpoint.Host + " (" + c.origin + ")"
}

// machine is all that the list of candidates depends on, but for the docker command's files.
type machine struct {
	system, home, temp string
	getenv             func(string) string
}

func thisMachine() machine {
	home, _ := os.UserHomeDir() // Without one there is no config to read.
	return machine{system: runtime.GOOS, home: home, temp: os.TempDir(), getenv: os.Getenv}
}

func (m machine) configDir() string {
	return cmp.Or(m.getenv(config.EnvOverrideConfigDir), filepath.Join(m.home, ".docker"))
}

// candidates lists the places in order. An engine that the environment names is the only one: another
// would have other images and other files.
func candidates(m machine) []candidate {
	if host := m.getenv(client.EnvOverrideHost); host != "" {
		return []candidate{m.withTLS(client.EnvOverrideHost, host)}
	}
	if name := m.getenv("DOCKER_CONTEXT"); name != "" {
		return []candidate{m.inContext(name)}
	}
	var all []candidate
	file, err := config.Load(m.configDir())
	if err != nil { // The docker command, too, goes on without it.
		all = append(all, candidate{origin: "Docker's config", err: fmt.Errorf("it must be JSON, in UTF-8 with no byte-order mark: %w", err)})
	}
	all = append(all, m.inContext(cmp.Or(file.CurrentContext, defaultContext)))
	for _, host := range m.podmanHosts() {
		all = append(all, at("Podman", host))
	}
	return all
}

func at(origin, host string) candidate {
	return candidate{origin: origin, endpoint: docker.Endpoint{EndpointMeta: docker.EndpointMeta{Host: host}}}
}

// withTLS reads the variables that take the place of a context's TLS settings.
func (m machine) withTLS(origin, host string) candidate {
	verify := m.getenv(client.EnvTLSVerify) != ""
	secure := verify || m.getenv("DOCKER_TLS") != ""
	host, err := opts.ParseHost(secure, host)
	c := at(origin, host)
	if c.err = err; err != nil || !secure {
		return c
	}
	dir := cmp.Or(m.getenv(client.EnvOverrideCertPath), m.configDir())
	optional := func(name string) string {
		if _, err := os.Stat(filepath.Join(dir, name)); err != nil {
			return ""
		}
		return filepath.Join(dir, name)
	}
	c.endpoint.SkipTLSVerify = !verify
	c.endpoint.TLSData, c.err = dockercontext.TLSDataFromFiles(filepath.Join(dir, "ca.pem"), optional("cert.pem"), optional("key.pem"))
	return c
}

func (m machine) inContext(name string) candidate {
	switch {
	case name == defaultContext && m.system == "windows":
		return at("Docker", "npipe:////./pipe/docker_engine")
	case name == defaultContext:
		return at("Docker", "unix:///var/run/docker.sock")
	}
	c := candidate{origin: fmt.Sprintf("Docker's context %q", name)}
	endpoints := store.EndpointTypeGetter(docker.DockerEndpoint, func() any { return &docker.EndpointMeta{} })
	contexts := store.New(filepath.Join(m.configDir(), "contexts"), store.NewConfig(nil, endpoints))
	metadata, err := contexts.GetMetadata(name)
	if err != nil {
		c.err = fmt.Errorf("%w (`docker context ls` lists the contexts)", err)
		return c
	}
	if c.endpoint.EndpointMeta, c.err = docker.EndpointFromContext(metadata); c.err == nil {
		c.endpoint, c.err = docker.WithTLSData(contexts, name, c.endpoint.EndpointMeta)
	}
	return c
}

// podmanHosts has the user's own service before root's, and elsewhere than on Linux the default machine.
func (m machine) podmanHosts() []string {
	switch m.system {
	case "windows":
		return []string{"npipe:////./pipe/podman-machine-default"}
	case "darwin":
		return []string{
			"unix://" + filepath.Join(m.temp, "podman", "podman-machine-default-api.sock"),
			"unix://" + filepath.Join(m.home, ".local/share/containers/podman/machine/podman.sock"),
		}
	}
	const roots = "unix:///run/podman/podman.sock"
	if dir := m.getenv("XDG_RUNTIME_DIR"); dir != "" {
		return []string{"unix://" + filepath.Join(dir, "podman", "podman.sock"), roots}
	}
	return []string{roots}
}
