//go:build unix

package postgres_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"testing/fstest"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/landfall-workflows/landfall/pkg/platform/database"
	"github.com/landfall-workflows/landfall/pkg/platform/database/databasetest"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
	"github.com/landfall-workflows/landfall/test/harness"
)

// Each role is no superuser, and has a database of its name that it does not own.
func TestOnAServerThatOthersHaveSetUp(t *testing.T) {
	t.Parallel()
	server := harness.StartPostgres(t)
	role := func(t *testing.T, name string, statements ...string) (url string) {
		t.Helper()
		server.SQL(t, append([]string{"CREATE ROLE " + name + " LOGIN", "CREATE DATABASE " + name, "GRANT ALL ON DATABASE " + name + " TO " + name}, statements...)...)
		return "postgres://" + name + "@" + server.Address + "/" + name
	}
	t.Run("a late start, and no permission on the schema public", func(t *testing.T) {
		in := installEarly(t, server, role(t, "plain", `\connect plain`, `REVOKE CREATE ON SCHEMA public FROM PUBLIC`))
		name := in.begin(t)
		in.process.Restart(t)
		in.open(t, "a", "b", "c")
		in.Wait(t, name, landfallv1.Phase_PHASE_SUCCEEDED)
	})
	t.Run("what waiting cannot fix is refused at once", func(t *testing.T) {
		url := role(t, "poor", `REVOKE CREATE ON DATABASE poor FROM poor`, `\connect poor`, `REVOKE CREATE ON SCHEMA public FROM PUBLIC`)
		for url, want := range map[string]string{url: "the role poor may not create tables", url + "er": `"poorer" does not exist`} {
			if _, err := database.Open(harness.Context(t), database.Options{URL: url, StartTimeout: time.Hour}); err == nil || !strings.Contains(err.Error(), want) {
				t.Errorf("got %v, want %s", err, want)
			}
		}
	})
	t.Run("a migration outlasts the statement_timeout", func(t *testing.T) {
		url := role(t, "hurried")
		harness.Check(t, databasetest.Open(t, url).Close())
		server.SQL(t, `ALTER ROLE hurried SET statement_timeout = '1s'`)
		slow := fstest.MapFS{"migrations/001_slow.sql": {Data: []byte("-- +goose Up\nSELECT pg_sleep(1.1);")}}
		harness.Check(t, databasetest.Open(t, url).Migrate(t.Context(), "test", slow))
	})
	t.Run("each search_path has tables of its own", func(t *testing.T) {
		url := role(t, "paths", `\connect paths`, `CREATE SCHEMA one AUTHORIZATION paths`, `CREATE SCHEMA two AUTHORIZATION paths`, `ALTER ROLE paths SET search_path = one`)
		if databasetest.Open(t, url).ID() == databasetest.Open(t, url+"?search_path=two").ID() {
			t.Error("two schemas share their tables")
		}
	})
	t.Run("idle connections are ended", func(t *testing.T) {
		db := databasetest.Open(t, role(t, "idle", `ALTER ROLE idle SET idle_session_timeout = '1500ms'`))
		harness.Await(t, "all but the listening connection to end", func() bool {
			return server.SQL(t, `SELECT count(*) <= 1 FROM pg_stat_activity WHERE usename = 'idle'`) == "t"
		})
		countTogether(t, db, 2)
	})
	t.Run("a server that is read-only for a while", func(t *testing.T) {
		db := databasetest.Open(t, role(t, "stuffed"))
		harness.Check(t, db.Writable(t.Context()))
		server.SQL(t, `ALTER ROLE stuffed SET default_transaction_read_only = on`,
			`SELECT pg_terminate_backend(pid, 10000) FROM pg_stat_activity WHERE usename = 'stuffed'`)
		harness.Await(t, "it to be noticed", func() bool {
			err := db.Writable(t.Context())
			return errors.Is(err, database.ErrReadOnly) || errors.Is(err, database.ErrNoServer)
		})
		server.SQL(t, `ALTER ROLE stuffed RESET default_transaction_read_only`)
		harness.Await(t, "writes to be taken", func() bool { return db.Writable(t.Context()) == nil })
		countTogether(t, db, 2)
	})
	t.Run("a role that may no longer log in", func(t *testing.T) {
		checkOpenConnectionsAreKept(t, server, "expired", role(t, "expired")+"?sslmode=disable")
	})
	t.Run("a stricter default isolation", func(t *testing.T) {
		url := role(t, "strict", `ALTER ROLE strict SET default_transaction_isolation = 'serializable'`)
		countTogether(t, databasetest.Open(t, url), 4)
	})
	t.Run("fewer connections than the pool would open", func(t *testing.T) {
		db := databasetest.Open(t, role(t, "few"))
		server.SQL(t, `ALTER ROLE few CONNECTION LIMIT 4`)
		countTogether(t, db, 8)
	})
}

// checkOpenConnectionsAreKept has new connections refused, as after a password's expiry, for longer than a silent server is given.
func checkOpenConnectionsAreKept(t *testing.T, server *harness.Postgres, role, url string) {
	relay := startMovingAddress(t, server.Address)
	db := databasetest.Open(t, strings.Replace(url, server.Address, relay.address, 1))
	var pid int
	write := func() error {
		return db.Write(t.Context(), func(tx *database.Tx) error { return tx.Get(`SELECT pg_backend_pid()`).Scan(&pid) })
	}
	harness.Check(t, write())
	server.SQL(t, "ALTER ROLE "+role+" NOLOGIN", fmt.Sprintf(`SELECT pg_terminate_backend(pid, 10000) FROM pg_stat_activity WHERE usename = '%s' AND pid <> %d`, role, pid))
	before := relay.calls.Load()
	harness.Await(t, "twelve tries to connect", func() bool {
		harness.Check(t, write())
		return relay.calls.Load() >= before+12
	})
}

// countTogether requires that so many updates of one key at a time all succeed, each seeing the one before.
func countTogether(t *testing.T, db *database.DB, updaters int) {
	t.Helper()
	harness.Check(t, db.Write(t.Context(), func(tx *database.Tx) error { return tx.Exec(`CREATE TABLE numbers (n BIGINT PRIMARY KEY)`) }))
	var updates errgroup.Group
	updates.SetLimit(updaters)
	for range 5 * updaters {
		updates.Go(func() error {
			return db.Update(t.Context(), "numbers", func(r database.Reader) (func(*database.Tx) error, error) {
				n, err := database.Column[int](r.Get(`SELECT count(*) FROM numbers`))
				return func(tx *database.Tx) error {
					return errors.Join(tx.Exec(`SELECT pg_sleep(0.01)`), tx.Exec(`INSERT INTO numbers VALUES ($1)`, n))
				}, err
			})
		})
	}
	harness.Check(t, updates.Wait())
}

// installEarly starts a server whose first tries to reach its database fail.
func installEarly(t *testing.T, server *harness.Postgres, url string) *installation {
	moving := startMovingAddress(t, "")
	go func() {
		for moving.calls.Load() < 3 && t.Context().Err() == nil {
			time.Sleep(10 * time.Millisecond)
		}
		moving.moveTo(server.Address)
	}()
	in := install(t, strings.Replace(url, server.Address, moving.address, 1)+"?sslmode=disable")
	if log := in.process.Log(t); !strings.Contains(log, "waiting for PostgreSQL") {
		t.Errorf("the wait was not logged:\n%s", log)
	}
	return in
}
