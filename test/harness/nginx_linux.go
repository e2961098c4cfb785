package harness

import (
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"net"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
)

// Nginx is a real nginx with TLS, whose settings are its defaults but for those that a test gives.
type Nginx struct {
	// CAFile is its certificate, which is for 127.0.0.1.
	CAFile string

	dir     string
	process *os.Process
}

// nginxConfig keeps all files in the test's directory. Like ingress-nginx's, its old workers do not wait long for streams after a reload.
const nginxConfig = `
daemon off;
pid nginx.pid;
error_log error.log notice;
worker_shutdown_timeout 100ms;
events {}
http {
  access_log access.log;
  client_body_temp_path body; proxy_temp_path proxy; fastcgi_temp_path fastcgi; uwsgi_temp_path uwsgi; scgi_temp_path scgi;
  ssl_certificate tls.crt;
  ssl_certificate_key tls.key;
  %s
}`

// StartNginx serves some `server` blocks until the test ends. It returns once the address, which one of them must listen on, is open.
func StartNginx(t testing.TB, address, servers string) *Nginx {
	t.Helper()
	program, err := exec.LookPath("nginx")
	if err != nil {
		if program, err = exec.LookPath("/usr/sbin/nginx"); err != nil {
			Missing(t, "there is no nginx: install Debian's package of that name")
		}
	}
	n := &Nginx{dir: TLSDir(t)}
	n.CAFile = filepath.Join(n.dir, "tls.crt")
	config := fmt.Sprintf(nginxConfig, servers)
	if os.Getuid() == 0 { // The workers would become nobody, who cannot enter the directory.
		config = "user root;" + config
	}
	Check(t, os.WriteFile(filepath.Join(n.dir, "nginx.conf"), []byte(config), 0o600))
	arguments := []string{"-p", n.dir, "-c", "nginx.conf"}
	Output(t, exec.Command(program, append(arguments, "-t")...))
	command := exec.Command(program, arguments...)
	command.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGTERM} // After SIGKILL its workers would stay.
	Check(t, command.Start())
	n.process = command.Process
	t.Cleanup(func() {
		Check(t, n.process.Signal(syscall.SIGTERM))
		Check(t, command.Wait())
		if t.Failed() {
			t.Logf("the log of nginx:\n%s", n.Log(t))
		}
	})
	Await(t, "nginx to listen", func() bool {
		conn, err := net.Dial("tcp", address)
		return err == nil && conn.Close() == nil
	})
	return n
}

// Reload returns once the old worker has gone, and its connections with it.
func (n *Nginx) Reload(t testing.TB) {
	t.Helper()
	const gone = "exited with code"
	before := strings.Count(n.Log(t), gone)
	Check(t, n.process.Signal(syscall.SIGHUP))
	Await(t, "nginx to reload", func() bool { return strings.Count(n.Log(t), gone) > before })
}

// Log is the error log.
func (n *Nginx) Log(t testing.TB) string {
	t.Helper()
	text, err := os.ReadFile(filepath.Join(n.dir, "error.log"))
	Check(t, err)
	return string(text)
}

// TLSDir makes a directory with httptest's certificate and key, as tls.crt and tls.key.
func TLSDir(t testing.TB) string {
	t.Helper()
	server := httptest.NewTLSServer(nil)
	defer server.Close()
	return writeCertificate(t, server.TLS.Certificates[0])
}

func writeCertificate(t testing.TB, certificate tls.Certificate) string {
	key, err := x509.MarshalPKCS8PrivateKey(certificate.PrivateKey)
	Check(t, err)
	dir := t.TempDir()
	for name, block := range map[string]*pem.Block{
		"tls.crt": {Type: "CERTIFICATE", Bytes: certificate.Certificate[0]},
		"tls.key": {Type: "PRIVATE KEY", Bytes: key},
	} {
		Check(t, os.WriteFile(filepath.Join(dir, name), pem.EncodeToMemory(block), 0o600))
	}
	return dir
}
