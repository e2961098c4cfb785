//go:build unix

package containers

import (
	"crypto/sha256"
	"encoding/pem"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"
)

func write(t *testing.T, path, content string) {
	t.Helper()
	if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(content), 0o600)); err != nil {
		t.Fatal(err)
	}
}

func machineWith(system, home string, env map[string]string) machine {
	return machine{system: system, home: home, temp: "/temp", getenv: func(name string) string { return env[name] }}
}

func addContext(t *testing.T, home, name, host string) (id string) {
	id = fmt.Sprintf("%x", sha256.Sum256([]byte(name)))
	write(t, filepath.Join(home, ".docker/contexts/meta", id, "meta.json"), fmt.Sprintf(`{"Name": %q, "Metadata": {}, "Endpoints": {"docker": {"Host": %q}}}`, name, host))
	return id
}

func TestCandidatesAreThoseOfTheDockerCommandAndThenPodmans(t *testing.T) {
	bare, desktop := t.TempDir(), t.TempDir()
	addContext(t, desktop, "desktop", "unix:///desktop.sock")
	addContext(t, desktop, "far", "ssh://me@far.test")
	write(t, filepath.Join(desktop, ".docker/config.json"), "{\"currentContext\": \"desktop\"}\r\n")
	const docker, podman = "unix:///var/run/docker.sock", "unix:///run/podman/podman.sock"
	for _, c := range []struct {
		system, home string
		env          map[string]string
		want         []string
	}{
		{"linux", bare, nil, []string{docker, podman}},
		{"linux", bare, map[string]string{"XDG_RUNTIME_DIR": "/user"}, []string{docker, "unix:///user/podman/podman.sock", podman}},
		{"linux", desktop, nil, []string{"unix:///desktop.sock", podman}},
		{"linux", bare, map[string]string{"DOCKER_CONFIG": desktop + "/.docker"}, []string{"unix:///desktop.sock", podman}},
		{"linux", desktop, map[string]string{"DOCKER_CONTEXT": "far"}, []string{"ssh://me@far.test"}},
		{"linux", desktop, map[string]string{"DOCKER_CONTEXT": "default"}, []string{docker}},
		{"linux", desktop, map[string]string{"DOCKER_CONTEXT": "far", "DOCKER_HOST": "near.test:2375"}, []string{"tcp://near.test:2375"}},
		{"linux", bare, map[string]string{"DOCKER_HOST": "tcp://near.test"}, []string{"tcp://near.test:2375"}},
		{"windows", bare, nil, []string{"npipe:////./pipe/docker_engine", "npipe:////./pipe/podman-machine-default"}},
		{"darwin", bare, nil, []string{docker, "unix:///temp/podman/podman-machine-default-api.sock", "unix://" + bare + "/.local/share/containers/podman/machine/podman.sock"}},
	} {
		var got []string
		for _, candidate := range candidates(machineWith(c.system, c.home, c.env)) {
			if got = append(got, candidate.endpoint.Host); candidate.err != nil {
				t.Error(candidate.err)
			}
		}
		if !slices.Equal(got, c.want) {
			t.Errorf("%s with %v: got %q, want %q", c.system, c.env, got, c.want)
		}
	}
}

func engineFor(system string) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Api-Version", "1.41")
		fmt.Fprintf(w, `{"Os": %q, "Arch": "arm64", "Components": [{"Name": "Podman Engine"}]}`, system)
	})
}

// socket serves nothing if there is no handler.
func socket(t *testing.T, handler http.Handler) (candidate, *net.UnixListener) {
	t.Chdir(t.TempDir()) // A socket's path must be short.
	listener, err := net.ListenUnix("unix", &net.UnixAddr{Name: "s"})
	if err != nil {
		t.Fatal(err)
	}
	listener.SetUnlinkOnClose(false)
	t.Cleanup(func() { _ = listener.Close() })
	if handler != nil {
		go func() { _ = http.Serve(listener, handler) }()
	}
	return at("test", "unix://s"), listener
}

func TestFindPassesOverWhatItCannotUse(t *testing.T) {
	windows := httptest.NewServer(engineFor("windows"))
	defer windows.Close()
	good, _ := socket(t, engineFor("linux"))
	engine, err := first(t.Context(), []candidate{at("test", "unix://absent"), at("test", "tcp://"+windows.Listener.Addr().String()), good})
	if err != nil || engine.Host != "unix://s" || engine.Arch != "arm64" || !engine.Podman || engine.ClientVersion() != "1.41" {
		t.Errorf("got %+v, %v", engine, err)
	}
}

func TestFindSaysWhatItTriedAndWhatToDo(t *testing.T) {
	expect := func(c candidate, isAbsent bool, want string) {
		t.Helper()
		if _, err := first(t.Context(), []candidate{c}); err == nil || !strings.Contains(err.Error(), want) || errors.Is(err, ErrNoEngine) != isAbsent {
			t.Errorf("got %v, want %q", err, want)
		}
	}
	windows, _ := socket(t, engineFor("windows"))
	expect(windows, false, "unix://s (test): it runs Windows containers")
	expect(at("test", "unix://absent"), true, "or point DOCKER_HOST at an engine. These were tried:\n  unix://absent (test): it does not exist")
	expect(machineWith("linux", t.TempDir(), nil).inContext("gone"), false, "docker context ls")
	home := t.TempDir()
	write(t, filepath.Join(home, ".docker/config.json"), "\ufeff{}")
	expect(candidates(machineWith("linux", home, nil))[0], false, "byte-order mark")

	hung, listener := socket(t, nil)
	defer func(usual time.Duration) { pingTimeout = usual }(pingTimeout)
	pingTimeout = 10 * time.Millisecond
	expect(hung, false, "it gave no answer in 10ms")
	_ = listener.Close()
	expect(hung, false, "the engine is not running")

	if err := explainSocket(&net.OpError{Err: syscall.EACCES}); !strings.Contains(err.Error(), "usermod -aG docker") {
		t.Errorf("without permission: %v", err)
	}
}

func TestTLSSettingsComeFromTheEnvironmentOrTheContext(t *testing.T) {
	server := httptest.NewTLSServer(engineFor("linux"))
	defer server.Close()
	home, host := t.TempDir(), "tcp://"+server.Listener.Addr().String()
	authority := string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}))
	write(t, filepath.Join(home, "certs/ca.pem"), authority)
	write(t, filepath.Join(home, ".docker/contexts/tls", addContext(t, home, "safe", host), "docker/ca.pem"), authority)
	for _, c := range []struct {
		env   map[string]string
		works bool
	}{
		{map[string]string{"DOCKER_CONTEXT": "safe"}, true},
		{map[string]string{"DOCKER_HOST": host, "DOCKER_TLS_VERIFY": "1", "DOCKER_CERT_PATH": home + "/certs"}, true},
		{map[string]string{"DOCKER_HOST": host, "DOCKER_TLS_VERIFY": "1"}, false},
		{map[string]string{"DOCKER_HOST": host}, false},
	} {
		if _, err := first(t.Context(), candidates(machineWith("linux", home, c.env))); (err == nil) != c.works {
			t.Errorf("with %v: %v", c.env, err)
		}
	}
}
