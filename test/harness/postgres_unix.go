//go:build unix

package harness

import (
	"cmp"
	"crypto/rand"
	"net"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"strconv"
	"syscall"
	"testing"

	"github.com/landfall-workflows/landfall/pkg/platform/rpc/rpctest"
)

// Postgres is a PostgreSQL server of one test's own.
type Postgres struct {
	Address string

	password      string
	programs, dir string
	owner         *syscall.Credential
	server        *exec.Cmd
	exited        chan struct{}
}

// StartPostgres runs an empty PostgreSQL until the test ends. If none is installed the test is
// skipped, unless CI=true.
func StartPostgres(t testing.TB) *Postgres {
	t.Helper()
	return startPostgres(t, rpctest.FreeAddress(t))
}

// StartPostgresForPods is [StartPostgres] on the address at which pods reach this machine.
func StartPostgresForPods(t testing.TB) *Postgres {
	t.Helper()
	return startPostgres(t, ClosedAddress(t))
}

func startPostgres(t testing.TB, address string) *Postgres {
	t.Helper()
	p := newPostgres(t, address, rand.Text())
	password := filepath.Join(p.dir, "password")
	Check(t, os.WriteFile(password, []byte(p.password), 0o600))
	Check(t, os.Chmod(password, 0o644)) // For the owner, whatever the umask.
	initdb := p.command("initdb", "--pgdata=data", "--username=landfall", "--pwfile=password", "--auth=trust", "--encoding=UTF8", "--locale=C", "--no-sync")
	if output, err := initdb.CombinedOutput(); err != nil {
		t.Fatalf("%s: %v\n%s", initdb, err, output)
	}
	const access = "host all all 127.0.0.1/32 trust\nhost replication all 127.0.0.1/32 trust\nhost all all all scram-sha-256\n"
	Check(t, os.WriteFile(filepath.Join(p.dir, "data", "pg_hba.conf"), []byte(access), 0o600))
	p.start(t)
	return p
}

func newPostgres(t testing.TB, address, password string) *Postgres {
	t.Helper()
	p := &Postgres{Address: address, password: password, programs: postgresPrograms(t), owner: postgresOwner(t)}
	p.dir = ownedDir(t, p.owner)
	t.Cleanup(p.crash)
	return p
}

// ownedDir is not t.TempDir, whose parent is closed to other users.
func ownedDir(t testing.TB, owner *syscall.Credential) string {
	t.Helper()
	dir, err := os.MkdirTemp("", "landfall-postgres-") //nolint:usetesting // see above
	Check(t, err)
	t.Cleanup(func() { Check(t, os.RemoveAll(dir)) })
	if owner != nil {
		Check(t, os.Chown(dir, int(owner.Uid), int(owner.Gid)))
	}
	return dir
}

// URL leads to the server's one database.
func (p *Postgres) URL() string { return p.URLThrough(p.Address) }

// URLThrough is [Postgres.URL] by way of a proxy.
func (p *Postgres) URLThrough(address string) string {
	return "postgres://landfall:" + p.password + "@" + address + "/postgres?sslmode=disable"
}

// Tool prepares one of PostgreSQL's client programs, such as pg_dump, for the server's database.
func (p *Postgres) Tool(t testing.TB, program string, args ...string) *exec.Cmd {
	return exec.CommandContext(Context(t), filepath.Join(p.programs, program), append([]string{"--dbname", p.URL()}, args...)...)
}

// Restart ends the server with no checkpoint, and returns once it has recovered from its log.
func (p *Postgres) Restart(t testing.TB) {
	t.Helper()
	p.Outage(t, func() {})
}

// Outage is [Postgres.Restart] with something to do while the server is away.
func (p *Postgres) Outage(t testing.TB, meanwhile func()) {
	t.Helper()
	p.crash()
	meanwhile()
	p.start(t)
}

func (p *Postgres) crash() {
	if p.server != nil {
		_ = p.server.Process.Signal(syscall.SIGQUIT) // It may have failed to start.
		<-p.exited
	}
}

func (p *Postgres) start(t testing.TB) {
	t.Helper()
	host, port, _ := net.SplitHostPort(p.Address)
	log, err := os.Create(filepath.Join(p.dir, "log"))
	Check(t, err)
	defer log.Close()
	// Without fsync, commits still outlive the server, if not the machine.
	_, measured := t.(*testing.B)
	server := p.command("postgres", "-D", "data", "-h", host, "-p", port, "-k", "", "-N", "200", "--fsync="+strconv.FormatBool(measured))
	exited := make(chan struct{})
	server.Stderr = log
	Check(t, server.Start())
	p.server, p.exited = server, exited
	go func() {
		defer close(exited)
		_ = server.Wait() // ProcessState has the outcome.
	}()
	Await(t, "PostgreSQL to start", func() bool {
		select {
		case <-exited:
			text, _ := os.ReadFile(log.Name())
			t.Fatalf("PostgreSQL did not start: %v\n%s", server.ProcessState, text)
		default:
		}
		return p.command("pg_isready", "--dbname", p.URL()).Run() == nil
	})
}

func (p *Postgres) command(program string, args ...string) *exec.Cmd {
	command := exec.Command(filepath.Join(p.programs, program), args...)
	command.Dir, command.SysProcAttr = p.dir, cmp.Or(dieWithParent(), &syscall.SysProcAttr{})
	command.SysProcAttr.Credential = p.owner
	return command
}

// postgresPrograms finds the server's directory, which Debian keeps off the PATH.
func postgresPrograms(t testing.TB) string {
	t.Helper()
	if found, _ := filepath.Glob("/usr/lib/postgresql/*/bin/initdb"); len(found) > 0 {
		return filepath.Dir(found[len(found)-1])
	}
	initdb, err := exec.LookPath("initdb")
	if err != nil {
		Missing(t, "no PostgreSQL: run `apt-get install postgresql`, or put initdb on the PATH")
	}
	return filepath.Dir(initdb)
}

// postgresOwner is nil for any user but root, whom PostgreSQL refuses.
func postgresOwner(t testing.TB) *syscall.Credential {
	t.Helper()
	if os.Geteuid() != 0 {
		return nil
	}
	account, err := user.Lookup("postgres")
	Check(t, err)
	uid, err := strconv.ParseUint(account.Uid, 10, 32)
	Check(t, err)
	gid, err := strconv.ParseUint(account.Gid, 10, 32)
	Check(t, err)
	return &syscall.Credential{Uid: uint32(uid), Gid: uint32(gid)}
}
