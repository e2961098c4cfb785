//go:build unix

package harness

import (
	"cmp"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/landfall-workflows/landfall/pkg/platform/rpc/rpctest"
)

// StartPgBouncer runs a PgBouncer for every database at target, which leads to the server, and returns its address.
// Its settings are the defaults but for the pool mode and any more lines that are given.
func (p *Postgres) StartPgBouncer(t testing.TB, target, mode string, settings ...string) string {
	t.Helper()
	program, err := exec.LookPath("pgbouncer")
	if err != nil {
		if program, err = exec.LookPath("/usr/sbin/pgbouncer"); err != nil {
			Missing(t, "no PgBouncer: run `apt-get install pgbouncer`")
		}
	}
	address, dir := rpctest.FreeAddress(t), ownedDir(t, p.owner)
	host, port, _ := net.SplitHostPort(address)
	targetHost, targetPort, _ := net.SplitHostPort(target)
	for name, text := range map[string]string{
		"users": fmt.Sprintf("%q %q\n", "landfall", p.password),
		"pgbouncer.ini": fmt.Sprintf("[databases]\n* = host=%s port=%s\n[pgbouncer]\nlisten_addr = %s\nlisten_port = %s\nunix_socket_dir =\n"+
			"auth_file = users\npool_mode = %s\n%s\n", targetHost, targetPort, host, port, mode, strings.Join(settings, "\n")),
	} {
		Check(t, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600))
		Check(t, os.Chmod(filepath.Join(dir, name), 0o644)) // For the owner, whatever the umask.
	}
	log, err := os.Create(filepath.Join(dir, "log"))
	Check(t, err)
	defer log.Close()
	pooler := exec.Command(program, "pgbouncer.ini")
	pooler.Dir, pooler.Stderr, pooler.SysProcAttr = dir, log, cmp.Or(dieWithParent(), &syscall.SysProcAttr{})
	pooler.SysProcAttr.Credential = p.owner
	Check(t, pooler.Start())
	logged := func() string {
		text, _ := os.ReadFile(log.Name())
		return string(text)
	}
	t.Cleanup(func() {
		_, _ = pooler.Process.Kill(), pooler.Wait()
		if text := logged(); t.Failed() {
			t.Logf("the end of PgBouncer's log:\n%s", text[max(len(text)-3000, 0):])
		}
	})
	Await(t, "PgBouncer to start", func() bool {
		if strings.Contains(logged(), " FATAL ") {
			t.Fatal("PgBouncer did not start")
		}
		return strings.Contains(logged(), "process up")
	})
	return address
}
