//go:build unix

package harness

import (
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/landfall-workflows/landfall/pkg/platform/rpc/rpctest"
)

// StartStandby runs a copy of the server, which follows it by asynchronous streaming replication.
func (p *Postgres) StartStandby(t testing.TB) *Postgres {
	t.Helper()
	standby := newPostgres(t, rpctest.FreeAddress(t), p.password)
	Output(t, standby.command("pg_basebackup", "--dbname", p.URL(), "--pgdata=data", "--write-recovery-conf", "--checkpoint=fast", "--no-sync", "--no-manifest"))
	standby.start(t)
	return standby
}

// SQL runs statements as the superuser, each in its own transaction, and returns what they print.
func (p *Postgres) SQL(t testing.TB, statements ...string) string {
	t.Helper()
	args := []string{"--no-psqlrc", "--quiet", "--tuples-only", "--no-align", "--set=ON_ERROR_STOP=1"}
	for _, statement := range statements {
		args = append(args, "--command", statement)
	}
	return strings.TrimSpace(Output(t, p.Tool(t, "psql", args...)))
}

// CatchUp returns once a standby has all that its primary has committed so far.
func (p *Postgres) CatchUp(t testing.TB, primary *Postgres) {
	t.Helper()
	end := primary.SQL(t, `SELECT pg_current_wal_flush_lsn()`)
	Await(t, "the standby to catch up", func() bool { return p.SQL(t, `SELECT pg_last_wal_replay_lsn() >= '`+end+`'`) == "t" })
}

// FallBehind makes a standby receive nothing more.
func (p *Postgres) FallBehind(t testing.TB) {
	t.Helper()
	p.SQL(t, `ALTER SYSTEM SET primary_conninfo = ''`, `SELECT pg_reload_conf()`)
	Await(t, "replication to stop", func() bool { return p.SQL(t, `SELECT count(*) FROM pg_stat_wal_receiver`) == "0" })
}

// Promote makes a standby take writes.
func (p *Postgres) Promote(t testing.TB) {
	t.Helper()
	if p.SQL(t, `SELECT pg_promote(true, 300)`) != "t" {
		t.Fatal("the standby was not promoted")
	}
}

// Kill ends the server for good.
func (p *Postgres) Kill(testing.TB) { p.crash() }

// Demote ends the server, and starts it again at the same address as a standby, which only reads.
func (p *Postgres) Demote(t testing.TB) {
	t.Helper()
	p.Outage(t, func() {
		signal := filepath.Join(p.dir, "data", "standby.signal")
		Check(t, os.WriteFile(signal, nil, 0o600))
		Check(t, os.Chmod(signal, 0o644)) // For the owner, whatever the umask.
	})
}

// Freeze stops the server's processes until the test ends. Their connections stay open, and new ones get no answer.
func (p *Postgres) Freeze(t testing.TB) {
	t.Helper()
	stop := func(pid int) {
		_ = syscall.Kill(pid, syscall.SIGSTOP) // It may have just ended.
		t.Cleanup(func() { _ = syscall.Kill(pid, syscall.SIGCONT) })
	}
	parent := p.server.Process.Pid
	stop(parent)
	children, err := os.ReadFile(fmt.Sprintf("/proc/%d/task/%[1]d/children", parent))
	if err != nil {
		Missing(t, "freezing PostgreSQL needs Linux's list of a process's children: "+err.Error())
	}
	for child := range strings.FieldsSeq(string(children)) {
		pid, err := strconv.Atoi(child)
		Check(t, err)
		stop(pid)
	}
}
