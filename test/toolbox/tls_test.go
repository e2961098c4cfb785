package toolbox_test

import (
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"testing"

	"github.com/landfall-workflows/landfall/executor/startup"
	"github.com/landfall-workflows/landfall/pkg/spec"
	"github.com/landfall-workflows/landfall/test/harness"
)

func certificate(server *httptest.Server) []byte {
	return pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})
}

func certificateFile(t *testing.T, server *httptest.Server) string {
	return writeFile(t, certificate(server))
}

func TestAnHTTPArtifactPresentsItsClientCertificate(t *testing.T) {
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if len(r.TLS.PeerCertificates) == 0 {
			w.WriteHeader(http.StatusForbidden)
		}
	}))
	server.TLS = &tls.Config{ClientAuth: tls.RequestClientCert}
	server.StartTLS()
	defer server.Close()
	t.Setenv("SSL_CERT_FILE", certificateFile(t, server))
	key, err := x509.MarshalPKCS8PrivateKey(server.TLS.Certificates[0].PrivateKey)
	harness.Check(t, err)
	secrets := startup.Secrets{"test/cert": certificate(server), "test/key": pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key})}
	for wantCode, auth := range []spec.HTTPAuth{{ClientCert: spec.ClientCert{ClientCertSecret: secret("cert"), ClientKeySecret: secret("key")}}, {}} {
		location := spec.ArtifactLocation{HTTP: &spec.HTTPArtifact{URL: server.URL, Auth: &auth}}
		if code, said := transfer(t, startup.Get, location, filepath.Join(t.TempDir(), "got"), secrets); code != wantCode {
			t.Errorf("got %d, want %d: %s", code, wantCode, said)
		}
	}
}
