package entrypoint

import (
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/google/go-containerregistry/pkg/v1/remote"
	corev1 "k8s.io/api/core/v1"
)

func TestAMirrorMayKeepARegistryUnderAPath(t *testing.T) {
	images := newShelf()
	images.push(t, "cache/hub/library/alpine:3", imageThatRuns("/bin/sh"))
	hosts := http.NewServeMux()
	hosts.Handle("harbor.test/", images)
	replaceInternet(t, hosts.ServeHTTP)
	finder := finderWith("")
	finder.Registry = must(NewRegistry(Hosts{Mirrors: map[string][]string{"docker.io": {"empty.test", "harbor.test/cache/hub"}}}, finder.Registry.secrets))
	wantProgram(t, finder, "a", "alpine:3", "/bin/sh")
}

func TestAMalformedMirrorIsNamed(t *testing.T) {
	for _, mirror := range []string{"", "/hub", "https://harbor.test", "harbor test", "harbor.test/Hub", "harbor.test/hub:v1"} {
		if _, err := NewRegistry(Hosts{Mirrors: map[string][]string{"*": {mirror}}}, nil); !strings.Contains(fmt.Sprint(err), fmt.Sprintf("%q", mirror)) {
			t.Errorf("%q: %v", mirror, err)
		}
	}
}

// Go reads the system's authorities once, so no other test of this package may need them.
func TestAPrivateCAIsTrustedThroughItsDirectory(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("the pod-manager's image is for Linux, and other systems keep their authorities elsewhere")
	}
	images := newShelf()
	images.push(t, "team/app", imageThatRuns("/app"))
	server := httptest.NewTLSServer(images)
	defer server.Close()
	image := server.Listener.Addr().String() + "/team/app"
	certificate := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})
	t.Setenv("SSL_CERT_DIR", filepath.Dir(writeFile(t, string(certificate))))
	wantProgram(t, finderWith(""), "a", image, "/app")

	trusting, wary := remote.DefaultTransport, server.Client().Transport.(*http.Transport).Clone()
	wary.TLSClientConfig.RootCAs, remote.DefaultTransport = x509.NewCertPool(), wary
	defer func() { remote.DefaultTransport = trusting }()
	if _, err := fill(t, finderWith(""), "a", corev1.Container{Image: image}); !strings.Contains(fmt.Sprint(err), "SSL_CERT_DIR") {
		t.Errorf("without the authority: %v", err)
	}
}
