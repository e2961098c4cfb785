//go:build unix

package server

import (
	"crypto/sha256"
	"crypto/tls"
	"fmt"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"testing"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/credentials/insecure"
	healthpb "google.golang.org/grpc/health/grpc_health_v1"
	"google.golang.org/grpc/status"

	"github.com/landfall-workflows/landfall/pkg/client"
	"github.com/landfall-workflows/landfall/pkg/platform/rpc"
	"github.com/landfall-workflows/landfall/pkg/platform/rpc/rpctest"
	"github.com/landfall-workflows/landfall/pkg/platform/trust"
	"github.com/landfall-workflows/landfall/pkg/spec"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
)

// exposed gives a free port as an address on every interface, and as one on loopback.
func exposed(t *testing.T) (listen, local string) {
	local = rpctest.FreeAddress(t)
	_, port, err := net.SplitHostPort(local)
	check(t, err)
	return "0.0.0.0:" + port, local
}

func askHealth(t *testing.T, address string, transport credentials.TransportCredentials) codes.Code {
	conn, err := rpc.Dial(address, grpc.WithTransportCredentials(transport))
	check(t, err)
	defer conn.Close()
	_, err = healthpb.NewHealthClient(conn).Check(t.Context(), &healthpb.HealthCheckRequest{})
	return status.Code(err)
}

func TestPortsOffLoopbackSpeakOnlyTLSWithNoSetUp(t *testing.T) {
	dir := t.TempDir()
	options := Options{Services: Services, RuntimeOptions: asProcesses, DataDir: dir, ConfigFile: filepath.Join(dir, "config.yaml")}
	var api, executors, metrics string
	options.Listen, api = exposed(t)
	options.CollectorListen, executors = exposed(t)
	options.MetricsListen, metrics = exposed(t)
	config := `auth: {tokens: [{name: ci, sha256: "%x", grants: [{role: submitter, namespaces: [default]}]}]}`
	check(t, os.WriteFile(options.ConfigFile, fmt.Appendf(nil, config, sha256.Sum256([]byte("sesame"))), 0o600))
	s := start(t, options)
	s.api = nil // The clean-up has no token.

	c, err := client.Credentials{Token: "Bearer sesame", CAFile: filepath.Join(dir, "tls", "ca.crt")}.Dial(api)
	check(t, err)
	defer c.Close()
	if line := firstLine(t, c, "echo hello $LANDFALL_ATTEMPT_TOKEN"); line != "hello" {
		t.Errorf("the step printed %q", line)
	}
	workflow, err := c.Wait(t.Context(), "default", "test")
	if workflow.GetPhase() != landfallv1.Phase_PHASE_SUCCEEDED || workflow.GetLabels()[spec.LabelCreator] != "ci" {
		t.Errorf("got %v, %v", workflow, err)
	}

	for _, address := range []string{api, executors} {
		if code := askHealth(t, address, insecure.NewCredentials()); code != codes.Unavailable {
			t.Errorf("%s answered plain text with %v", address, code)
		}
	}
	secure, err := trust.Client(s.identity.Authorities())
	check(t, err)
	// An executor can reach the collector's services for executors, and not even the others' health.
	if code := askHealth(t, executors, credentials.NewTLS(secure)); code != codes.Unimplemented {
		t.Errorf("the executors' port answered %v", code)
	}
	web := &http.Client{Transport: &http.Transport{TLSClientConfig: secure, DisableKeepAlives: true}}
	for url, want := range map[string]int{
		"https://" + api + "/v1/info": http.StatusOK, "https://" + api + "/v1/workflows": http.StatusUnauthorized,
		"https://" + metrics + "/metrics": http.StatusOK, "http://" + metrics + "/metrics": http.StatusBadRequest,
	} {
		request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, url, nil)
		check(t, err)
		response, err := web.Do(request)
		check(t, err)
		if response.Body.Close(); response.StatusCode != want {
			t.Errorf("%s: got %s, want %d", url, response.Status, want)
		}
	}
}

func TestOpenAPIStaysOnLoopbackUnlessTheFlagSaysOtherwise(t *testing.T) {
	options := Options{Services: []Service{Gateway}, RuntimeOptions: asProcesses, DataDir: t.TempDir(), Listen: "0.0.0.0:0"}
	_, err := New(t.Context(), options)
	wantError(t, err, "--listen", "auth", "--insecure-no-auth")

	options.InsecureNoAuth = true
	s, err := New(t.Context(), options)
	check(t, err)
	check(t, s.close())
}

func TestPeerPortTakesOnlyPeersEvenOnLoopback(t *testing.T) {
	options := Options{Services: []Service{Orchestrator}, RuntimeOptions: asProcesses, DataDir: t.TempDir(), PeerListen: rpctest.FreeAddress(t)}
	own := start(t, options).identity
	stranger, err := trust.Generate(filepath.Join(t.TempDir(), "tls"), nil)
	check(t, err)
	asExecutor, err := trust.Client(own.Authorities())
	check(t, err)
	asStranger := asExecutor.Clone()
	asStranger.GetClientCertificate = stranger.PeerClient().GetClientCertificate

	for config, want := range map[*tls.Config]codes.Code{own.PeerClient(): codes.OK, asExecutor: codes.Unavailable, asStranger: codes.Unavailable} {
		if got := askHealth(t, options.PeerListen, credentials.NewTLS(config)); got != want {
			t.Errorf("got %v, want %v", got, want)
		}
	}
	if got := askHealth(t, options.PeerListen, insecure.NewCredentials()); got != codes.Unavailable {
		t.Errorf("plain text got %v", got)
	}
}
